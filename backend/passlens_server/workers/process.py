"""One worker process, as its server sees it."""

import asyncio
import logging
import time
from asyncio import StreamReader, StreamWriter
from collections.abc import Awaitable, Callable
from contextlib import suppress

import psutil

from passlens.errors import LimitError
from passlens_server import limits
from passlens_server.logs import log
from passlens_server.problems import Problem, ServiceError, refusal
from passlens_server.workers.extensions import Extensions, Fingerprint
from passlens_server.workers.protocol import HEADER, Call, Kind, pack, unpack

OnNews = Callable[[bytes], Awaitable[None]]

_WATCH_SECONDS = 0.1
_GRACE_SECONDS = 10
"""Extra time for a run that reached its `deadline` to store its failed step."""
_DIED = "the worker process died; it was killed, perhaps for lack of memory, or it crashed"


class Worker:
    def __init__(self, replies: StreamReader, requests: StreamWriter) -> None:
        self._replies = replies
        self._requests = requests
        self._process: psutil.Process | None = None
        self.fingerprint: Fingerprint = ()
        self.is_idle = False

    @property
    def memory(self) -> int:
        """Resident bytes; 0 once it has died."""
        with suppress(psutil.Error):
            if self._process and not self._replies.at_eof():
                return int(self._process.memory_info().rss)
        return 0

    async def greet(self, extensions: Extensions) -> None:
        """Wait until it is ready, and tell it what to load."""
        _, pid = await self._receive()
        with suppress(psutil.Error):
            self._process = psutil.Process(int(pid))
        self.fingerprint, self.is_idle = extensions.fingerprint(), True
        self._send(extensions)

    async def call(self, call: Call, on_news: OnNews | None) -> bytes:
        """Run a job and return its encoded result. End the worker unless it `is_idle` then."""
        self.is_idle = False
        started = time.monotonic() + min(_GRACE_SECONDS, limits.RUN_SECONDS.value)
        log("job started", job=call.function, pid=self._process and self._process.pid)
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
        with suppress(psutil.Error):
            if self._process:
                self._process.kill()
        self._requests.close()

    async def _talk(self, call: Call, on_news: OnNews | None) -> bytes:
        self._send(call)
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
            raise refusal(500, f"internal error in PassLens: {trace.splitlines()[-1]}")
        return content

    def _send(self, message: Extensions | Call) -> None:
        content = pack(message)
        self._requests.write(HEADER.pack(Kind.REQUEST, len(content)) + content)

    async def _receive(self) -> tuple[int, bytes]:
        try:
            kind, size = HEADER.unpack(await self._replies.readexactly(HEADER.size))
            return kind, await self._replies.readexactly(size)
        except (asyncio.IncompleteReadError, ConnectionError):
            log("worker died", logging.WARNING, pid=self._process and self._process.pid)
            raise refusal(500, _DIED) from None
