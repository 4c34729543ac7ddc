"""Searching for the nodes that must stay in fp32."""

from asyncio import to_thread
from typing import Annotated

from fastapi import APIRouter, Query, Request, Response

from passlens_server.jobs.fp32 import Fp32Job, check_fp32_job
from passlens_server.models import RunInfo
from passlens_server.problems import refusal
from passlens_server.web.parameters import TheRun, TheService
from passlens_server.web.replies import reply
from passlens_server.web.schemas import returns
from passlens_server.web.uploads import multipart_body, receive_files

router = APIRouter(tags=["fixes"])

Bound = Annotated[
    float,
    Query(ge=0, allow_inf_nan=False, description="The largest error that an output may have."),
]

_FILES = multipart_body({"type": "array", "items": {"type": "string", "format": "binary"}})


@router.post(
    "/runs/{id}/fp32-search",
    status_code=202,
    responses=returns(RunInfo, 202),
    openapi_extra={"requestBody": {"required": False, "content": _FILES}},
)
async def search_fp32(
    service: TheService, request: Request, run: TheRun, accuracy: Bound
) -> Response:
    """Queue a what-if with the `--keep_dtype` file that brings every output within `accuracy`.

    The body may hold samples, as `.npy` or `.npz` files. The result is in `results.fp32`.
    """
    if not run.graph_id:
        raise refusal(422, "only a run of a stored model can be searched, and this is an import")
    await to_thread(service.store.runs.check_queue)
    async with service.new_folder() as folder:
        uploads = await receive_files(request, folder)
        is_empty = not uploads[0].name and not uploads[0].path.stat().st_size
        names = [] if is_empty else [each.name or "request body" for each in uploads]
        # A search of a search's result starts again, since another bound needs other nodes.
        earlier = await to_thread(Fp32Job.read, service.store.folder.path(run.id))
        job = Fp32Job(earlier.settings if earlier else run.settings, accuracy, names, str(folder))
        await service.workers.call(check_fp32_job, service.store.folder.path(run.graph_id), job)
        original = await to_thread(service.store.runs.original, run)
        name = f"{original.name} (within {accuracy:g})"
        parent = run.parent if earlier else run.id
        return reply(
            await service.queue_run(run.graph_id, job.settings, name, parent, job=job), 202
        )
