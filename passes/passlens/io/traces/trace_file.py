"""A trace as one file: a line with the format's version, and then what that version says."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from os import PathLike
from pathlib import Path
from typing import BinaryIO

from passlens.engine.trace import Trace
from passlens.errors import ReadError, reading_file
from passlens.io.files import writing_file
from passlens.io.reading import collector_paused
from passlens.io.traces.recording import Recording
from passlens.io.traces.trace_reader import TraceReader
from passlens.io.traces.version_1 import LineReader
from passlens.io.traces.version_2 import ArchiveReader, write_archive
from passlens.io.traces.weightless import NO_LARGE_WEIGHTS

VERSION = 2
SUFFIX = ".passlens"

_MAGIC = b"PASSLENS-TRACE"
_FIRST_LINE = re.compile(_MAGIC + rb" ([0-9]{1,9})\n")


def save_trace(trace: Trace, path: str | PathLike[str]) -> None:
    """Write a trace as one file, without its large weights."""
    with collector_paused(), writing_file(Path(path)) as file:
        write_trace(Recording.of(trace, trace.first.name), file)


def load_trace(path: str | PathLike[str]) -> Trace:
    """Read a trace file. Its passes and its target need not be installed."""
    path = Path(path)
    with collector_paused(), reading_trace(path, path.name) as reader:
        return reader.trace()


def is_trace_file(path: Path) -> bool:
    try:
        with path.open("rb") as file:
            return file.read(len(_MAGIC)) == _MAGIC
    except OSError:
        return False


def write_trace(recording: Recording, file: BinaryIO) -> None:
    write_archive(recording.shared(NO_LARGE_WEIGHTS), b"%b %d\n" % (_MAGIC, VERSION), file)


@contextmanager
def reading_trace(path: Path, name: str) -> Iterator[TraceReader]:
    """Open a trace file for reading. Errors call the file `name`."""
    with reading_file(name):
        file = path.open("rb")
    # An `OSError` in the caller's block, such as a full disk, says nothing about this file.
    with file, reading_file(name, os_errors=False):
        yield LineReader(file) if _version_in(file.readline(64)) == 1 else ArchiveReader(file)


def _version_in(line: bytes) -> int:
    if not line.startswith(_MAGIC):
        raise ReadError("this is not a PassLens trace file")
    if not (match := _FIRST_LINE.fullmatch(line)) or not int(match[1]):
        raise ReadError("the trace file is damaged in its first line; was it copied as text?")
    if int(match[1]) > VERSION:
        raise ReadError(
            f"this trace file has version {int(match[1])}, from a newer PassLens; "
            f"this one reads up to version {VERSION}"
        )
    return int(match[1])
