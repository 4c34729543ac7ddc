"""Writing files so that a reader, or a crash, never meets half of one."""

import gzip
import os
import shutil
from pathlib import Path


def write_compressed(path: Path, content: bytes) -> None:
    write_whole(path, gzip.compress(content, compresslevel=1, mtime=0))


def read_compressed(path: Path) -> bytes:
    return gzip.decompress(path.read_bytes())


def write_whole(path: Path, content: bytes) -> None:
    draft = path.with_name(f".{path.name}")
    try:
        with draft.open("wb") as file:
            file.write(content)
            file.flush()
            os.fsync(file.fileno())
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)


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
