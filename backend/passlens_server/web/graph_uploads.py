"""Storing uploaded files as a graph. Nothing is stored if the client hangs up first."""

from asyncio import to_thread
from pathlib import Path

from fastapi import Request

from passlens.io.archives import is_archive
from passlens_server.jobs.graphs import Origin, parse_graph
from passlens_server.jobs.onnx_files import find_model
from passlens_server.models import GraphInfo
from passlens_server.service import Service
from passlens_server.web.uploads import Upload, while_connected


async def add_upload(
    service: Service, request: Request, folder: Path, origin: Origin, name: str | None
) -> GraphInfo:
    """Without `name`, the graph takes the name inside its file."""
    parsing = service.workers.call(parse_graph, folder, origin, lane="parse")
    facts = await while_connected(request, parsing)
    return await to_thread(service.store.graphs.add, folder.name, name or facts.name, facts)


async def add_onnx_model(
    service: Service, request: Request, folder: Path, uploads: list[Upload], name: str | None
) -> GraphInfo | None:
    """Store several files, or an archive, if they are one ONNX model and its weights."""
    if len(uploads) == 1 and not is_archive(uploads[0].path):
        return None
    files = [(upload.name, upload.path) for upload in uploads]
    finding = service.workers.call(find_model, files, folder, lane="parse")
    if (origin := await while_connected(request, finding)) is None:
        return None
    archive = uploads[0].name.rpartition("/")[2] if len(uploads) == 1 else ""
    return await add_upload(service, request, folder, origin, name or archive or origin.name)
