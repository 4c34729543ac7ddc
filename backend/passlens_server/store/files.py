"""The store's files: compressed, shared between owners, and put on the disk."""

import gzip
import os
import shutil
from contextlib import suppress
from pathlib import Path
from typing import TypeVar

import msgspec
from isal import igzip
from isal.igzip_lib import IsalError

from passlens.engine.records import decode
from passlens.io.files import atomic_write
from passlens.io.traces.pieces import packed
from passlens_server.problems import ServiceError, refusal

T = TypeVar("T")


def write_compressed(path: Path, content: bytes) -> None:
    write_whole(path, packed(content))


def read_compressed(path: Path) -> bytes:
    return decompressed(path.read_bytes(), path)


def decompressed(content: bytes, path: Path) -> bytes:
    """Unpack the content of a stored file, which is never empty unless it is damaged."""
    with suppress(EOFError, gzip.BadGzipFile, IsalError):  # type: ignore[arg-type]
        if content:
            return bytes(igzip.decompress(content))  # type: ignore[no-untyped-call]
    raise damaged(path)


def read_record(path: Path, kind: type[T]) -> T:
    try:
        return decode(path.read_bytes(), kind)
    except (msgspec.DecodeError, UnicodeDecodeError):
        raise damaged(path) from None


def damaged(path: Path) -> ServiceError:
    text = f"this item is damaged: its file {path.name} in the data folder is not whole"
    return refusal(410, f"{text}; restore it from a backup, or delete the item and make it again")


def write_whole(path: Path, content: bytes) -> None:
    with atomic_write(path) as file:
        file.write(content)


def share(source: Path, destination: Path) -> None:
    """Give a stored file a second name, so that either owner can be deleted first."""
    try:
        os.link(source, destination)
    except OSError:
        shutil.copyfile(source, destination)


def sync(path: Path) -> None:
    """Put a file, or a folder's list of names, on the disk."""
    if os.name == "posix":
        descriptor = os.open(path, os.O_RDONLY)
        try:
            os.fsync(descriptor)
        finally:
            os.close(descriptor)
