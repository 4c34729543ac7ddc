"""Reading a stored trace. A graph's folder is a trace with only step 0."""

from bisect import bisect_left
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from msgspec import Raw

from passlens.engine.records import Snapshot, StepRecord, decode, encode
from passlens.engine.step import Decline, RuleSource
from passlens.engine.trace import Summary, Trace
from passlens.io.traces.pieces import Piece, checkpoint, chunks
from passlens.ir import Graph
from passlens_server.problems import ServiceError
from passlens_server.store.encoded_graph import EncodedGraph, decode_snapshot, edits_in, id_of
from passlens_server.store.files import read_compressed, read_record, write_compressed
from passlens_server.store.series import Series


def checkpoint_gap(nodes: int) -> int:
    """Replaying half this many steps takes about as long as reading and sending the graph."""
    return max(1000, 2 * nodes)


class TraceFolder:
    """A run's row says how many steps are whole; ask for none beyond."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self.steps = Series(path, "steps")
        self.declines = Series(path, "declines")
        self.transdata = Series(path, "transdata")
        self.casts = Series(path, "casts")
        self.rules_path = path / "rules.json"
        self.quoting_path = path / "quoting.json"
        """Lists the steps whose reasons may quote a value, where that is known."""

    def checkpoint_path(self, step: int) -> Path:
        return self.path / checkpoint(step).file_name

    def read(self, piece: Piece) -> bytes:
        return read_compressed(self.path / piece.file_name)

    def write(self, piece: Piece, content: bytes) -> None:
        write_compressed(self.path / piece.file_name, content)

    def keep(self, piece: Piece, content: bytes) -> None:
        """Write a piece that was built on demand.

        Two workers may do this at once, and a full disk only makes the next question slower.
        """
        with suppress(OSError):
            self.write(piece, content)

    def rules(self) -> dict[str, RuleSource]:
        if not self.rules_path.exists():
            return {}
        return read_record(self.rules_path, dict[str, RuleSource])

    def records(self, after: int, last: int) -> Iterator[StepRecord]:
        """The steps that lead from the graph at `after` to the graph at `last`."""
        return (decode(line, StepRecord) for line in self.steps.lines(after, last))

    def declined(self, node: str | None = None) -> list[Raw]:
        """Encoded `Decline`s. Those found by text search may have the name in their facts only."""
        if node is None:
            return list(map(Raw, self.declines.lines_containing(b"")))
        lines = self.declines.lines_containing(b'"node":' + encode(node))
        return [Raw(line) for line in lines if decode(line, Decline).node == node]

    def graph_at(self, step: int) -> Graph:
        return decode(self.snapshot_at(step), Snapshot).to_graph()

    def trace(self, summary: Summary) -> Trace:
        """The whole trace in memory, for the library's analyses."""
        trace = Trace(self.graph_at(0), summary)
        graph = trace.first.copy()
        trace.steps = [record.replay(graph) for record in self.records(0, summary.steps)]
        trace.declines = [decode(bytes(line), Decline) for line in self.declined()]
        trace.rules = self.rules()
        return trace

    def snapshot_at(self, step: int) -> bytes:
        """An encoded `Snapshot`, replayed forwards or back from the nearest checkpoint.

        One that took long becomes a checkpoint itself, as an opened trace file has only two.
        """
        names = (path.name for path in self.path.glob("graph-*.json.gz"))
        checkpoints = [int(name.removeprefix("graph-").partition(".")[0]) for name in names]
        before = max((each for each in checkpoints if each <= step), default=0)
        after = min((each for each in checkpoints if each > step), default=None)
        if after and after - step < step - before:
            # A run that is going on, or was stopped, may have a checkpoint ahead of its steps.
            with suppress(FileNotFoundError, ServiceError):
                return self._replayed(after, step)
        return self._replayed(before, step)

    def _replayed(self, start: int, step: int) -> bytes:
        content = self.read(checkpoint(start))
        if start == step:
            return content
        graph = EncodedGraph(decode_snapshot(content))
        spans = list(chunks("steps", max(start, step), min(start, step)))
        for span in spans if start < step else reversed(spans):
            lines = self.steps.chunk(span).split(b"\n", max(0, min(start, step) - span.start))[-1]
            edits = edits_in(lines)
            graph.apply(edits if start < step else reversed(edits), undoing=step < start)
        content = graph.encoded()
        if abs(start - step) > checkpoint_gap(len(graph)):
            self.keep(checkpoint(step), content)
        return content

    def part_of_snapshot(self, ids: set[int], steps: list[int]) -> bytes:
        """An encoded `Snapshot` of only the nodes in `ids`, after the `steps` that edit them."""
        snapshot = decode_snapshot(self.snapshot_at(0))
        places = (bisect_left(snapshot.nodes, node_id, key=id_of) for node_id in ids)
        first = (snapshot.nodes[at] for at in places if at < len(snapshot.nodes))
        snapshot.nodes = [node for node in first if id_of(node) in ids]
        graph = EncodedGraph(snapshot)
        lines = b"\n".join(self.steps.lines_at(step - 1 for step in steps))
        graph.apply(edit for edit in edits_in(lines) if edit.node_id in ids)
        return graph.encoded()
