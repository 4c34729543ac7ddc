"""Reading a stored trace. A graph's folder is a trace with only step 0."""

from bisect import bisect_left
from collections.abc import Iterable, Iterator
from pathlib import Path

import msgspec
from msgspec import Raw, Struct

from passlens.engine.records import Patch, Snapshot, StepRecord, decode, encode
from passlens.engine.step import Decline, RuleSource
from passlens.engine.trace import Summary, Trace
from passlens.ir import Graph, Node
from passlens_server.store.files import read_compressed, read_record
from passlens_server.store.series import Series

_Nodes = dict[int, Raw | Node]


class _RawSnapshot(Struct):
    name: Raw
    dialect: Raw
    nodes: list[Raw]
    attrs: Raw


class _Identified(Struct, gc=False):
    id: int


class _RawEdit(Struct, gc=False):
    kind: str
    node: Raw = Raw()
    id: int = -1
    after: Raw = Raw()


class _RawStep(Struct, gc=False):
    edits: list[_RawEdit]


class TraceFolder:
    """A run's row says how many steps are whole; ask for none beyond."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self.steps = Series(path, "steps", 512)
        self.declines = Series(path, "declines", 4096)
        self.transdata = Series(path, "transdata", 16384)
        self.casts = Series(path, "casts", 16384)
        self.rules_path = path / "rules.json"

    def checkpoint_path(self, step: int) -> Path:
        return self.path / f"graph-{step}.json.gz"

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
        """An encoded `Snapshot`: the checkpoint before, with only the changed nodes decoded."""
        names = (path.name for path in self.path.glob("graph-*.json.gz"))
        checkpoints = (int(name.removeprefix("graph-").partition(".")[0]) for name in names)
        start = max((each for each in checkpoints if each <= step), default=0)
        content = read_compressed(self.checkpoint_path(start))
        if start == step:
            return content
        snapshot = msgspec.json.decode(content, type=_RawSnapshot)
        nodes: _Nodes = {_id_of(node): node for node in snapshot.nodes}
        for edit in _edits_in(self.steps.lines(start, step)):
            _apply(edit, nodes)
        return _with_nodes(snapshot, nodes)

    def part_of_snapshot(self, ids: set[int], steps: list[int]) -> bytes:
        """An encoded `Snapshot` of only the nodes in `ids`, after the `steps` that edit them."""
        snapshot = msgspec.json.decode(self.snapshot_at(0), type=_RawSnapshot)
        places = (bisect_left(snapshot.nodes, node_id, key=_id_of) for node_id in ids)
        first = (snapshot.nodes[at] for at in places if at < len(snapshot.nodes))
        nodes: _Nodes = {node_id: node for node in first if (node_id := _id_of(node)) in ids}
        for edit in _edits_in(self.steps.lines_at(step - 1 for step in steps)):
            if (edit.id if edit.kind == "change" else _id_of(edit.node)) in ids:
                _apply(edit, nodes)
        return _with_nodes(snapshot, nodes)


def _edits_in(steps: Iterable[bytes]) -> Iterator[_RawEdit]:
    for line in steps:
        yield from msgspec.json.decode(line, type=_RawStep).edits


def _with_nodes(snapshot: _RawSnapshot, nodes: _Nodes) -> bytes:
    in_order = [nodes[node_id] for node_id in sorted(nodes)]
    return encode(msgspec.structs.replace(snapshot, nodes=in_order))


def _id_of(node: Raw) -> int:
    return msgspec.json.decode(node, type=_Identified).id


def _apply(edit: _RawEdit, nodes: _Nodes) -> None:
    if edit.kind == "add":
        nodes[_id_of(edit.node)] = edit.node
    elif edit.kind == "remove":
        del nodes[_id_of(edit.node)]
    else:
        old = nodes[edit.id]
        node = old if isinstance(old, Node) else decode(bytes(old), Node)
        nodes[edit.id] = decode(bytes(edit.after), Patch).applied_to(node)
