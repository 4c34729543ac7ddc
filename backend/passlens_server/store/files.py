"""The store's files: compressed, shared between owners, and put on the disk."""

import gzip
import os
import shutil
from pathlib import Path

from passlens.io.files import atomic_write


def write_compressed(path: Path, content: bytes) -> None:
    write_whole(path, gzip.compress(content, compresslevel=1, mtime=0))


def read_compressed(path: Path) -> bytes:
    return gzip.decompress(path.read_bytes())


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
