"""Turning a trace into pieces, a part at a time, so that it can be read while it grows."""

from collections.abc import Iterator, Sequence
from operator import attrgetter
from typing import NamedTuple

from passlens.engine.events import table_of
from passlens.engine.records import Snapshot, StepRecord, encode
from passlens.engine.step import Step
from passlens.engine.trace import Trace
from passlens.io.traces import pieces
from passlens.io.traces.indexes import LinkTable, encode_events, encode_names
from passlens.io.traces.pieces import Piece, checkpoint, chunks, encode_lines
from passlens.ir import Graph, Node

Encoded = Iterator[tuple[Piece, bytes]]


class Backlog(NamedTuple):
    """What a trace has gained since the last backlog. It may be encoded while the run goes on."""

    trace: Trace
    all_steps: Sequence[Step]
    steps: range
    """The positions of the new steps in `all_steps`."""
    declines: range
    rules: range
    checkpoints: dict[int, dict[int, Node]]
    """For some steps, the nodes after it, by id."""
    is_first: bool
    is_last: bool

    def encoded(self) -> Encoded:
        """Yield the pieces. A series' last chunk comes again, longer, until it is full."""
        first = self.trace.first
        if self.is_first:
            yield Piece("index", 0, 0), encode_names(first)
            yield Piece("links", 0, 0), LinkTable(first).encoded()
        for step, nodes in self.checkpoints.items():
            yield checkpoint(step), _snapshot(first, nodes)
        for segment in pieces.segments("index", self.steps.stop)[1:]:
            if segment.start + pieces.SEGMENT_STEPS > self.steps.start:
                yield from self._segment(segment.start, segment.stop)
        if self.steps or self.is_first:
            yield from self._counts("transdata", first.transdata_count)
            yield from self._counts("casts", first.cast_count)
        if self.declines:
            for piece in chunks("declines", self.declines.stop, self.declines.start):
                yield piece, encode_lines(self.trace.declines[piece.start : piece.stop])

    def _segment(self, start: int, stop: int) -> Encoded:
        """Yield a segment's new steps, and its indexes once it has all its steps."""
        is_whole = self.is_last or stop - start == pieces.SEGMENT_STEPS
        new = list(chunks("steps", stop, max(start, self.steps.start))) if self.steps else []
        offset = min([start if is_whole else stop, *(piece.start for piece in new)])
        records = list(map(StepRecord.of, self.all_steps[offset:stop]))
        for piece in new:
            if piece.stop == self.steps.stop or piece.stop % pieces.CHUNK_LINES["steps"] == 0:
                yield piece, encode_lines(records[piece.start - offset : piece.stop - offset])
        if is_whole:
            records, links = records[start - offset :], LinkTable()
            pass_before = self.all_steps[start - 1].pass_name if start else None
            events = table_of(records, self.trace.summary, pass_before)
            yield Piece("index", start, stop), encode_events(events)
            for record in records:
                links.add(record)
            yield Piece("links", start, stop), links.encoded()

    def _counts(self, kind: pieces.SeriesKind, at_first: int) -> Encoded:
        for piece in chunks(kind, self.steps.stop + 1, self.steps.start):
            steps = self.all_steps[max(0, piece.start - 1) : piece.stop - 1]
            counts = list(map(attrgetter(kind), steps))
            yield piece, encode_lines(counts if piece.start else [at_first, *counts])


class Recorder:
    """Follows a run at little cost, and leaves the encoding to whoever takes its backlog.

    The first graph is the caller's to keep.
    """

    def __init__(self, trace: Trace) -> None:
        self._trace = trace
        self._nodes = {node.id: node for node in trace.first}
        self._steps: list[Step] = []
        self._checkpoints: dict[int, dict[int, Node]] = {}
        self._checkpoint = self._entries = 0
        self._taken: Backlog | None = None

    def __len__(self) -> int:
        return len(self._steps)

    def add(self, step: Step) -> None:
        if self._wants_checkpoint(self._begins_entry(step)):
            self._checkpoint = len(self)
            self._checkpoints[len(self)] = self._nodes.copy()
        self._steps.append(step)
        for edit in step.edits:
            if edit.after is None:
                del self._nodes[edit.node.id]
            else:
                self._nodes[edit.after.id] = edit.after

    def take_backlog(self, *, is_last: bool = False) -> Backlog:
        trace, before = self._trace, self._taken
        steps = range(before.steps.stop if before else 0, len(self))
        declines = range(before.declines.stop if before else 0, len(trace.declines))
        rules = range(before.rules.stop if before else 0, len(trace.rules))
        checkpoints, self._checkpoints = self._checkpoints, {}
        self._taken = Backlog(
            trace, self._steps, steps, declines, rules, checkpoints, not before, is_last
        )
        return self._taken

    def last_graph(self) -> Encoded:
        if self._steps:
            yield checkpoint(len(self)), _snapshot(self._trace.first, self._nodes)

    def _wants_checkpoint(self, between_passes: bool) -> bool:
        """Whether to keep the graph as it is now. A file has none between its ends."""
        return False

    def _begins_entry(self, step: Step) -> bool:
        passes, before = self._trace.summary.passes, self._entries
        while self._entries < len(passes) and passes[self._entries].first_step <= step.index:
            self._entries += 1
        return self._entries > before


def _snapshot(first: Graph, by_id: dict[int, Node]) -> bytes:
    nodes = [by_id[node_id] for node_id in sorted(by_id)]
    return encode(Snapshot(first.name, first.dialect, nodes, first.attrs))
