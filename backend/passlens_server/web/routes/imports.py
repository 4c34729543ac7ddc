"""Importing a compiler's dumps."""

import posixpath
from asyncio import to_thread
from typing import Annotated

from fastapi import APIRouter, Query, Request, Response

from passlens.io.traces.trace_file import is_trace_file
from passlens_server.importing import import_dumps
from passlens_server.jobs.imports import sort_uploads
from passlens_server.models import GraphInfo, RunInfo
from passlens_server.trace_files import add_trace
from passlens_server.web.graph_uploads import add_onnx_model
from passlens_server.web.parameters import TheService
from passlens_server.web.replies import reply
from passlens_server.web.schemas import returns
from passlens_server.web.uploads import Upload, multipart_body, receive_files, while_connected
from passlens_server.web.watching import TheWatcher

router = APIRouter(tags=["runs"])

_BODY = multipart_body({"type": "array", "items": {"type": "string", "format": "binary"}})


@router.post(
    "/runs/import",
    status_code=202,
    responses=returns(RunInfo, 202) | returns(GraphInfo, 201),
    openapi_extra={"requestBody": {"required": True, "content": _BODY}},
)
async def import_dump(
    service: TheService,
    request: Request,
    watcher: TheWatcher,
    name: Annotated[str | None, Query(description="Default: the folder's or archive's.")] = None,
    bookkeeping: Annotated[bool, Query(description="Count ids, offsets and streams too.")] = False,
    model_as_graph: Annotated[
        bool, Query(description="If the files are one ONNX model, store it as `POST /graphs` does.")
    ] = False,
) -> Response:
    """Read dump files, one archive of them, or one trace file. Names may be relative paths.

    The reply is the run of the default lineage; its `lineages` lists the runs of all.
    """
    await to_thread(service.store.runs.check_queue)
    async with service.new_folder() as scratch:
        uploads = await receive_files(request, scratch)
        if len(uploads) == 1 and is_trace_file(uploads[0].path):
            return reply(await add_trace(service, scratch, *uploads[0], name, watcher.call), 202)
        if model_as_graph and (
            graph := await add_onnx_model(service, request, scratch, uploads, name)
        ):
            return reply(graph, 201)
        files = [(upload.name or f"file {upload.path.name}", upload.path) for upload in uploads]
        sorting = service.workers.call(sort_uploads, files, scratch, lane="parse")
        dumps = await while_connected(request, sorting)
        return reply(await import_dumps(service, dumps, name or _name(uploads), bookkeeping), 202)


def _name(uploads: list[Upload]) -> str:
    """The one file's, or that of the folder which holds them all."""
    shared = posixpath.commonpath([upload.name.lstrip("/") for upload in uploads])
    return posixpath.basename(shared) or "dump"
