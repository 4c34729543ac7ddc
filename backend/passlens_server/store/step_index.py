"""What happens where in a stored trace. It is worked out when first asked for, and then kept."""

import gzip
import os
from collections.abc import Iterator
from contextlib import suppress
from itertools import groupby
from pathlib import Path

from msgspec import Raw, Struct

from passlens.analysis.events import Kind, index_of, warnings_of
from passlens.analysis.history import Naming, namings_in
from passlens.engine.records import StepRecord, decode, encode
from passlens.engine.trace import Summary
from passlens_server.models import ACTIVE
from passlens_server.store.files import read_compressed
from passlens_server.store.trace_folder import TraceFolder

SEGMENT_STEPS = 8192


class _Segment(Struct):
    """The parts stay encoded, since a question needs only one or two of them."""

    events: dict[Kind, Raw]
    namings: Raw


class _Named(Struct, gc=False):
    id: int
    name: str


class _Names(Struct):
    nodes: list[_Named]


class StepIndex:
    def __init__(self, path: Path, summary: Summary) -> None:
        self._folder = TraceFolder(path)
        self._summary = summary
        ends = [*range(0, summary.steps, SEGMENT_STEPS), summary.steps]
        self._segments = [self._segment(*span) for span in zip([0, *ends], ends, strict=False)]

    def parts(self, kind: Kind) -> Iterator[dict[str, list[int]]]:
        """By value, the steps at which it happens: one table for each stretch of steps."""
        if kind == "warning":
            yield warnings_of(self._summary)
        for segment in self._segments:
            if part := segment.events.get(kind):
                yield decode(bytes(part), dict[str, list[int]])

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
        """Each chunk that holds one of these sorted steps is read once."""
        series = self._folder.steps
        for _, group in groupby(steps, lambda step: (step - 1) // series.chunk_length):
            wanted = list(group)
            lines = list(series.lines(wanted[0] - 1, wanted[-1]))
            yield from (decode(lines[step - wanted[0]], StepRecord) for step in wanted)

    def _segment(self, after: int, last: int) -> _Segment:
        path = self._folder.path / f"index-{after}-{last}.json.gz"
        with suppress(OSError, EOFError):
            return decode(read_compressed(path), _Segment)
        segment = self._indexed(after, last) if last else self._of_first_graph()
        if last % SEGMENT_STEPS == 0 or self._summary.status not in ACTIVE:
            _keep(path, encode(segment))
        return segment

    def _of_first_graph(self) -> _Segment:
        path = self._folder.checkpoint_path(0)
        nodes = decode(read_compressed(path), _Names).nodes
        return _Segment({}, Raw(encode([(0, node.id, node.name) for node in nodes])))

    def _indexed(self, after: int, last: int) -> _Segment:
        records = list(self._folder.records(max(0, after - 1), last))
        pass_before = records.pop(0).pass_name if after else None
        events = index_of(records, (each.first_step for each in self._summary.passes), pass_before)
        namings = [naming for record in records for naming in namings_in(record)]
        return _Segment({k: Raw(encode(part)) for k, part in events.items()}, Raw(encode(namings)))


def _keep(path: Path, content: bytes) -> None:
    """Two workers may do this at once, and a full disk only makes the next question slower."""
    draft = path.with_name(f".{path.name}.{os.getpid()}")
    with suppress(OSError):
        try:
            draft.write_bytes(gzip.compress(content, compresslevel=1, mtime=0))
            draft.replace(path)
        finally:
            draft.unlink(missing_ok=True)
