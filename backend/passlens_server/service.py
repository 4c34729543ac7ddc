"""The store, the workers and the dispatcher, and the actions that need more than one of them."""

import asyncio
import shutil
from asyncio import to_thread
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from pathlib import Path

from passlens.engine.settings import Settings
from passlens.engine.trace import Summary
from passlens.errors import reading_file
from passlens.options import JsonOptions
from passlens_server.config import Config
from passlens_server.dispatcher import Dispatcher
from passlens_server.jobs.catalog import Catalog, build_catalog
from passlens_server.jobs.fixing import FixJob
from passlens_server.jobs.fp32 import Fp32Job
from passlens_server.jobs.graphs import Origin, copy_graph, parse_graph
from passlens_server.jobs.runs import resolve_options
from passlens_server.models import GraphInfo, RunInfo
from passlens_server.problems import ServiceError
from passlens_server.store.files import share
from passlens_server.store.runs import NewRun
from passlens_server.store.store import Store
from passlens_server.workers.extensions import Extensions, Fingerprint
from passlens_server.workers.pool import Pool


class Service:
    def __init__(self, config: Config, extensions: Extensions) -> None:
        self.store = Store(config.data_dir, config.database_url)
        self.workers = Pool(config.workers, extensions)
        self.dispatcher = Dispatcher(self.store, self.workers, config.workers)
        self.is_stopping = False
        self.example_lock = asyncio.Lock()
        self.progress: dict[str, bytes] = {}
        """By ticket, the encoded `Progress` of each job that a request is waiting for."""
        self._extensions = extensions
        self._catalogs: dict[Fingerprint, Catalog] = {}
        self._catalog_lock = asyncio.Lock()

    async def start(self) -> None:
        self.workers.warm()
        await self.dispatcher.start()

    async def stop(self) -> None:
        """Stop the service. Running runs become `interrupted`; queued ones stay queued."""
        if not self.is_stopping:
            self.is_stopping = True
            await self.dispatcher.stop()
            await self.workers.close()

    async def catalog(self) -> Catalog:
        async with self._catalog_lock:
            if (fingerprint := self._extensions.fingerprint()) not in self._catalogs:
                self._catalogs = {fingerprint: await self.workers.call(build_catalog)}
            return self._catalogs[fingerprint]

    @asynccontextmanager
    async def new_folder(self) -> AsyncIterator[Path]:
        """Reserve a folder, named by a new id. It is removed unless a graph or run is added."""
        item_id = await to_thread(self.store.folder.reserve)
        try:
            yield self.store.folder.path(item_id)
        finally:
            with suppress(ServiceError):  # it stays listed, and is removed after this server stops
                await to_thread(self.store.folder.abandon, item_id)

    async def add_graph(self, folder: Path, origin: Origin, name: str | None) -> GraphInfo:
        """Parse and store a graph. Without `name`, it takes the name inside its file."""
        facts = await self.workers.call(parse_graph, folder, origin, lane="parse")
        return await to_thread(self.store.graphs.add, folder.name, name or facts.name, facts)

    async def add_local_graph(self, path: Path, name: str) -> GraphInfo:
        """Store a local file as a graph. The path is the operator's, never a request's."""
        async with self.new_folder() as folder:
            origin = Origin("0", path.name, weights_in=str(path.absolute().parent))
            with reading_file(path.name):
                await to_thread(shutil.copyfile, path, folder / origin.stored_as)
            return await self.add_graph(folder, origin, name)

    async def add_graph_at(self, run: RunInfo, step: int, name: str) -> GraphInfo:
        """Store the graph at a step of a run as a graph of its own."""
        path = self.store.folder.path
        async with self.new_folder() as folder:
            source = path(run.graph_id) if run.graph_id else None
            facts = await self.workers.call(copy_graph, folder, path(run.id), step, source)
            return await to_thread(self.store.graphs.add, folder.name, name, facts)

    async def start_run(self, graph_id: str, options: JsonOptions, name: str | None) -> RunInfo:
        """Check the options against the graph, and queue the run."""
        graph = await to_thread(self.store.graphs.get, graph_id)
        await to_thread(self.store.runs.check_queue)
        settings = await self.workers.call(
            resolve_options, self.store.folder.path(graph.id), options
        )
        return await self.queue_run(graph.id, settings, name or graph.name)

    async def queue_run(
        self,
        graph_id: str,
        settings: Settings,
        name: str,
        parent: str | None = None,
        replanned_step: int | None = None,
        job: FixJob | Fp32Job | None = None,
    ) -> RunInfo:
        """Queue a run. It may be a what-if of `parent`, plan a step of it again, or do a search."""
        async with self.new_folder() as folder:
            if job:
                await to_thread(job.write, folder)
            first = self.store.trace(graph_id).checkpoint_path(0)
            await to_thread(share, first, folder / first.name)
            new = NewRun(
                folder.name,
                name,
                Summary(settings=settings),
                graph_id,
                parent=parent,
                replanned_step=replanned_step,
            )
            run = await to_thread(self.store.runs.add, [new])
        self.dispatcher.wake()
        return run

    async def add_finished_run(
        self, folder: Path, name: str, summary: Summary, lineage: str | None = None
    ) -> RunInfo:
        """Publish a folder that holds a whole trace."""
        new = NewRun(folder.name, name, summary, lineage=lineage)
        return await to_thread(self.store.runs.add, [new])
