"""A padding file that keeps room on a full disk, since even deleting must first be recorded."""

import os
import secrets
import shutil
import threading
from collections.abc import Callable
from contextlib import suppress
from http import HTTPStatus
from pathlib import Path
from typing import TypeVar

from passlens_server.problems import ServiceError

T = TypeVar("T")

_SIZE = 1 << 20
_SLICE = 1 << 16
FOR_DELETING = _SIZE // 2
"""The part that nothing but a deletion may use."""


class Ballast:
    def __init__(self, root: Path) -> None:
        self._path = root / "ballast"
        self._lock = threading.RLock()

    def lay(self) -> bool:
        """Grow the file to its full size, as far as there is room. Returns whether it is whole."""
        with self._lock, suppress(OSError):
            if (lacking := _SIZE - self._size()) > 0:
                with self._path.open("ab", buffering=0) as file:
                    file.write(secrets.token_bytes(lacking))
        return self._size() >= _SIZE

    def give_up(self, *, keep: int = 0) -> bool:
        """Free one slice, unless that would leave less than `keep`. Returns whether it did."""
        if (size := self._size()) <= keep:
            return False
        os.truncate(self._path, max(keep, size - _SLICE))
        return True

    def make_room_to_start(self) -> None:
        """SQLite cannot even be opened without room for its shared memory."""
        while shutil.disk_usage(self._path.parent).free < 2 * _SLICE and self.give_up():
            pass

    def spend_on(self, write: Callable[[], T], on_full: Callable[[], None], *, keep: int) -> T:
        """Make a write to the database. While the disk is full, free a slice and try again."""
        with suppress(_Full):
            return _attempt(write)
        with self._lock:
            while self.give_up(keep=keep):
                on_full()
                with suppress(_Full):
                    return _attempt(write)
            return write()

    def _size(self) -> int:
        try:
            return self._path.stat().st_size
        except FileNotFoundError:
            return 0


class _Full(Exception):
    pass


def _attempt(write: Callable[[], T]) -> T:
    try:
        return write()
    except ServiceError as error:
        if error.problem.status == HTTPStatus.INSUFFICIENT_STORAGE:
            raise _Full from error
        raise
