"""Writing a file so that a reader, a crash or a full disk never leaves half of it."""

import os
import secrets
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO

from passlens.errors import UsageError

_STREAM_FOLDERS = (Path("/dev"), Path("/dev/fd"))


@contextmanager
def atomic_write(path: Path) -> Iterator[BinaryIO]:
    """Write a draft, which replaces `path` once it is on the disk. Raises `OSError`.

    A symbolic link is followed. A device or a pipe cannot be replaced, so it is written directly.
    """
    if _is_stream(path):
        with path.open("wb") as file:
            yield file
        return
    path = Path(os.path.realpath(path))
    draft = path.with_name(f".{secrets.token_hex(8)}.part")
    try:
        with draft.open("xb") as file:
            if path.exists():
                shutil.copymode(path, draft)
            yield file
            file.flush()
            os.fsync(file.fileno())
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)


@contextmanager
def writing_file(path: Path) -> Iterator[BinaryIO]:
    """`atomic_write` for a path that the user chose. Raises `UsageError`."""
    try:
        if path.exists() and not os.access(path, os.W_OK):
            raise UsageError(f"cannot write {path}: it is read-only")
        with atomic_write(path) as file:
            yield file
    except OSError as error:
        raise UsageError(f"cannot write {path}: {error.strerror}") from None


def write_file(path: Path, content: bytes) -> None:
    with writing_file(path) as file:
        file.write(content)


def _is_stream(path: Path) -> bool:
    """`/dev/stdout` leads to a regular file when the shell redirects it, and is still a stream."""
    named = path.parent / path.readlink() if path.is_symlink() else path
    is_in_dev = path.parent in _STREAM_FOLDERS or named.parent in _STREAM_FOLDERS
    return is_in_dev or (path.exists() and not path.is_file())
