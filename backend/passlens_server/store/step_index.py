"""An inverted index from events to steps. Parts not yet on disk are built on demand."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path

from msgspec import Raw, Struct

from passlens.analysis.breakpoints import Breakpoint
from passlens.analysis.events import Kind, index_of, warnings_of
from passlens.analysis.history import Naming, namings_in
from passlens.engine.records import StepRecord, decode, encode
from passlens.engine.step import Step
from passlens.engine.trace import Summary
from passlens_server.models import ACTIVE
from passlens_server.problems import ServiceError
from passlens_server.store.files import read_compressed, write_compressed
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

    def _segment(self, after: int, last: int) -> _Segment:
        path = _path(self._folder, after, last)
        with suppress(OSError, ServiceError):
            return decode(read_compressed(path), _Segment)
        if last:
            records = list(self._folder.records(max(0, after - 1), last))
            pass_before = records.pop(0).pass_name if after else None
            segment = _segment_of(records, self._summary, pass_before)
        else:
            first = decode(read_compressed(self._folder.checkpoint_path(0)), _Names)
            segment = _Segment({}, Raw(encode([(0, node.id, node.name) for node in first.nodes])))
        if last % SEGMENT_STEPS == 0 or self._summary.status not in ACTIVE:
            _keep(path, segment)
        return segment


class IndexWriter:
    """Indexes each whole segment while its steps are in memory, to avoid decoding them again."""

    def __init__(self, folder: TraceFolder, summary: Summary) -> None:
        self._folder = folder
        self._summary = summary
        self._steps: list[Step] = []
        self._pass_before: str | None = None

    def add(self, step: Step) -> None:
        self._steps.append(step)
        if step.index % SEGMENT_STEPS == 0:
            segment = _segment_of(self._steps, self._summary, self._pass_before)
            _keep(_path(self._folder, step.index - SEGMENT_STEPS, step.index), segment)
            self._steps, self._pass_before = [], step.pass_name


def _segment_of(
    steps: Sequence[Step | StepRecord], summary: Summary, pass_before: str | None
) -> _Segment:
    events = index_of(steps, (entry.first_step for entry in summary.passes), pass_before)
    namings = [naming for step in steps for naming in namings_in(step)]
    return _Segment({k: Raw(encode(part)) for k, part in events.items()}, Raw(encode(namings)))


def _path(folder: TraceFolder, after: int, last: int) -> Path:
    return folder.path / f"index-{after}-{last}.json.gz"


def _keep(path: Path, segment: _Segment) -> None:
    """Two workers may do this at once, and a full disk only makes the next question slower."""
    with suppress(OSError):
        write_compressed(path, encode(segment))
