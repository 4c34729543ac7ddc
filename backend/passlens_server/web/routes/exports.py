"""A run as one file."""

import re
from asyncio import to_thread
from collections.abc import Iterator
from typing import Annotated, BinaryIO
from urllib.parse import quote

from fastapi import APIRouter, Query, Response
from fastapi.responses import StreamingResponse

from passlens_server.jobs.trace_files import ExportFormat, RunFacts, pack_trace
from passlens_server.trace_files import begun_folder
from passlens_server.web.parameters import TheRun, TheService
from passlens_server.web.schemas import returns_text

router = APIRouter(prefix="/runs/{id}", tags=["runs"])

# For HTML too, so that no browser runs it as a page of this server.
_DOWNLOAD = "application/octet-stream"


@router.get("/export", responses=returns_text(_DOWNLOAD), response_class=Response)
async def export_run(
    service: TheService,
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
        await service.workers.call(pack_trace, folder, facts, format, path, lane="parse")
        size = path.stat().st_size
        # Once open, the file can be read to its end even though its folder goes.
        file = await to_thread(path.open, "rb")
    stem = re.sub(r"[^\w.-]+", "_", run.name)[:100]
    headers = {
        "content-disposition": f"attachment; filename*=UTF-8''{quote(stem)}.{format}",
        "content-length": str(size),
    }
    return StreamingResponse(_blocks(file), headers=headers, media_type=_DOWNLOAD)


def _blocks(file: BinaryIO) -> Iterator[bytes]:
    with file:
        while block := file.read(1 << 20):
            yield block
