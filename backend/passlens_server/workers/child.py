"""The inside of a worker: it answers calls, one at a time, until its server goes away."""

import faulthandler
import importlib
import os
import threading
import traceback
from contextlib import nullcontext, suppress
from functools import cache
from queue import SimpleQueue
from typing import BinaryIO, get_type_hints

from passlens.io.reading import collector_paused
from passlens.progress import current_activity, repeating
from passlens_server.models import Progress
from passlens_server.problems import problem_of
from passlens_server.workers.extensions import Extensions, load_extensions
from passlens_server.workers.protocol import HEADER, Call, Kind, pack, unpack

_ACTIVITY_SECONDS = 0.2

_leftovers: list[object] = []


def free_later(value: object) -> None:
    """Keep a large value until the result is sent: freeing a graph takes a tenth of a read."""
    _leftovers[:] = [value]


def report(news: object) -> None:
    """Send a progress report from inside a job to the caller's `on_news`."""
    _send(Kind.NEWS, pack(news))


def serve() -> None:
    """The server's first message names the extensions, and all later ones are calls."""
    faulthandler.enable()
    messages: SimpleQueue[bytes] = SimpleQueue()
    threading.Thread(target=_listen, args=[_requests(), messages], daemon=True).start()
    _send(Kind.READY, pack(os.getpid()))
    load_extensions(unpack(messages.get(), Extensions))
    while True:
        with collector_paused():
            _send(*_answer(unpack(messages.get(), Call)))
            _leftovers.clear()


def _listen(requests: BinaryIO, messages: SimpleQueue[bytes]) -> None:
    with suppress(ConnectionError):
        while len(header := requests.read(HEADER.size)) == HEADER.size:
            messages.put(requests.read(HEADER.unpack(header)[1]))
    os._exit(0)


def _answer(call: Call) -> tuple[Kind, bytes]:
    try:
        function = getattr(importlib.import_module(call.module), call.function)
        kinds = get_type_hints(function).values()
        with repeating(_report_activity, _ACTIVITY_SECONDS) if call.is_watched else nullcontext():
            return Kind.RESULT, pack(function(*map(unpack, call.arguments, kinds)))
    except Exception as error:
        if problem := problem_of(error):
            return Kind.PROBLEM, pack(problem)
        return Kind.BUG, traceback.format_exc().encode(errors="replace")


def _report_activity() -> None:
    label, done, total = current_activity()
    report(Progress(done, total, label))


def _send(kind: Kind, content: bytes) -> None:
    replies = _replies()
    replies.write(HEADER.pack(kind, len(content)))
    replies.write(content)
    replies.flush()


def _requests() -> BinaryIO:
    """The real standard input. A pass that asks for input, as `breakpoint()` does, gets none."""
    requests = os.fdopen(os.dup(0), "rb")
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    return requests


@cache
def _replies() -> BinaryIO:
    """The real standard output. What a pass prints goes to standard error instead."""
    replies = os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)
    return replies
