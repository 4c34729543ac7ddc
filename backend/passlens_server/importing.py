"""Turning a dump into runs, one for each of its lineages."""

from asyncio import to_thread
from collections.abc import Sequence
from contextlib import AsyncExitStack
from pathlib import Path

from passlens.engine.trace import Summary
from passlens.io.traces.trace_file import is_trace_file
from passlens.timeline import Dumps, holds_dumps
from passlens_server.jobs.imports import copy_lineage, keep_lineage, sort_local
from passlens_server.models import GraphInfo, RunInfo, SkippedFile
from passlens_server.service import Service
from passlens_server.store.runs import NewRun
from passlens_server.trace_files import add_trace


async def import_dumps(service: Service, dumps: Dumps, name: str, bookkeeping: bool) -> RunInfo:
    """Queue every lineage. The default one is read first, and its run is the result."""
    runs = []
    async with AsyncExitStack() as folders:
        for lineage in sorted(dumps.lineages, key=lambda each: each.name != dumps.default):
            folder = await folders.enter_async_context(service.new_folder())
            await to_thread(keep_lineage, folder, lineage, bookkeeping)
            runs.append(NewRun(folder.name, name, Summary(), lineage=lineage.name))
        return await _queue(service, runs, [SkippedFile(s.file, s.reason) for s in dumps.skipped])


async def open_local(service: Service, path: Path, name: str) -> GraphInfo | RunInfo:
    """Store whatever is at a path that the operator gave, never a request."""
    if path.is_file() and is_trace_file(path):
        async with service.new_folder() as folder:
            return await add_trace(service, folder, path, path.name)
    if holds_dumps(path):
        async with service.new_folder() as scratch:
            dumps = await service.workers.call(sort_local, path.absolute(), scratch, lane="parse")
            # One packed file is more useful as a graph, on which passes can run.
            if path.is_dir() or sum(len(lineage.stages) for lineage in dumps.lineages) > 1:
                return await import_dumps(service, dumps, name, bookkeeping=False)
    return await service.add_local_graph(path, name)


async def import_again(service: Service, run: RunInfo) -> RunInfo:
    """Read the whole dump once more, and give the new run of this run's lineage."""
    runs = []
    async with AsyncExitStack() as folders:
        for lineage in run.lineages:
            folder = await folders.enter_async_context(service.new_folder())
            await to_thread(copy_lineage, folder, service.store.folder.path(lineage.id))
            runs.append(NewRun(folder.name, run.name, Summary(), lineage=lineage.name))
        await _queue(service, runs, run.skipped)
    again = next(each for each in runs if each.lineage == run.lineage)
    return await to_thread(service.store.runs.get, again.id)


async def _queue(service: Service, runs: list[NewRun], skipped: Sequence[SkippedFile]) -> RunInfo:
    first = await to_thread(service.store.runs.add, runs, skipped)
    service.dispatcher.wake()
    return first
