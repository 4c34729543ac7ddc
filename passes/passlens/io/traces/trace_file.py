"""A trace as one file: a line with the format's version, then gzipped JSON, one value a line.

The values are a `TraceHeader`, the nodes of step 0, the steps, and the declines.
"""

import gzip
import re
import zlib
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from io import BufferedReader
from itertools import chain, islice
from os import PathLike
from pathlib import Path
from typing import BinaryIO, NamedTuple, TypeVar

from msgspec import Raw, Struct
from msgspec.structs import replace

from passlens import limits
from passlens.engine.records import Snapshot, StepRecord, decode, encode
from passlens.engine.step import Decline, RuleSource, Step
from passlens.engine.trace import Summary, Trace
from passlens.errors import ReadError, reading_file
from passlens.io.files import writing_file
from passlens.io.reading import collector_paused
from passlens.io.traces.shared_summary import summary_without_values
from passlens.io.traces.trace_checks import check_first_graph, check_summary, replay_checked
from passlens.io.traces.weightless import NO_LARGE_WEIGHTS, Weightless
from passlens.ir import Graph, Node

T = TypeVar("T")

VERSION = 1
SUFFIX = ".passlens"

_MAGIC = b"PASSLENS-TRACE"
_FIRST_LINE = re.compile(_MAGIC + rb" ([0-9]{1,9})\n")
_LONGEST_LINE = 1 << 29
_LINES_AT_ONCE = 512


class TraceHeader(Struct):
    name: str
    summary: Summary
    rules: dict[str, RuleSource]
    graph: Raw
    """A `Snapshot` without its nodes."""
    nodes: int
    declines: int
    lineage: str | None = None


class Recording(NamedTuple):
    """A trace in its encoded form, whether from memory or from a store. It can be read once."""

    header: TraceHeader
    nodes: Iterable[bytes]
    steps: Iterable[bytes]
    declines: Iterable[bytes]

    @classmethod
    def of(cls, trace: Trace, name: str, lineage: str | None = None) -> "Recording":
        first = trace.first
        graph = Raw(encode(Snapshot(first.name, first.dialect, [], first.attrs)))
        counts = len(first), len(trace.declines)
        header = TraceHeader(name, trace.summary, trace.rules, graph, *counts, lineage)
        steps = (encode(StepRecord.of(step)) for step in trace.steps)
        return cls(header, map(encode, first), steps, map(encode, trace.declines))

    def shared(self, weightless: Weightless) -> "Recording":
        """The trace for others: without weights or input data, and no longer marked as running."""
        graph, summary = Raw(weightless.node(bytes(self.header.graph))), self.header.summary
        if summary.status in ("queued", "running"):
            summary = replace(summary, status="interrupted")
        if numerics := summary.settings.numerics:
            numerics = replace(numerics, inputs={})
            summary = replace(summary, settings=replace(summary.settings, numerics=numerics))
        if weightless.drops_all:
            summary = summary_without_values(summary)
        header = replace(self.header, graph=graph, summary=summary)
        nodes, steps = map(weightless.node, self.nodes), map(weightless.step, self.steps)
        return Recording(header, nodes, steps, map(weightless.reason, self.declines))


def save_trace(trace: Trace, path: str | PathLike[str]) -> None:
    """Write a trace as one file, without its large weights."""
    with writing_file(Path(path)) as file:
        write_trace(Recording.of(trace, trace.first.name), file)


def load_trace(path: str | PathLike[str]) -> Trace:
    """Read a trace file. Its passes and its target need not be installed."""
    path = Path(path)
    with collector_paused(), reading_trace(path, path.name) as reader:
        reader.trace.steps += reader.steps()
        return reader.trace


def is_trace_file(path: Path) -> bool:
    try:
        with path.open("rb") as file:
            return file.read(len(_MAGIC)) == _MAGIC
    except OSError:
        return False


