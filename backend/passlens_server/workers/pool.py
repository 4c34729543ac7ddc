"""A pool of warm workers, and the call of a function in one of them."""

import asyncio
from collections.abc import Callable
from typing import Literal, TypeVar, TypeVarTuple, get_type_hints

from msgspec import Raw

from passlens_server.problems import ServiceError, refusal
from passlens_server.workers.extensions import Extensions
from passlens_server.workers.launcher import Launcher
from passlens_server.workers.process import OnNews, Worker
from passlens_server.workers.protocol import Call, pack, unpack

Result = TypeVar("Result")
Arguments = TypeVarTuple("Arguments")
Lane = Literal["parse", "query", "run"]

_MAX_IDLE_MEMORY = 400 << 20
_LONG_JOB_SECONDS = 1.0
_CLOSED = "the server is shutting down"


class Pool:
    """Each lane has its own slots: reading a trace never waits for uploads, nor they for runs."""

    def __init__(self, size: int, extensions: Extensions) -> None:
        self._extensions = extensions
        self._launcher = Launcher()
        self._max_idle = size + 1
        self._slots: dict[Lane, asyncio.Semaphore] = {
            "parse": asyncio.Semaphore(2 * size),
            "query": asyncio.Semaphore(2 * size),
            "run": asyncio.Semaphore(size),
        }
        self._workers: set[Worker] = set()
        self._idle: asyncio.LifoQueue[Worker | ServiceError] = asyncio.LifoQueue()
        self._waiting = 0
        self._spawning: asyncio.Task[None] | None = None
        self._is_closed = False

    async def call(
        self,
        function: Callable[[*Arguments], Result],
        *arguments: *Arguments,
        lane: Lane = "query",
        on_news: OnNews | None = None,
        is_watched: bool = False,
    ) -> Result:
        """Call a module-level function whose annotations are msgspec types or `Path`.

        A result of `bytes` arrives as it is. Cancelling the call kills the worker.
        If it `is_watched`, the news is the `Progress` of whatever the library is doing.
        """
        call = Call(
            function.__module__, function.__name__, [Raw(pack(a)) for a in arguments], is_watched
        )
        async with self._slots[lane]:
            worker = await self._take()
            # Starting a spare at once would take a core from the short jobs, which are most.
            spare = asyncio.get_running_loop().call_later(_LONG_JOB_SECONDS, self.warm)
            try:
                content = await worker.call(call, on_news)
            finally:
                spare.cancel()
                self._give_back(worker)
        result: Result = unpack(content, get_type_hints(function)["return"])
        return result

    def warm(self) -> None:
        """Have a worker ready. They start one by one, as a busy one is often free sooner."""
        if self._idle.empty() and not self._spawning and not self._is_closed:
            self._spawning = asyncio.create_task(self._spawn())

    async def close(self) -> None:
        self._is_closed = True
        if self._spawning:
            self._spawning.cancel()
            await asyncio.wait([self._spawning])
        for worker in list(self._workers):
            self._retire(worker)
        for _ in range(self._waiting):
            self._idle.put_nowait(refusal(503, _CLOSED))
        await self._launcher.close()

    async def _take(self) -> Worker:
        self._waiting += 1
        try:
            while not self._is_closed:
                self.warm()
                worker = await self._idle.get()
                if isinstance(worker, ServiceError):
                    raise worker
                if worker.memory and worker.fingerprint == self._extensions.fingerprint():
                    return worker
                self._retire(worker)
            raise refusal(503, _CLOSED)
        finally:
            self._waiting -= 1
            if self._waiting:
                self.warm()

    def _give_back(self, worker: Worker) -> None:
        is_reusable = worker.is_idle and 0 < worker.memory < _MAX_IDLE_MEMORY
        if is_reusable and self._idle.qsize() < self._max_idle:
            self._idle.put_nowait(worker)
        else:
            self._retire(worker)
            self.warm()

    def _retire(self, worker: Worker) -> None:
        self._workers.discard(worker)
        worker.kill()

    async def _spawn(self) -> None:
        try:
            worker = Worker(*await self._launcher.launch())
            self._workers.add(worker)
            try:
                await worker.greet(self._extensions)
            except BaseException:
                self._retire(worker)
                raise
            self._idle.put_nowait(worker)
        except (OSError, ServiceError) as error:
            if self._waiting:
                self._idle.put_nowait(refusal(503, f"cannot start a worker: {error}"))
        finally:
            self._spawning = None
