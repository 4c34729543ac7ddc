"""What stays in a model's file, outside its graph: the weights and the tensors' names."""

from asyncio import to_thread

from fastapi import APIRouter, Request, Response

from passlens_server.jobs.graphs import Origin, parse_edited_graph, tensor_names
from passlens_server.models import GraphInfo
from passlens_server.web.parameters import TheGraph, TheService
from passlens_server.web.replies import reply
from passlens_server.web.schemas import returns
from passlens_server.web.uploads import receive_files

router = APIRouter(prefix="/graphs", tags=["graphs"])

_BODY = {"text/plain": {"schema": {"type": "string"}}}
_EDITED = " (edited)"


@router.post(
    "/{id}/edits",
    status_code=201,
    responses=returns(GraphInfo, 201),
    openapi_extra={"requestBody": {"required": True, "content": _BODY}},
)
async def add_edited_graph(service: TheService, request: Request, graph: TheGraph) -> Response:
    """Store the text form in the body as a new graph, which reads this graph's weights."""
    async with service.new_folder() as folder:
        upload, *_ = await receive_files(request, folder)
        text, source = Origin(upload.path.name, "the text"), service.store.folder.path(graph.id)
        facts = await service.workers.call(parse_edited_graph, folder, text, source, lane="parse")
        name = graph.name.removesuffix(_EDITED) + _EDITED
        return reply(await to_thread(service.store.graphs.add, folder.name, name, facts), 201)


@router.get("/{id}/tensor-names", responses=returns(dict[str, list[str]]))
async def get_tensor_names(service: TheService, graph: TheGraph) -> Response:
    """By a node's name, what an ONNX model calls its outputs, where that is another name."""
    if graph.dialect != "onnx":
        return reply({})
    folder = service.store.folder.path(graph.id)
    return reply(await service.workers.call(tensor_names, folder, lane="parse"))
