"""Writing a trace to its folder, step by step, so that it can be read while it grows."""

from passlens.engine.records import Snapshot, StepRecord, encode
from passlens.engine.step import Step
from passlens.engine.trace import Trace
from passlens_server.store.files import sync, write_compressed, write_whole
from passlens_server.store.link_index import LinkWriter
from passlens_server.store.series import SeriesWriter
from passlens_server.store.step_index import IndexWriter
from passlens_server.store.trace_folder import TraceFolder

_MIN_CHECKPOINT_GAP = 2000


class TraceWriter:
    """Checkpoints fall between passes, and inside one after half as many steps as there are nodes.

    So they cost a constant per step and a graph per pass, and a replay never outweighs its graph.
    """

    def __init__(self, folder: TraceFolder, trace: Trace) -> None:
        self._folder = folder
        self._trace = trace
        self._nodes = {node.id: node for node in trace.first}
        self._steps = SeriesWriter(folder.steps)
        self._declines = SeriesWriter(folder.declines)
        self._transdata = SeriesWriter(folder.transdata)
        self._casts = SeriesWriter(folder.casts)
        self._index = IndexWriter(folder, trace.summary)
        self._links = LinkWriter(folder, trace.first)
        self._count(trace.first.transdata_count, trace.first.cast_count)
        self._next_pass = 0
        self._rules_written = 0
        self._checkpoint = 0 if folder.checkpoint_path(0).exists() else -1
        self._save_checkpoint()

    def __len__(self) -> int:
        return len(self._steps)

    def add(self, step: Step) -> None:
        gap = max(_MIN_CHECKPOINT_GAP, len(self._nodes) // 2)
        if self._begins_pass(step) or step.index - self._checkpoint > gap:
            self._save_checkpoint()
        self._steps.append(encode(record := StepRecord.of(step)))
        self._links.add(record)
        self._index.add(step)
        self._count(step.transdata, step.casts)
        for edit in step.edits:
            if edit.after is None:
                del self._nodes[edit.node.id]
            else:
                self._nodes[edit.after.id] = edit.after

    def finish(self) -> None:
        self._save_checkpoint()
        self._links.finish()
        self.flush()

    def flush(self) -> None:
        """Make everything so far readable."""
        for decline in self._trace.declines[len(self._declines) :]:
            self._declines.append(encode(decline))
        for series in (self._steps, self._declines, self._transdata, self._casts):
            series.flush()
        if len(rules := self._trace.rules) > self._rules_written:
            write_whole(self._folder.rules_path, encode(rules))
            self._rules_written = len(rules)
        sync(self._folder.path)

    def _save_checkpoint(self) -> None:
        if self._checkpoint < len(self._steps):
            self._checkpoint = len(self._steps)
            first = self._trace.first
            nodes = [self._nodes[node_id] for node_id in sorted(self._nodes)]
            snapshot = Snapshot(first.name, first.dialect, nodes, first.attrs)
            write_compressed(self._folder.checkpoint_path(self._checkpoint), encode(snapshot))

    def _begins_pass(self, step: Step) -> bool:
        passes, before = self._trace.summary.passes, self._next_pass
        while self._next_pass < len(passes) and passes[self._next_pass].first_step <= step.index:
            self._next_pass += 1
        return self._next_pass > before

    def _count(self, transdata: int, casts: int) -> None:
        self._transdata.append(b"%d" % transdata)
        self._casts.append(b"%d" % casts)
