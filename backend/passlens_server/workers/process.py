"""One worker process, as its server sees it."""

import asyncio
import logging
import os
import sys
import time
from asyncio.subprocess import PIPE, Process
from collections.abc import Awaitable, Callable
from contextlib import suppress

import psutil

from passlens.errors import LimitError
from passlens_server import limits
from passlens_server.logs import log
from passlens_server.problems import Problem, ServiceError, refusal
from passlens_server.workers.protocol import HEADER, Call, Kind, pack, unpack

OnNews = Callable[[bytes], Awaitable[None]]

_WATCH_SECONDS = 0.1
_SECRETS = ("PASSLENS_TOKEN", "PASSLENS_DATABASE_URL", "PGPASSWORD")


class Worker:
    def __init__(self, process: Process) -> None:
        self._process = process
        self.is_idle = False

    @classmethod
    async def spawn(cls) -> "Worker":
        environment = {key: value for key, value in os.environ.items() if key not in _SECRETS}
        process = await asyncio.create_subprocess_exec(
            *(sys.executable, "-P", "-m", __package__),
            stdin=PIPE,
            stdout=PIPE,
            env={"OPENBLAS_NUM_THREADS": "1", **environment},
            limit=1 << 22,
            # Ctrl-C is for the server, which ends its workers in good order.
            start_new_session=True,
        )
        return cls(process)

    @property
    def pid(self) -> int:
        return self._process.pid

    @property
    def memory(self) -> int:
        """Resident bytes; 0 once it has died."""
        with suppress(psutil.Error):
            if self._process.returncode is None:
                return int(psutil.Process(self.pid).memory_info().rss)
        return 0

    async def warmed_up(self) -> None:
        await self._receive()
        self.is_idle = True

    async def call(self, call: Call, on_news: OnNews | None) -> bytes:
        """The encoded result. Unless `is_idle` is true afterwards, the worker must be ended."""
        self.is_idle = False
        started = time.monotonic()
        log("job started", job=call.function, pid=self.pid)
        talk = asyncio.ensure_future(self._talk(call, on_news))
        try:
            while not (await asyncio.wait([talk], timeout=_WATCH_SECONDS))[0]:
                limits.RUN_SECONDS.check(int(time.monotonic() - started) + 1)
                limits.RUN_MEMORY.check(self.memory)
        except LimitError as error:
            raise refusal(413, f"it needed {error}") from None
        finally:
            talk.cancel()
        return talk.result()

    def kill(self) -> None:
        with suppress(ProcessLookupError):
            self._process.kill()

    async def ended(self) -> None:
        # The process counts as ended only once its pipe has been drained.
        assert self._process.stdout
        while await self._process.stdout.read(1 << 20):
            pass
        await self._process.wait()

    async def _talk(self, call: Call, on_news: OnNews | None) -> bytes:
        assert self._process.stdin
        request = pack(call)
        self._process.stdin.write(HEADER.pack(Kind.CALL, len(request)) + request)
        kind, content = await self._receive()
        while kind == Kind.NEWS:
            if on_news:
                await on_news(content)
            kind, content = await self._receive()
        self.is_idle = True
        if kind == Kind.PROBLEM:
            raise ServiceError(unpack(content, Problem))
        if kind == Kind.BUG:
            trace = content.decode()
            log("job crashed", logging.ERROR, job=call.function, traceback=trace)
            raise refusal(500, f"PassLens met a fault of its own: {trace.splitlines()[-1]}")
        return content

    async def _receive(self) -> tuple[int, bytes]:
        assert self._process.stdout
        try:
            kind, size = HEADER.unpack(await self._process.stdout.readexactly(HEADER.size))
            return kind, await self._process.stdout.readexactly(size)
        except asyncio.IncompleteReadError:
            status = await self._process.wait()
            how = f"was killed by signal {-status}" if status < 0 else f"exited with {status}"
            log("worker died", logging.WARNING, pid=self.pid, status=status)
            raise refusal(500, f"the worker process {how}, perhaps for lack of memory") from None
