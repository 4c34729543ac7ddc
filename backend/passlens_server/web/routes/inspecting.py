"""A closer look at a graph or a step of a run: its format map, weights and inner shapes."""

from typing import Annotated

from fastapi import APIRouter, Query, Request, Response

from passlens.analysis.format_map import FormatMap
from passlens.analysis.weights import WeightFacts
from passlens.engine.records import Snapshot
from passlens_server.jobs.inspecting import format_map_at, snapshot_with_shapes, weight_at
from passlens_server.web.parameters import TheGraph, TheRun, TheService, TheStep
from passlens_server.web.replies import reply
from passlens_server.web.schemas import returns
from passlens_server.web.uploads import while_connected

router = APIRouter(tags=["inspecting"])

TheNode = Annotated[str, Query(description="The name of a constant.")]


@router.get("/graphs/{id}/format-map", responses=returns(FormatMap))
async def get_graph_format_map(service: TheService, request: Request, graph: TheGraph) -> Response:
    """The regions of one device format, and the TransData between them."""
    mapping = service.workers.call(format_map_at, service.store.folder.path(graph.id), 0)
    return reply(await while_connected(request, mapping))


@router.get("/runs/{id}/format-map", responses=returns(FormatMap))
async def get_run_format_map(
    service: TheService, request: Request, run: TheRun, step: TheStep
) -> Response:
    """The same at a step."""
    mapping = service.workers.call(format_map_at, service.store.folder.path(run.id), step)
    return reply(await while_connected(request, mapping))


@router.get("/graphs/{id}/weight", responses=returns(WeightFacts | None))
async def get_graph_weight(service: TheService, graph: TheGraph, node: TheNode) -> Response:
    """A weight's range and first values; null if the uploaded files do not hold them."""
    folder = service.store.folder.path(graph.id)
    return reply(await service.workers.call(weight_at, folder, 0, folder, node))


@router.get("/runs/{id}/weight", responses=returns(WeightFacts | None))
async def get_run_weight(
    service: TheService, run: TheRun, step: TheStep, node: TheNode
) -> Response:
    """The same at a step."""
    path = service.store.folder.path
    source = path(run.graph_id) if run.graph_id else None
    return reply(await service.workers.call(weight_at, path(run.id), step, source, node))


@router.get("/graphs/{id}/inferred-snapshot", responses=returns(Snapshot))
async def get_inferred_snapshot(service: TheService, request: Request, graph: TheGraph) -> Response:
    """The graph's snapshot, with the shapes and dtypes that inference finds."""
    folder = service.store.folder.path(graph.id)
    return reply(await while_connected(request, service.workers.call(snapshot_with_shapes, folder)))
