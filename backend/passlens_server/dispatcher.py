"""Moving runs from the queue to workers, and cleaning up after servers that died."""

import asyncio
import logging
import time
from asyncio import to_thread
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

from passlens.engine.settings import Settings
from passlens.engine.trace import Summary
from passlens_server.jobs.fixing import execute_fix, is_fix
from passlens_server.jobs.fp32 import execute_fp32_search, is_fp32_search
from passlens_server.jobs.imports import read_lineage
from passlens_server.jobs.runs import execute
from passlens_server.logs import current_run, log
from passlens_server.models import RunUpdate
from passlens_server.problems import INTERNAL_ERROR, ServiceError, problem_of
from passlens_server.store.store import Store
from passlens_server.workers.pool import Pool
from passlens_server.workers.protocol import unpack

_BUSY_POLL_SECONDS = 0.2
_TIDY_SECONDS = 1.0


class Dispatcher:
    """Starts and stops runs, so that this server's work matches the database."""

    def __init__(self, store: Store, pool: Pool, slots: int) -> None:
        self._store = store
        self._pool = pool
        self._slots = slots
        self._tasks: dict[str, asyncio.Task[None]] = {}
        self._woken = asyncio.Event()
        self._loop: asyncio.Task[None] | None = None
        self._is_stopping = False

    async def start(self) -> None:
        with suppress(ServiceError):  # on a full disk we must still start, so as to delete
            await to_thread(self._tidy)
        self._loop = asyncio.create_task(self._keep_going())

    def wake(self) -> None:
        """Act now on a change that this server made. Those of others are found by polling."""
        self._woken.set()

    async def stop(self) -> None:
        self._is_stopping = True
        self.wake()
        if self._loop:
            await self._loop
        for task in self._tasks.values():
            task.cancel()
        await asyncio.gather(*self._tasks.values(), return_exceptions=True)
        with suppress(ServiceError):  # the next server to start will do it
            for run_id in await to_thread(self._store.queue.running):
                await to_thread(self._store.queue.interrupt, run_id)

    async def _keep_going(self) -> None:
        tidied = time.monotonic()
        while not self._is_stopping:
            self._woken.clear()
            try:
                await self._reconcile()
                if time.monotonic() - tidied > _TIDY_SECONDS:
                    tidied = time.monotonic()
                    await to_thread(self._tidy)
            except Exception as error:
                _log_fault("dispatch failed", error)
            with suppress(TimeoutError):
                async with asyncio.timeout(_BUSY_POLL_SECONDS if self._tasks else _TIDY_SECONDS):
                    await self._woken.wait()

    async def _reconcile(self) -> None:
        queue = self._store.queue
        self._tasks = {run_id: task for run_id, task in self._tasks.items() if not task.done()}
        wanted = await to_thread(queue.running)
        for run_id in self._tasks.keys() - wanted:
            self._tasks[run_id].cancel()
        for run_id in wanted - self._tasks.keys():
            # It ended while the database was unreachable.
            await to_thread(queue.interrupt, run_id)
        while len(self._tasks) < self._slots and (claimed := await to_thread(queue.claim)):
            self._tasks[claimed] = asyncio.create_task(self._carry_out(claimed))
            self._tasks[claimed].add_done_callback(lambda _: self.wake())

    def _tidy(self) -> None:
        for run_id in self._store.queue.recover():
            log("run interrupted", logging.WARNING, run=run_id)
        self._store.folder.sweep()

    async def _carry_out(self, run_id: str) -> None:
        queue = self._store.queue
        current_run.set(run_id)
        try:
            summary = await self._work(run_id)
            log("run ended", status=summary.status, steps=summary.steps)
            await to_thread(queue.record, run_id, RunUpdate(summary))
        except Exception as error:
            message = _log_fault("run failed", error)
            with suppress(ServiceError):
                await to_thread(queue.fail, run_id, message)

    async def _work(self, run_id: str) -> Summary:
        async def record(news: bytes) -> None:
            await to_thread(self._store.queue.record, run_id, unpack(news, RunUpdate))

        run, path = await to_thread(self._store.runs.get, run_id), self._store.folder.path
        if run.graph_id is None:
            return await self._pool.call(read_lineage, path(run.id), lane="run", on_news=record)
        job = await to_thread(_job_in, path(run.id))
        return await self._pool.call(
            job, path(run.graph_id), path(run.id), run.settings, lane="run", on_news=record
        )


def _job_in(run_folder: Path) -> Callable[[Path, Path, Settings], Summary]:
    if is_fix(run_folder):
        return execute_fix
    return execute_fp32_search if is_fp32_search(run_folder) else execute


def _log_fault(event: str, error: Exception) -> str:
    if problem := problem_of(error):
        log(event, logging.WARNING, cause=problem.detail)
        return problem.detail
    log(event, logging.ERROR, error)
    return INTERNAL_ERROR
