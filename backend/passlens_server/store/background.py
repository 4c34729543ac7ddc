"""Compressing and writing files on another core, while a run goes on."""

import os
from concurrent.futures import Future, ThreadPoolExecutor
from pathlib import Path

from passlens.io.traces.pieces import packed
from passlens_server.store.files import write_compressed

_THREADS = 4
"""After each system call a thread waits some milliseconds for the run to let it continue."""
_MOST_PENDING = 32


class BackgroundWriter:
    """An error is raised by a later call. Its threads end when it is dropped."""

    def __init__(self) -> None:
        self._threads = ThreadPoolExecutor(_THREADS)
        self._pending: dict[Path, Future[None]] = {}
        self._known: set[Path] = set()

    def write(self, path: Path, content: bytes, *, is_unread: bool) -> None:
        """Write or replace a file. `is_unread` says that a new one may be seen half-written."""
        if path in self._pending:
            self._finish(path)
        elif len(self._pending) == _MOST_PENDING:
            self._finish(next(iter(self._pending)))
        write = _write_in_place if is_unread and path not in self._known else write_compressed
        self._pending[path] = self._threads.submit(write, path, content)
        self._known.add(path)

    def wait(self) -> None:
        """Return once everything is on the disk."""
        for path in list(self._pending):
            self._finish(path)

    def _finish(self, path: Path) -> None:
        self._pending[path].result()  # a failure stays, so that every later `wait` raises it too
        del self._pending[path]


def _write_in_place(path: Path, content: bytes) -> None:
    """This takes a fifth of the system calls of an atomic write."""
    with path.open("wb") as file:
        file.write(packed(content))
        file.flush()
        os.fsync(file.fileno())
