"""Reading a trace file of version 1: gzipped JSON, one value a line.

The values are a header, the nodes of step 0, the steps, and the declines.
"""

import gzip
from collections.abc import Iterator
from io import BufferedReader
from typing import BinaryIO, TypeVar

from msgspec.structs import replace

from passlens import limits
from passlens.engine.records import Snapshot, StepRecord, decode
from passlens.engine.step import Decline
from passlens.errors import ReadError
from passlens.io.traces.recording import TraceHeader
from passlens.io.traces.trace_checks import check_summary
from passlens.io.traces.trace_reader import TraceReader, damage_at
from passlens.ir import Node

T = TypeVar("T")

_LONGEST_LINE = 1 << 29


class _Header(TraceHeader):
    graph: Snapshot
    """Without its nodes."""
    nodes: int


class LineReader(TraceReader):
    """It reads the file once, from start to end."""

    header: _Header

    def __init__(self, file: BinaryIO) -> None:
        super().__init__()
        self._content = BufferedReader(gzip.GzipFile(fileobj=file), 1 << 20)
        with damage_at("its header"):
            self.header = self._next(_Header)
            check_summary(self.header.summary)
        limits.NODES.check(self.header.nodes // 4)  # the count includes synthetic nodes

    def _first_graph(self) -> Snapshot:
        nodes = [self._next(Node) for _ in range(self.header.nodes)]
        return replace(self.header.graph, nodes=nodes)

    def _records(self) -> Iterator[StepRecord]:
        while True:
            yield self._next(StepRecord)

    def _declines(self) -> Iterator[Decline]:
        yield from (self._next(Decline) for _ in range(self.header.declines))
        # Only this read compares the checksum.
        if self._content.read(1):
            raise ReadError("there is more than its header announces")

    def _next(self, kind: type[T]) -> T:
        line = self._content.readline(_LONGEST_LINE)
        self._count_unpacked(len(line))
        if len(line) == _LONGEST_LINE:
            raise ReadError(f"a record is longer than {_LONGEST_LINE:,} bytes")
        if not line.endswith(b"\n"):
            raise EOFError
        return decode(line, kind)
