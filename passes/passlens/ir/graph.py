"""A graph: one flat table of nodes, subgraphs included, indexed by name and by edge."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from copy import copy
from functools import cached_property
from typing import Literal, TypeVar

from msgspec import Struct, field

from passlens.ir.attrs import NO_ATTRS, Attrs
from passlens.ir.constant import WeightSource
from passlens.ir.node import Node, Ref
from passlens.ir.port import Port
from passlens.ir.wide import replaced_positions

Dialect = Literal["ge", "onnx", "mindspore"]
TRANSDATA_OPS = ("TransData", "TransDataRNN")

K = TypeVar("K")
V = TypeVar("V")


class Notice(Struct, frozen=True):
    """A warning from a reader or a pass."""

    code: str
    message: str
    node: str | None = None
    step: int = 0
    pass_name: str | None = field(default=None, name="pass")


class Graph:
    """Nodes, ordered by id. Passes edit a graph only through a `Rewriter`."""

    # Without slots, CPython 3.11 reads the attributes of a copied object at half the speed.
    __slots__ = (
        *("name", "dialect", "attrs", "weights", "warnings"),
        *("node_count", "transdata_count", "cast_count", "_input_count", "_next_id"),
        *("_nodes", "_ids", "_followers", "_members", "_by_op", "_order"),
        *("__dict__", "__weakref__"),
    )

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
        self.node_count = 0
        """The number of nodes, without the synthetic ones; likewise the next two."""
        self.transdata_count = 0
        self.cast_count = 0
        self._next_id = self._input_count = 0
        self._nodes: dict[int, Node] = {}
        self._ids: dict[str, int] = {}
        self._followers: defaultdict[int, set[int]] = defaultdict(set)
        self._members: defaultdict[Ref | None, set[int]] = defaultdict(set)
        self._by_op: defaultdict[str, set[int]] = defaultdict(set)
        self._order: tuple[int, ...] | None = None
        """The last execution order, for as long as no node or edge comes or goes."""
        for node in nodes:
            self._file(node)
            self._input_count += len(node.inputs)

    @cached_property
    def _uses(self) -> defaultdict[Ref, set[Ref]]:
        """The inputs that read each output. A graph that is only read and stored never asks."""
        uses: defaultdict[Ref, set[Ref]] = defaultdict(set)
        for node in self._nodes.values():
            for index, edge in enumerate(node.inputs):
                if edge.source is not None:
                    uses[edge.source].add(Ref(node.id, index))
        return uses

    def __len__(self) -> int:
        return len(self._nodes)

    def __iter__(self) -> Iterator[Node]:
        return self.current(sorted(self._nodes))

    def __contains__(self, key: int | str) -> bool:
        return key in self._nodes or key in self._ids

    def __getitem__(self, key: int | str) -> Node:
        """The node with this id or name."""
        try:
            return self._nodes[key]  # type: ignore[index]
        except KeyError:
            if not isinstance(key, str):
                raise
        return self._nodes[self._ids[key]]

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
        return [list(self.current(ids)) for ids in self._by_op.values() if ids]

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
            for use in sorted(self._uses.get(Ref(node.id, index), ())):
                readers[use.node] = self._nodes[use.node]
        return list(readers.values())

    def followers(self, node: Node) -> list[Node]:
        """Control successors."""
        followers = self._followers.get(node.id)
        return [self._nodes[other] for other in sorted(followers)] if followers else []

    def is_used(self, node: Node) -> bool:
        """Whether any data or control edge leaves the node."""
        for index in range(len(node.outputs)):
            if self._uses.get(Ref(node.id, index)):
                return True
        return bool(self._followers.get(node.id))

    def copy(self) -> "Graph":
        """An independent graph; the immutable nodes are shared."""
        twin = copy(self)
        twin.warnings = list(self.warnings)
        twin._nodes, twin._ids = self._nodes.copy(), self._ids.copy()
        twin._followers = _copied(self._followers)
        twin._members, twin._by_op = _copied(self._members), _copied(self._by_op)
        vars(twin).pop("_uses", None)
        return twin

    def _swap(
        self, old: Node | None, new: Node | None, rewired: Sequence[int] | None = None
    ) -> Sequence[int]:
        """Put `new` in the place of `old`, and return the inputs that have a new source.

        Only the engine calls this; it keeps the record. A caller that changed nothing but ports
        and the sources of the inputs `rewired` says so, which saves comparing the two nodes.
        """
        if old is None or new is None:
            if old is not None:
                self._unfile(old)
                self._unlink(old)
            if new is None:
                return ()
            self._file(new)
            return self._link(new)
        if rewired is None and (
            old.name != new.name
            or old.op != new.op
            or old.domain != new.domain
            or old.owner != new.owner
            or old.after != new.after
            or old.subgraphs != new.subgraphs
            or old.synthetic != new.synthetic
        ):
            self._unfile(old)
            self._file(new)
        else:
            self._nodes[new.id] = new
        if old.inputs is new.inputs:
            return ()
        if len(old.inputs) != len(new.inputs):
            self._unlink(old)
            return self._link(new)
        if rewired is None:
            rewired = replaced_positions(old.inputs, new.inputs)
        connected = []
        for index in rewired:
            was, now = old.inputs[index].source, new.inputs[index].source
            if was is not now and was != now:
                self._order, use = None, Ref(new.id, index)
                if was is not None:
                    self._uses[was].discard(use)
                if now is not None:
                    self._uses[now].add(use)
                    connected.append(index)
        return connected

    def _file(self, node: Node) -> None:
        key = node.id
        self._nodes[key] = node
        self._ids[node.name] = key
        self._members[node.owner].add(key)
        self._by_op[f"{node.domain}::{node.op}" if node.domain else node.op].add(key)
        if key >= self._next_id:
            self._next_id = key + 1
        for earlier in node.after:
            self._followers[earlier].add(key)
        self._order = None
        self._count(node, 1)

    def _unfile(self, node: Node) -> None:
        key = node.id
        del self._nodes[key]
        # While a step is replayed, another of its nodes may have taken the name already.
        if self._ids.get(node.name) == key:
            del self._ids[node.name]
        self._members[node.owner].discard(key)
        self._by_op[f"{node.domain}::{node.op}" if node.domain else node.op].discard(key)
        for earlier in node.after:
            self._followers[earlier].discard(key)
        self._order = None
        self._count(node, -1)

    def _count(self, node: Node, change: int) -> None:
        if not node.synthetic:
            self.node_count += change
            if node.op in TRANSDATA_OPS:
                self.transdata_count += change
            elif node.op == "Cast":
                self.cast_count += change

    def _link(self, node: Node) -> range:
        self._order = None
        self._input_count += len(node.inputs)
        for index, edge in enumerate(node.inputs):
            if edge.source is not None:
                self._uses[edge.source].add(Ref(node.id, index))
        return range(len(node.inputs))

    def _unlink(self, node: Node) -> None:
        self._input_count -= len(node.inputs)
        for index, edge in enumerate(node.inputs):
            if edge.source is not None:
                self._uses[edge.source].discard(Ref(node.id, index))


def _copied(index: dict[K, set[V]]) -> defaultdict[K, set[V]]:
    return defaultdict(set, {key: entries.copy() for key, entries in index.items() if entries})
