"""Turning a trace into pieces, step by step, so that it can be read while it grows."""

from passlens.engine.events import EventTable
from passlens.engine.records import Snapshot, StepRecord, encode
from passlens.engine.step import Step
from passlens.engine.trace import Trace
from passlens.io.traces import pieces
from passlens.io.traces.indexes import LinkTable, encode_events, encode_names
from passlens.io.traces.pieces import Piece, SeriesWriter, Write

_LOOK_EVERY = 64


class Recorder:
    """Writes the series, the indexes, and the last graph. The first graph is the caller's."""

    def __init__(self, trace: Trace, write: Write) -> None:
        self._trace = trace
        self._write = write
        self._nodes = {node.id: node for node in trace.first}
        self._steps = SeriesWriter("steps", write)
        self._declines = SeriesWriter("declines", write)
        self._transdata = SeriesWriter("transdata", write)
        self._casts = SeriesWriter("casts", write)
        self._events, self._links = EventTable(), LinkTable()
        self._indexed = self._checkpoint = self._entries = 0
        self._pass_name: str | None = None
        self._transdata.append(trace.first.transdata_count)
        self._casts.append(trace.first.cast_count)
        write(Piece("index", 0, 0), encode_names(self._nodes.values()))
        write(Piece("links", 0, 0), LinkTable(self._nodes.values()).encoded())

    def __len__(self) -> int:
        return len(self._steps)

    def add(self, step: Step) -> None:
        begins_entry = self._begins_entry(step)
        if (begins_entry or step.index % _LOOK_EVERY == 0) and self._wants_checkpoint(begins_entry):
            self._write_checkpoint()
        record = StepRecord.of(step)
        self._steps.append(record)
        self._transdata.append(step.transdata)
        self._casts.append(step.casts)
        self._events.add(record, begins_entry or step.pass_name != self._pass_name)
        self._links.add(record)
        self._pass_name = step.pass_name
        for edit in step.edits:
            if edit.after is None:
                del self._nodes[edit.node.id]
            else:
                self._nodes[edit.after.id] = edit.after
        if step.index % pieces.SEGMENT_STEPS == 0:
            self._write_indexes()

    def flush(self) -> None:
        """Make every step and decline so far readable."""
        for decline in self._trace.declines[len(self._declines) :]:
            self._declines.append(decline)
        for series in (self._steps, self._declines, self._transdata, self._casts):
            series.flush()

    def finish(self) -> None:
        self._write_checkpoint()
        self._write_indexes()
        self.flush()

    def _wants_checkpoint(self, between_passes: bool) -> bool:
        """Whether to keep the graph as it is now. A file has none between its ends."""
        return False

    def _write_checkpoint(self) -> None:
        if self._checkpoint < len(self):
            self._checkpoint, first = len(self), self._trace.first
            nodes = [self._nodes[node_id] for node_id in sorted(self._nodes)]
            snapshot = Snapshot(first.name, first.dialect, nodes, first.attrs)
            self._write(pieces.checkpoint(self._checkpoint), encode(snapshot))

    def _write_indexes(self) -> None:
        if self._indexed < len(self):
            self._write(Piece("index", self._indexed, len(self)), encode_events(self._events))
            self._write(Piece("links", self._indexed, len(self)), self._links.encoded())
            self._events, self._links, self._indexed = EventTable(), LinkTable(), len(self)

    def _begins_entry(self, step: Step) -> bool:
        passes, before = self._trace.summary.passes, self._entries
        while self._entries < len(passes) and passes[self._entries].first_step <= step.index:
            self._entries += 1
        return self._entries > before
