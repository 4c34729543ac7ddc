"""A compile as its ops and its conversions, alike for a graph and for a profile."""

from collections.abc import Callable, Iterator, Sequence, Set
from dataclasses import dataclass, field
from functools import cached_property
from typing import Literal

from passlens.analysis.profiles import Profile, Task
from passlens.analysis.verify.names import ModelNames, own_names
from passlens.conversions.kinds import is_kernel, is_pass_through, run_time_nodes
from passlens.ir import Device, Graph, Node, formats
from passlens.ir.graph import TRANSDATA_OPS
from passlens.ir.order import execution_order
from passlens.ir.shapes import element_count
from passlens.ops import definition_of

Side = Literal["up", "down"]
Kind = Literal["TransData", "Cast"]
KINDS: tuple[Kind, ...] = ("TransData", "Cast")

OUTPUT = "\0output"
"""Stands for the graph's outputs, whose node each compiler names in its own way."""
_NEARBY_ROWS = 64
_MAX_PASSED = 256
"""Or a profile of another model would make each conversion search the whole graph."""


@dataclass(eq=False)
class Op:
    """A node that depends on a graph input, or a task of a profile."""

    name: str
    op: str
    inputs: tuple[Device, ...]
    outputs: tuple[Device, ...]
    position: int
    """In the order of execution."""
    names: frozenset[str]
    """The model's nodes that it stands for."""
    kind: Kind | None = None
    """Set for a conversion."""
    computes: bool = True
    """False for the graph's boundary, and for plumbing."""
    is_transparent: bool = False
    """Whether a compiler may add or drop it without changing where a conversion stands."""
    time_us: float | None = None
    producers: list["Op"] = field(default_factory=list, repr=False)
    readers: list["Op"] = field(default_factory=list, repr=False)
    """In a profile, which has no edges, both are guessed, and only for conversions."""

    @property
    def sides(self) -> tuple[Device, Device] | None:
        """What a conversion reads and writes, if that is recorded."""
        return (self.inputs[0], self.outputs[0]) if self.inputs and self.outputs else None

    @property
    def change(self) -> tuple[str, str]:
        """A conversion's dtypes or formats, before and after."""
        if not self.sides:
            return "?", "?"
        have, want = self.sides
        is_cast = self.kind == "Cast"
        return (have.dtype or "?", want.dtype or "?") if is_cast else (have.format, want.format)


@dataclass
class Plan:
    ops: list[Op]
    has_edges: bool

    def conversions(self, kind: Kind) -> list[Op]:
        return [op for op in self.ops if op.kind == kind]

    @cached_property
    def by_name(self) -> dict[str, list[Op]]:
        """For each node of the model, the ops that it became."""
        found: dict[str, list[Op]] = {}
        for op in self.ops:
            for name in () if op.is_transparent else op.names:
                found.setdefault(name, []).append(op)
        return found

    def twins(self, other: Op) -> list[Op]:
        """The ops that share a node of the model with an op of another plan, in order."""
        found = {op for name in other.names for op in self.by_name.get(name, ())}
        return sorted(found, key=lambda op: op.position)


def graph_plan(graph: Graph, names: ModelNames) -> Plan:
    live = run_time_nodes(graph)
    nodes = [node for node in graph.current(execution_order(graph)) if node.id in live]
    ops = {node.id: _node_op(node, position, names) for position, node in enumerate(nodes)}
    for node in nodes:
        for source in dict.fromkeys(edge.source.node for edge in node.inputs if edge.source):
            if source in ops:
                ops[node.id].producers.append(ops[source])
                ops[source].readers.append(ops[node.id])
    return Plan(list(ops.values()), has_edges=True)


def profile_plan(profile: Profile, names: ModelNames) -> Plan:
    ops = [_task_op(task, position, names) for position, task in enumerate(profile.tasks)]
    for at, op in enumerate(ops):
        if op.kind and op.sides:
            before, after = ops[max(0, at - _NEARBY_ROWS) : at], ops[at + 1 : at + _NEARBY_ROWS]
            op.producers = _first_with(op.sides[0], before[::-1], lambda other: other.outputs)
            op.readers = _first_with(op.sides[1], after, lambda other: other.inputs)
    return Plan(ops, has_edges=False)


def neighbours(op: Op, side: Side, among: Set[str] | None = None) -> list[Op]:
    """The nearest ops on one side that are not transparent. With `among`, that have such a name."""

    def beside(each: Op) -> Iterator[Op]:
        return iter(each.producers if side == "up" else each.readers)

    found, pending = [], list(beside(op))
    seen, passed = set(pending), 0
    for other in pending:
        if not other.is_transparent and (among is None or not among.isdisjoint(other.names)):
            found.append(other)
        elif (passed := passed + 1) <= _MAX_PASSED:
            further = [each for each in beside(other) if each not in seen]
            seen.update(further)
            pending += further
    return found


def layout(tensor: Device) -> str:
    """A tensor's format, with one name for all the plain ones: they only label the axes."""
    return "ND" if tensor.format in formats.PLAIN else tensor.format


def same_tensor(one: Device, other: Device) -> bool:
    """Whether two descriptions may be of one tensor. A Reshape between them runs no task."""
    counts = {element_count(one.shape), element_count(other.shape)}
    dtypes = {one.dtype, other.dtype}
    return layout(one) == layout(other) and len(counts - {None}) < 2 and len(dtypes - {None}) < 2


def _first_with(
    tensor: Device, ops: Sequence[Op], side: Callable[[Op], Sequence[Device]]
) -> list[Op]:
    return [op for op in ops if any(same_tensor(tensor, each) for each in side(op))][:1]


def _kind(op: str) -> Kind | None:
    return "TransData" if op in TRANSDATA_OPS else "Cast" if op == "Cast" else None


def _node_op(node: Node, position: int, names: ModelNames) -> Op:
    definition = definition_of(node)
    is_output = definition.name == "NetOutput" and node.owner is None
    # A file marks every node that the compiler made, also those that it named after the model's.
    texts = (node.name, *node.original_names) if node.inserted_by == "compiler" else own_names(node)
    found = frozenset([OUTPUT]) if is_output else names.within(texts)
    return Op(
        node.name,
        node.op,
        tuple(edge.port.physical for edge in node.inputs),
        tuple(port.physical for port in node.outputs),
        position,
        found,
        _kind(definition.name) if node.inputs and node.outputs else None,
        computes=is_kernel(node),
        is_transparent=is_pass_through(node) or definition.family == "plumbing",
    )


def _task_op(task: Task, position: int, names: ModelNames) -> Op:
    kind = _kind(task.op)
    return Op(
        task.name,
        task.op,
        task.inputs,
        task.outputs,
        position,
        names.within([task.name]),
        kind,
        is_transparent=kind is not None,
        time_us=task.time_us,
    )
