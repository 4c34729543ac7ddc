"""The inside of a worker: it answers calls, one at a time, until its server goes away."""

import ctypes
import gc
import importlib
import os
import pkgutil
import signal
import sys
import threading
import traceback
from functools import cache
from queue import SimpleQueue
from typing import BinaryIO, get_type_hints

from passlens.io.reading import collector_paused
from passlens_server.problems import problem_of
from passlens_server.workers.protocol import HEADER, Call, Kind, pack, unpack

_PR_SET_PDEATHSIG = 1


def report(news: object) -> None:
    """From inside a job: hand something to the caller's `on_news`."""
    _send(Kind.NEWS, pack(news))


def main() -> None:
    _replies()
    if sys.platform == "linux":
        # The listening thread ends us too, but not while native code holds the interpreter.
        ctypes.CDLL(None).prctl(_PR_SET_PDEATHSIG, signal.SIGKILL)
    calls: SimpleQueue[bytes] = SimpleQueue()
    threading.Thread(target=_listen, args=[calls], daemon=True).start()
    with collector_paused():
        _warm_up()
    gc.freeze()
    _send(Kind.READY, b"")
    while True:
        with collector_paused():
            _send(*_answer(unpack(calls.get(), Call)))


def _warm_up() -> None:
    jobs = importlib.import_module("passlens_server.jobs")
    for name in (
        "onnx",
        *(f"{jobs.__name__}.{m.name}" for m in pkgutil.iter_modules(jobs.__path__)),
    ):
        importlib.import_module(name)


def _listen(calls: SimpleQueue[bytes]) -> None:
    requests = os.fdopen(os.dup(0), "rb")
    while len(header := requests.read(HEADER.size)) == HEADER.size:
        calls.put(requests.read(HEADER.unpack(header)[1]))
    os._exit(0)


def _answer(call: Call) -> tuple[Kind, bytes]:
    try:
        function = getattr(importlib.import_module(call.module), call.function)
        kinds = get_type_hints(function).values()
        return Kind.RESULT, pack(function(*map(unpack, call.arguments, kinds)))
    except Exception as error:
        if problem := problem_of(error):
            return Kind.PROBLEM, pack(problem)
        return Kind.BUG, traceback.format_exc().encode(errors="replace")


def _send(kind: Kind, content: bytes) -> None:
    replies = _replies()
    replies.write(HEADER.pack(kind, len(content)))
    replies.write(content)
    replies.flush()


@cache
def _replies() -> BinaryIO:
    """The real standard output. What a pass prints goes to standard error instead."""
    replies = os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)
    return replies
