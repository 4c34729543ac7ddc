"""The store, the workers and the dispatcher, and the actions that need more than one of them."""

import asyncio
import shutil
from asyncio import to_thread
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from pathlib import Path
from typing import Any

from passlens.engine.settings import Settings
from passlens.engine.trace import Summary
from passlens.errors import reading_file
from passlens_server.config import Config
from passlens_server.dispatcher import Dispatcher
from passlens_server.jobs.catalog import Catalog, take_stock
from passlens_server.jobs.graphs import Origin, copy_graph, parse_graph
from passlens_server.jobs.runs import settle
from passlens_server.models import GraphInfo, RunInfo
from passlens_server.problems import ServiceError
from passlens_server.store.files import share
from passlens_server.store.runs import NewRun
from passlens_server.store.store import Store
from passlens_server.workers.extensions import Edition, Extensions
from passlens_server.workers.pool import Pool


class Service:
    def __init__(self, config: Config, extensions: Extensions) -> None:
        self.store = Store(config.data_dir, config.database_url)
        self.workers = Pool(config.workers, extensions)
        self.dispatcher = Dispatcher(self.store, self.workers, config.workers)
        self.is_stopping = False
        self._extensions = extensions
        self._catalogs: dict[Edition, Catalog] = {}
        self._catalog_lock = asyncio.Lock()

    async def start(self) -> None:
        self.workers.warm()
        await self.dispatcher.start()

    async def stop(self) -> None:
        """Runs in hand become `interrupted`. Queued ones wait for the next server."""
        if not self.is_stopping:
            self.is_stopping = True
            await self.dispatcher.stop()
            await self.workers.close()

    async def catalog(self) -> Catalog:
        async with self._catalog_lock:
            if (edition := self._extensions.edition()) not in self._catalogs:
                self._catalogs = {edition: await self.workers.call(take_stock)}
            return self._catalogs[edition]

    @asynccontextmanager
    async def new_folder(self) -> AsyncIterator[Path]:
        """A folder whose name is an id. It goes again unless a graph or a run is added with it."""
        item_id = await to_thread(self.store.folder.reserve)
        try:
            yield self.store.folder.path(item_id)
        finally:
            with suppress(ServiceError):  # it stays listed, and goes when this server has
                await to_thread(self.store.folder.abandon, item_id)

    async def add_graph(self, folder: Path, origin: Origin, name: str | None) -> GraphInfo:
        """Without a name, the graph takes the one inside its file."""
        facts = await self.workers.call(parse_graph, folder, origin, lane="parse")
        return await to_thread(self.store.graphs.add, folder.name, name or facts.name, facts)

    async def add_local_graph(self, path: Path, name: str) -> GraphInfo:
        """For paths that the operator gave, never a request."""
        async with self.new_folder() as folder:
            origin = Origin("0", path.name, weights_in=str(path.absolute().parent))
            with reading_file(path.name):
                await to_thread(shutil.copyfile, path, folder / origin.stored_as)
            return await self.add_graph(folder, origin, name)

    async def add_graph_at(self, run: RunInfo, step: int, name: str) -> GraphInfo:
        """The graph at a step of a run, as a graph of its own."""
        path = self.store.folder.path
        async with self.new_folder() as folder:
            source = path(run.graph_id) if run.graph_id else None
            facts = await self.workers.call(copy_graph, folder, path(run.id), step, source)
            return await to_thread(self.store.graphs.add, folder.name, name, facts)

    async def start_run(
        self, graph_id: str, options: dict[str, Any], name: str | None, parent: str | None = None
    ) -> RunInfo:
        """`options` are keywords of `resolve_settings`."""
        graph = await to_thread(self.store.graphs.get, graph_id)
        await to_thread(self.store.runs.check_queue)
        settings = await self.workers.call(settle, self.store.folder.path(graph.id), options)
        return await self.queue_run(graph.id, settings, name or graph.name, parent)

    async def queue_run(
        self, graph_id: str, settings: Settings, name: str, parent: str | None = None
    ) -> RunInfo:
        """`parent` is the run of which this one is a what-if."""
        async with self.new_folder() as folder:
            first = self.store.trace(graph_id).checkpoint_path(0)
            await to_thread(share, first, folder / first.name)
            new = NewRun(folder.name, name, Summary(settings=settings), graph_id, parent=parent)
            run = await to_thread(self.store.runs.add, [new])
        self.dispatcher.wake()
        return run

    async def add_finished_run(
        self, folder: Path, name: str, summary: Summary, lineage: str | None = None
    ) -> RunInfo:
        """Publish a folder that `store_trace` has filled."""
        new = NewRun(folder.name, name, summary, lineage=lineage)
        return await to_thread(self.store.runs.add, [new])
