"""A graph: one flat table of nodes, subgraphs included, indexed by name and by edge."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from typing import Literal

from msgspec import Struct, field

from passlens.ir.attrs import NO_ATTRS, Attrs
from passlens.ir.constant import WeightSource
from passlens.ir.node import Node, Ref, replaced_positions
from passlens.ir.port import Port

Dialect = Literal["ge", "onnx", "mindspore"]
TRANSDATA_OPS = ("TransData", "TransDataRNN")


class Notice(Struct, frozen=True):
    """A warning from a reader or a pass."""

    code: str
    message: str
    node: str | None = None
    step: int = 0
    pass_name: str | None = field(default=None, name="pass")


class Graph:
    """Nodes, ordered by id. Passes edit a graph only through a `Rewriter`."""

    def __init__(
        self,
        nodes: Iterable[Node] = (),
        *,
        name: str = "graph",
        dialect: Dialect = "ge",
        attrs: Attrs = NO_ATTRS,
    ) -> None:
        self.name = name
        self.dialect = dialect
        self.attrs = attrs
        self.weights: WeightSource | None = None
        self.warnings: list[Notice] = []
        self._next_id = 0
        self._nodes: dict[int, Node] = {}
        self._ids: dict[str, int] = {}
        self._uses: defaultdict[Ref, set[Ref]] = defaultdict(set)
        self._followers: defaultdict[int, set[int]] = defaultdict(set)
        self._members: defaultdict[Ref | None, set[int]] = defaultdict(set)
        self._op_counts: Counter[str] = Counter()
        for node in nodes:
            self._swap(None, node)

    def __len__(self) -> int:
        return len(self._nodes)

    def __iter__(self) -> Iterator[Node]:
        return self.current(sorted(self._nodes))

    def __contains__(self, key: int | str) -> bool:
        return key in (self._ids if isinstance(key, str) else self._nodes)

    def __getitem__(self, key: int | str) -> Node:
        """The node with this id or name."""
        return self._nodes[self._ids[key] if isinstance(key, str) else key]

    def __repr__(self) -> str:
        return f"<Graph {self.name!r}: {self.node_count} nodes, {self.dialect}>"

    def current(self, ids: Iterable[int]) -> Iterator[Node]:
        """Yield the current version of each node, so it is safe to edit while iterating."""
        return filter(None, map(self._nodes.get, ids))

    def members(self, owner: Ref | None) -> list[Node]:
        """The nodes directly in one subgraph, or in the root graph for None."""
        return [self._nodes[member] for member in sorted(self._members.get(owner, ()))]

    def by_op(self) -> list[list[Node]]:
        """The nodes, grouped by op and domain, in no particular order."""
        groups: defaultdict[str, list[Node]] = defaultdict(list)
        for node in self._nodes.values():
            groups[node.domain + node.op].append(node)
        return list(groups.values())

    def port(self, output: Ref) -> Port:
        return self._nodes[output.node].outputs[output.index]

    def producer(self, node: Node, index: int = 0) -> Node | None:
        source = node.inputs[index].source if index < len(node.inputs) else None
        return None if source is None else self._nodes[source.node]

    def uses(self, output: Ref) -> list[Ref]:
        """The inputs that read an output, in graph order."""
        return sorted(self._uses.get(output, ()))

    def use_count(self, output: Ref) -> int:
        return len(self._uses.get(output, ()))

    def consumers(self, node: Node) -> list[Node]:
        """The distinct readers of a node, by output and then in graph order."""
        readers: dict[int, Node] = {}
        for index in range(len(node.outputs)):
            for use in self.uses(Ref(node.id, index)):
                readers[use.node] = self._nodes[use.node]
        return list(readers.values())

    def followers(self, node: Node) -> list[Node]:
        """Control successors."""
        followers = self._followers.get(node.id)
        return [self._nodes[other] for other in sorted(followers)] if followers else []

    def is_used(self, node: Node) -> bool:
        """Whether any data or control edge leaves the node."""
        outputs = (self._uses.get(Ref(node.id, index)) for index in range(len(node.outputs)))
        return any(outputs) or bool(self._followers.get(node.id))

    @property
    def node_count(self) -> int:
        """The number of nodes, without the synthetic ones."""
        return self._op_counts.total()

    @property
    def transdata_count(self) -> int:
        return sum([self._op_counts.get(op, 0) for op in TRANSDATA_OPS])

    @property
    def cast_count(self) -> int:
        return self._op_counts.get("Cast", 0)

    def copy(self) -> "Graph":
        """An independent graph; the immutable nodes are shared."""
        twin = Graph(self, name=self.name, dialect=self.dialect, attrs=self.attrs)
        twin.weights, twin.warnings = self.weights, list(self.warnings)
        twin._next_id = self._next_id
        return twin

    def _swap(self, old: Node | None, new: Node | None, only_input: int | None = None) -> None:
        """Put `new` in the place of `old`. Only the engine calls this; it keeps the record.

        `only_input` saves comparing all the inputs of a wide node, if no other one differs.
        """
        if old is None or new is None or _filing(old) != _filing(new):
            if old is not None:
                self._unfile(old)
            if new is not None:
                self._file(new)
        else:
            self._nodes[new.id] = new
        if old is None or new is None or old.inputs is not new.inputs:
            self._relink(old, new, only_input)

    def _file(self, node: Node) -> None:
        self._nodes[node.id] = node
        self._ids[node.name] = node.id
        self._members[node.owner].add(node.id)
        self._op_counts[node.op] += not node.synthetic
        if node.id >= self._next_id:
            self._next_id = node.id + 1
        for earlier in node.after:
            self._followers[earlier].add(node.id)

    def _unfile(self, node: Node) -> None:
        del self._nodes[node.id]
        # While a step is replayed, another of its nodes may have taken the name already.
        if self._ids.get(node.name) == node.id:
            del self._ids[node.name]
        self._members[node.owner].discard(node.id)
        self._op_counts[node.op] -= not node.synthetic
        for earlier in node.after:
            self._followers[earlier].discard(node.id)

    def _relink(self, old: Node | None, new: Node | None, only_input: int | None) -> None:
        before, after = old.inputs if old else (), new.inputs if new else ()
        for index in replaced_positions(before, after) if only_input is None else (only_input,):
            was = before[index].source if index < len(before) else None
            now = after[index].source if index < len(after) else None
            if old is not None and was is not None and was != now:
                self._uses[was].discard(Ref(old.id, index))
            if new is not None and now is not None and was != now:
                self._uses[now].add(Ref(new.id, index))


def _filing(node: Node) -> tuple[object, ...]:
    return node.name, node.op, node.owner, node.after, node.synthetic
