"""An inverted index from events to steps. Parts not yet on disk are built on demand."""

from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from msgspec import Raw

from passlens.analysis.breakpoints import Breakpoint
from passlens.engine.events import Naming, table_of, warnings_of
from passlens.engine.records import Snapshot, StepRecord, decode, encode
from passlens.engine.trace import Summary
from passlens.io.traces import pieces
from passlens.io.traces.indexes import EventSegment, encode_events, encode_names
from passlens.io.traces.pieces import Piece
from passlens_server.models import ACTIVE
from passlens_server.problems import ServiceError
from passlens_server.store.trace_folder import TraceFolder


class StepIndex:
    def __init__(self, path: Path, summary: Summary) -> None:
        self._folder = folder = TraceFolder(path)
        self._summary = summary
        self._segments = [
            decode(read_events(folder, summary, piece), EventSegment)
            for piece in pieces.segments("index", summary.steps)
        ]

    def hits(self, wanted: Breakpoint) -> list[int]:
        if wanted.kind == "warning":
            return wanted.steps_in(warnings_of(self._summary))
        if wanted.kind == "node" and len(wanted.pieces) == 1:
            return self.steps_touching(set(wanted.pieces))
        parts = (bytes(segment.events.get(wanted.kind, b"{}")) for segment in self._segments)
        return [
            hit for part in parts for hit in wanted.steps_in(decode(part, dict[str, list[int]]))
        ]

    def steps_touching(self, names: set[str]) -> list[int]:
        encoded = [encode(name) for name in names]
        parts = (bytes(segment.events.get("node", b"")) for segment in self._segments)
        tables = (decode(p, dict[str, Raw]) for p in parts if any(name in p for name in encoded))
        lists = (table[name] for table in tables for name in names if name in table)
        return sorted({step for steps in lists for step in decode(bytes(steps), list[int])})

    def namings(self) -> list[Naming]:
        parts = (decode(bytes(segment.namings), list[Naming]) for segment in self._segments)
        return [naming for part in parts for naming in part]

    def records(self, steps: list[int]) -> Iterator[StepRecord]:
        lines = self._folder.steps.lines_at(step - 1 for step in steps)
        return (decode(line, StepRecord) for line in lines)


def read_events(folder: TraceFolder, summary: Summary, piece: Piece) -> bytes:
    """Read an encoded `EventSegment`, or build it."""
    with suppress(OSError, ServiceError):
        return folder.read(piece)
    if piece.stop:
        records = folder.records(max(0, piece.start - 1), piece.stop)
        pass_before = next(records).pass_name if piece.start else None
        content = encode_events(table_of(records, summary, pass_before))
    else:
        content = encode_names(decode(folder.snapshot_at(0), Snapshot).nodes)
    if piece.stop % pieces.SEGMENT_STEPS == 0 or summary.status not in ACTIVE:
        folder.keep(piece, content)
    return content
