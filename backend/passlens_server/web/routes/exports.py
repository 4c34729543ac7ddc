"""A run as one file, and a graph as an ONNX model."""

import json
from typing import Annotated

from fastapi import APIRouter, Query, Response

from passlens_server.jobs.onnx_files import write_model
from passlens_server.jobs.trace_files import ExportFormat, RunFacts, pack_trace
from passlens_server.service import Service
from passlens_server.trace_files import begun_folder
from passlens_server.web.downloads import DOWNLOAD, download_reply
from passlens_server.web.parameters import TheGraph, TheRun, TheService, TheStep
from passlens_server.web.schemas import returns_text
from passlens_server.web.watching import TheWatcher, Watcher

router = APIRouter(tags=["runs"])

_LONGEST_WARNING = 1000
"""It goes into a header, and may quote the model."""


@router.get("/runs/{id}/export", responses=returns_text(DOWNLOAD), response_class=Response)
async def export_run(
    service: TheService,
    watcher: TheWatcher,
    run: TheRun,
    format: Annotated[
        ExportFormat,
        Query(description="`passlens`: a trace file for `/runs/import`. `html`: an offline page."),
    ] = "passlens",
) -> Response:
    """The run as one file. Of a run that is still going, the steps so far."""
    folder, facts = begun_folder(service, run), RunFacts(run.name, run, run.lineage)
    async with service.new_folder() as scratch:
        path = scratch / "export"
        await watcher.call(pack_trace, folder, facts, format, path)
        return await download_reply(path, run.name, format)


@router.get("/graphs/{id}/onnx", responses=returns_text(DOWNLOAD), response_class=Response)
async def export_graph_as_onnx(
    service: TheService, watcher: TheWatcher, graph: TheGraph
) -> Response:
    """The graph as an ONNX model. With over 2 GB of weights, it is a zip of the model and its data.

    The header `passlens-warnings` is a JSON list of sentences, such as that weights are absent.
    """
    return await _onnx_reply(service, watcher, graph.id, 0, graph.id, graph.name)


@router.get("/runs/{id}/onnx", responses=returns_text(DOWNLOAD), response_class=Response)
async def export_step_as_onnx(
    service: TheService, watcher: TheWatcher, run: TheRun, step: TheStep
) -> Response:
    """Like `/graphs/{id}/onnx`, at a step before device formats are chosen."""
    return await _onnx_reply(service, watcher, run.id, step, run.graph_id, run.name)


async def _onnx_reply(
    service: Service, watcher: Watcher, item_id: str, step: int, graph_id: str | None, name: str
) -> Response:
    path = service.store.folder.path
    weights_in = path(graph_id) if graph_id else None
    async with service.new_folder() as scratch:
        written = await watcher.call(write_model, path(item_id), step, weights_in, scratch)
        file = scratch / written.file
        response = await download_reply(file, name.removesuffix(".onnx"), file.suffix[1:])
    sentences = [warning.message[:_LONGEST_WARNING] for warning in written.warnings]
    response.headers["passlens-warnings"] = json.dumps(sentences)
    return response
