"""Storing and reading graphs."""

from asyncio import to_thread
from typing import Annotated

from fastapi import APIRouter, Query, Request, Response
from fastapi.responses import PlainTextResponse

from passlens.engine.records import Snapshot
from passlens.io.native.document import GraphDoc
from passlens_server.jobs.graphs import Origin
from passlens_server.jobs.views import json_at, text_at
from passlens_server.models import GraphInfo
from passlens_server.problems import refusal
from passlens_server.web.graph_uploads import add_onnx_model, add_upload
from passlens_server.web.parameters import Id, Limit, Offset, Renaming, TheGraph, TheService
from passlens_server.web.replies import JSON, Page, page_reply, reply
from passlens_server.web.schemas import returns, returns_text, schema_of
from passlens_server.web.snapshots import snapshot_reply
from passlens_server.web.uploads import multipart_body, receive_files

router = APIRouter(prefix="/graphs", tags=["graphs"])

_FILE = {"type": "string", "format": "binary"}
_BODY = {
    JSON: {"schema": schema_of(GraphDoc)},
    "text/plain": {"schema": {"type": "string", "description": "The text form."}},
    **multipart_body({"anyOf": [_FILE, {"type": "array", "items": _FILE}]}),
}


class GraphPage(Page[GraphInfo]):
    pass


@router.post(
    "",
    status_code=201,
    responses=returns(GraphInfo, 201),
    openapi_extra={"requestBody": {"required": True, "content": _BODY}},
)
async def add_graph(
    service: TheService,
    request: Request,
    name: Annotated[str | None, Query(description="Default: the file's, else the graph's.")] = None,
) -> Response:
    """Store a graph: any graph file, as the body or as the multipart field `file`.

    An ONNX model may come with its weight files: as more fields `file`, whose names may be
    relative paths, or in one archive.
    """
    async with service.new_folder() as folder:
        upload, *others = uploads = await receive_files(request, folder)
        if graph := await add_onnx_model(service, request, folder, uploads, name):
            return reply(graph, 201)
        if others:
            wanted = "send one file, or one ONNX model with its weight files"
            raise refusal(422, f"{wanted}; the files of a dump go to /runs/import", field="file")
        file_name = upload.name.rpartition("/")[2]
        origin = Origin(upload.path.name, file_name or name or "request body")
        return reply(await add_upload(service, request, folder, origin, name or file_name), 201)


@router.get("", responses=returns(GraphPage))
def list_graphs(service: TheService, offset: Offset = 0, limit: Limit = 100) -> Response:
    """The newest first."""
    return page_reply(*service.store.graphs.page(offset, limit), offset, limit)


@router.get("/{id}", responses=returns(GraphInfo))
def get_graph(graph: TheGraph) -> Response:
    return reply(graph)


@router.patch("/{id}", responses=returns(GraphInfo))
def rename_graph(service: TheService, graph_id: Id, body: Renaming) -> Response:
    return reply(service.store.graphs.rename(graph_id, body.name))


@router.delete("/{id}", status_code=204)
async def delete_graph(service: TheService, graph_id: Id) -> Response:
    """Delete a graph, its file and all its runs."""
    await to_thread(service.store.graphs.delete, graph_id)
    service.dispatcher.wake()
    return Response(status_code=204)


@router.get("/{id}/content", responses=returns(GraphDoc))
async def get_graph_content(service: TheService, graph: TheGraph) -> Response:
    """Graph JSON."""
    return reply(await service.workers.call(json_at, service.store.folder.path(graph.id), 0))


@router.get("/{id}/text", responses=returns_text("text/plain"))
async def get_graph_text(service: TheService, graph: TheGraph) -> Response:
    """The text form."""
    folder = service.store.folder.path(graph.id)
    return PlainTextResponse(await service.workers.call(text_at, folder, 0))


@router.get("/{id}/snapshot", responses=returns(Snapshot))
async def get_graph_snapshot(service: TheService, request: Request, graph: TheGraph) -> Response:
    """The graph as a flat list of nodes that refer to each other by id."""
    return await snapshot_reply(service, request, graph.id, 0)
