"""The first worker process. It imports everything once, and each worker is a fork of it.

So a worker that was cancelled, killed or out of date is replaced in milliseconds.
"""

import gc
import importlib
import os
import pkgutil
import signal
import socket
import sys
from contextlib import suppress

from passlens.engine.passes import registered_passes
from passlens.io.reading import collector_paused
from passlens.targets import load_target, target_names
from passlens_server import jobs
from passlens_server.workers.child import serve
from passlens_server.workers.forking import die_with_parent


def main() -> None:
    """Run the fork server, or without `--fork` a single worker."""
    if "--fork" in sys.argv:
        die_with_parent()
        _warm_up()
        _fork_on_request()
    else:
        _warm_up()
    serve()


def _warm_up() -> None:
    with collector_paused():
        importlib.import_module("passlens.io.readers")
        for module in pkgutil.iter_modules(jobs.__path__, f"{jobs.__name__}."):
            importlib.import_module(module.name)
        for name in target_names():
            _ = load_target(name).for_ge
        registered_passes()
    gc.freeze()


def _fork_on_request() -> None:
    """Fork for each socket received. Returns only in a child, whose stdio is that socket."""
    signal.signal(signal.SIGCHLD, signal.SIG_IGN)
    requests = socket.socket(fileno=os.dup(0))
    with suppress(ConnectionError):
        while received := socket.recv_fds(requests, 1, 1)[1]:
            if os.fork() == 0:
                die_with_parent()
                signal.signal(signal.SIGCHLD, signal.SIG_DFL)
                requests.close()
                os.dup2(received[0], 0)
                os.dup2(received[0], 1)
                os.close(received[0])
                return
            os.close(received[0])
    os._exit(0)
