"""Opening a trace file as a run."""

from collections.abc import Awaitable, Callable
from functools import partial
from pathlib import Path

from passlens_server.jobs.trace_files import RunFacts, unpack_trace
from passlens_server.models import RunInfo
from passlens_server.problems import refusal
from passlens_server.service import Service


async def add_trace(
    service: Service,
    folder: Path,
    path: Path,
    file_name: str,
    name: str | None = None,
    call: Callable[..., Awaitable[RunFacts]] | None = None,
) -> RunInfo:
    """`folder` is from `new_folder`, so a refused file leaves nothing behind.

    `call` runs the job in a worker, and may cancel it.
    """
    file_name = file_name.rpartition("/")[2] or name or "request body"
    call = call or partial(service.workers.call, lane="parse")
    opened = await call(unpack_trace, path, file_name, folder)
    name = name or opened.name or file_name
    return await service.add_finished_run(folder, name, opened.summary, opened.lineage)


def begun_folder(service: Service, run: RunInfo) -> Path:
    """The folder of a run that has a step 0."""
    trace = service.store.trace(run.id)
    if not trace.checkpoint_path(0).exists():
        raise refusal(409, f"the dump's first stage has not been read; the run is {run.status}")
    return trace.path