def write_trace(recording: Recording, file: BinaryIO) -> None:
    header, *parts = recording.shared(NO_LARGE_WEIGHTS)
    file.write(b"%b %d\n" % (_MAGIC, VERSION))
    with gzip.GzipFile("", "wb", compresslevel=3, fileobj=file, mtime=0) as packed:
        for lines in batches(chain([encode(header)], *parts), _LINES_AT_ONCE):
            packed.write(b"\n".join(lines) + b"\n")


def batches(items: Iterable[T], length: int) -> Iterator[list[T]]:
    items = iter(items)
    while batch := list(islice(items, length)):
        yield batch


@contextmanager
def reading_trace(path: Path, name: str) -> Iterator["TraceReader"]:
    """Open a trace file for reading. Errors call the file `name`."""
    with reading_file(name):
        file = path.open("rb")
    # An `OSError` in the caller's block, such as a full disk, says nothing about this file.
    with file, reading_file(name, os_errors=False):
        _check_version(file.readline(64))
        yield TraceReader(BufferedReader(gzip.GzipFile(fileobj=file), 1 << 20))


class TraceReader:
    """`trace` has no steps, and has its declines once `steps` has been read to the end."""

    def __init__(self, content: BinaryIO) -> None:
        self._content = content
        self._bytes_left = limits.UNPACKED_BYTES.value
        with _damage_at("its header"):
            self.header = header = self._next(TraceHeader)
            outline = decode(bytes(header.graph), Snapshot)
            check_summary(header.summary)
        limits.NODES.check(header.nodes // 4)  # the count includes synthetic nodes
        with _damage_at("its first graph"):
            nodes = [self._next(Node) for _ in range(header.nodes)]
            first = Graph(nodes, name=outline.name, dialect=outline.dialect, attrs=outline.attrs)
            check_first_graph(first, len(nodes))
        limits.NODES.check(first.node_count)
        self.trace = Trace(first, header.summary)
        self.trace.rules = header.rules

    def steps(self) -> Iterator[Step]:
        graph = self.trace.first.copy()
        for index in range(1, self.header.summary.steps + 1):
            with _damage_at(f"step {index}"):
                step = replay_checked(self._next(StepRecord), index, graph)
            yield step
        with _damage_at("its end"):
            self.trace.declines += (self._next(Decline) for _ in range(self.header.declines))
            # Only this read compares the checksum.
            if self._content.read(1):
                raise ReadError("there is more than its header announces")

    def _next(self, kind: type[T]) -> T:
        line = self._content.readline(_LONGEST_LINE)
        self._bytes_left -= len(line)
        if self._bytes_left < 0:
            limits.UNPACKED_BYTES.check(limits.UNPACKED_BYTES.value + 1)
        if len(line) == _LONGEST_LINE:
            raise ReadError(f"a record is longer than {_LONGEST_LINE:,} bytes")
        if not line.endswith(b"\n"):
            raise EOFError
        return decode(line, kind)


def _check_version(line: bytes) -> None:
    if not line.startswith(_MAGIC):
        raise ReadError("this is not a PassLens trace file")
    if not (match := _FIRST_LINE.fullmatch(line)) or not int(match[1]):
        raise ReadError("the trace file is damaged in its first line; was it copied as text?")
    if int(match[1]) > VERSION:
        raise ReadError(
            f"this trace file has version {int(match[1])}, from a newer PassLens; "
            f"this one reads up to version {VERSION}"
        )


@contextmanager
def _damage_at(place: str) -> Iterator[None]:
    try:
        yield
    except EOFError:
        raise ReadError(f"the trace file is cut short at {place}") from None
    except ReadError as error:
        if type(error) is ReadError:
            error.message = f"the trace file is damaged at {place}: {error.message}"
        raise
    except (OSError, zlib.error, ValueError, TypeError, OverflowError) as error:
        raise ReadError(f"the trace file is damaged at {place}: {error}") from None
