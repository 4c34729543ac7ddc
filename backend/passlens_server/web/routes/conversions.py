"""The conversions of a graph or a run: their costs, culprits and remedies."""

from asyncio import to_thread
from pathlib import Path
from typing import Annotated

from fastapi import APIRouter, Query, Request, Response

from passlens.analysis.explain import Comparison, Explanation
from passlens_server.jobs.conversions import (
    Form,
    ProfileFile,
    Subject,
    compare_runs,
    explain,
    explain_alone,
)
from passlens_server.models import ACTIVE, RunInfo
from passlens_server.problems import refusal
from passlens_server.service import Service
from passlens_server.web.parameters import TheGraph, TheRun, TheService, TheStep
from passlens_server.web.replies import reply
from passlens_server.web.schemas import returns
from passlens_server.web.uploads import multipart_body, receive_files, while_connected

router = APIRouter(tags=["conversions"])

TheForm = Annotated[Form, Query(alias="format")]
TheTarget = Annotated[
    str | None,
    Query(description="The chip that a file or a dump was compiled for, if it does not say."),
]

_CSV = "text/csv"
_REPLIES = returns(Explanation)
_REPLIES[200]["content"][_CSV] = {"schema": {"type": "string"}}
_BODY = {_CSV: {"schema": {"type": "string"}}} | multipart_body(
    {"type": "string", "format": "binary"}
)
_WITH_PROFILE = {"requestBody": {"required": True, "content": _BODY}}


@router.get("/graphs/{id}/conversions", responses=_REPLIES)
async def explain_graph(
    service: TheService,
    request: Request,
    graph: TheGraph,
    form: TheForm = "json",
    target: TheTarget = None,
) -> Response:
    """What `passlens explain --json` prints for the graph as it is."""
    subject = Subject(service.store.folder.path(graph.id))
    return await _explained(service, request, subject, target, form)


@router.post("/graphs/{id}/conversions", responses=_REPLIES, openapi_extra=_WITH_PROFILE)
async def explain_graph_with_profile(
    service: TheService,
    request: Request,
    graph: TheGraph,
    form: TheForm = "json",
    target: TheTarget = None,
) -> Response:
    """The same, ranked by the `op_summary` or `kernel_details` file in the body. It is not kept."""
    subject = Subject(service.store.folder.path(graph.id))
    return await _profiled(service, request, subject, target, form)


@router.get("/runs/{id}/conversions", responses=_REPLIES)
async def explain_run(
    service: TheService,
    request: Request,
    run: TheRun,
    step: TheStep,
    form: TheForm = "json",
    target: TheTarget = None,
) -> Response:
    """The conversions at a step. Only the last step of a finished run has remedies to try."""
    return await _explained(service, request, _subject(service, run, step, target), target, form)


@router.post("/runs/{id}/conversions", responses=_REPLIES, openapi_extra=_WITH_PROFILE)
async def explain_run_with_profile(
    service: TheService,
    request: Request,
    run: TheRun,
    step: TheStep,
    form: TheForm = "json",
    target: TheTarget = None,
) -> Response:
    """The same, ranked by the `op_summary` or `kernel_details` file in the body. It is not kept."""
    return await _profiled(service, request, _subject(service, run, step, target), target, form)


@router.post("/profiles/conversions", responses=_REPLIES, openapi_extra=_WITH_PROFILE)
async def explain_profile(
    service: TheService, request: Request, form: TheForm = "json"
) -> Response:
    """The conversions of the profile in the body, without its model. It is not kept."""
    async with service.new_folder() as folder:
        file = await _received_profile(request, folder)
        return _replied(await service.workers.call(explain_alone, file, form), form)


@router.get("/runs/{id}/comparison", responses=returns(Comparison))
async def compare_conversions(
    service: TheService,
    request: Request,
    run: TheRun,
    against: Annotated[str | None, Query(description="A run's id. Default: the parent.")] = None,
) -> Response:
    """The conversions that are gone, new or resized in this run, and the bytes that it saves."""
    if not (other := against or run.parent):
        raise refusal(422, "the run is no what-if, so name a run to compare with", field="against")
    runs = await to_thread(service.store.runs.get, other), run
    for each in runs:
        if each.status != "done":
            hint = "wait for it" if each.status in ACTIVE else "only finished runs can be compared"
            raise refusal(409, f"the run '{each.name}' is {each.status}; {hint}")
    before, after = (_subject(service, each, each.steps) for each in runs)
    return reply(await while_connected(request, service.workers.call(compare_runs, before, after)))


def _subject(service: Service, run: RunInfo, step: int, target: str | None = None) -> Subject:
    if target and run.settings.passes:
        raise refusal(422, "a run has its own target; change it with a what-if", field="target")
    path = service.store.folder.path
    return Subject(path(run.id), step, run, path(run.graph_id) if run.graph_id else None)


async def _profiled(
    service: Service, request: Request, subject: Subject, target: str | None, form: Form
) -> Response:
    async with service.new_folder() as folder:
        file = await _received_profile(request, folder)
        return await _explained(service, request, subject, target, form, file)


async def _received_profile(request: Request, folder: Path) -> ProfileFile:
    upload, *others = await receive_files(request, folder)
    if others:
        raise refusal(422, "send one profile", field="file")
    return ProfileFile(upload.path, upload.name.rpartition("/")[2] or "request body")


async def _explained(
    service: Service,
    request: Request,
    subject: Subject,
    target: str | None,
    form: Form,
    profile: ProfileFile | None = None,
) -> Response:
    explaining = service.workers.call(explain, subject, target, profile, form)
    return _replied(await while_connected(request, explaining), form)


def _replied(content: bytes, form: Form) -> Response:
    return Response(content, media_type=_CSV) if form == "csv" else reply(content)
