"""Fixing a stored model."""

from asyncio import to_thread
from pathlib import Path

from fastapi import APIRouter, Response
from pydantic import Base64Bytes, Field

from passlens.fixing.report import FixReport
from passlens_server.jobs.fixing import FILES, REPORT, FixJob, is_fix, resolve_fix
from passlens_server.models import RunInfo
from passlens_server.problems import refusal
from passlens_server.service import Service
from passlens_server.store.files import read_record
from passlens_server.web.downloads import DOWNLOAD, download_reply
from passlens_server.web.parameters import TheGraph, TheRun, TheService
from passlens_server.web.replies import reply
from passlens_server.web.run_options import OptionFields
from passlens_server.web.schemas import returns, returns_text

router = APIRouter(tags=["fixes"])


class FixRequest(OptionFields):
    change_io: bool = Field(
        False, description="Also try fp16 inputs and outputs, and small-channel mode."
    )
    accuracy: float | None = Field(
        None,
        ge=0,
        allow_inf_nan=False,
        description="Keep nodes in fp32 until each output's error is within this bound.",
    )
    samples: dict[str, Base64Bytes] = Field(
        {}, description="By name, the .npy or .npz files on which errors are measured."
    )


@router.post("/graphs/{id}/fix", status_code=202, responses=returns(RunInfo, 202))
async def start_fix(service: TheService, graph: TheGraph, body: FixRequest) -> Response:
    """Queue `passlens fix` as a run. Its steps are the kept fixes, and then the new plan."""
    job = FixJob(body.given(), body.change_io, body.accuracy, body.samples)
    await to_thread(service.store.runs.check_queue)
    settings = await service.workers.call(resolve_fix, service.store.folder.path(graph.id), job)
    run = await service.queue_run(graph.id, settings, f"{graph.name}, fixed", job=job)
    return reply(run, 202)


@router.get("/runs/{id}/fix", responses=returns(FixReport))
def get_fix(service: TheService, run: TheRun) -> Response:
    """What `passlens fix --json` prints."""
    return reply(read_record(_result(service, run, REPORT), FixReport))


@router.get("/runs/{id}/fix/files", responses=returns_text(DOWNLOAD), response_class=Response)
async def download_fix(service: TheService, run: TheRun) -> Response:
    """The folder that `passlens fix` writes, as a zip file."""
    return await download_reply(_result(service, run, FILES), run.name, "zip")


def _result(service: Service, run: RunInfo, name: str) -> Path:
    folder = service.store.folder.path(run.id)
    if not is_fix(folder):
        raise refusal(404, f"the run '{run.name}' is not a fix")
    if not (folder / REPORT).exists():
        raise refusal(409, f"the fix '{run.name}' is {run.status}, and has no result")
    return folder / name
