"""Graphs and steps as they are stored and sent to the page.

A changed node is written as the fields that differ, both ways, so a record can be replayed and
undone without any other.
"""

from typing import Any, TypeVar

import msgspec
from msgspec import UNSET, Struct, UnsetType, field
from msgspec.structs import asdict, astuple, replace

from passlens.engine.step import Edit, Exactness, Reason, Step
from passlens.ir import NO_ATTRS, Attrs, Constant, Dialect, Graph, Input, Node, Port, Ref, freeze
from passlens.ir.attrs import decode_attrs
from passlens.ir.wide import WideTuple, as_tuple, replaced_positions, with_item

T = TypeVar("T")


class Snapshot(Struct):
    """A graph as a flat list of nodes that refer to each other by id."""

    name: str
    dialect: Dialect
    nodes: list[Node]
    attrs: Attrs = NO_ATTRS

    @classmethod
    def of(cls, graph: Graph) -> "Snapshot":
        return cls(graph.name, graph.dialect, list(graph), graph.attrs)

    def to_graph(self) -> Graph:
        return Graph(self.nodes, name=self.name, dialect=self.dialect, attrs=self.attrs)


class Patch(Struct, gc=False):
    """New values for some fields of a node. `input` and `output` replace single ports by index."""

    input: dict[int, Input] | UnsetType = UNSET
    output: dict[int, Port] | UnsetType = UNSET
    name: str | UnsetType = UNSET
    op: str | UnsetType = UNSET
    attrs: Attrs | UnsetType = UNSET
    inputs: tuple[Input, ...] | UnsetType = UNSET
    outputs: tuple[Port, ...] | UnsetType = UNSET
    after: tuple[int, ...] | UnsetType = UNSET
    subgraphs: tuple[str, ...] | UnsetType = UNSET
    owner: Ref | UnsetType | None = UNSET
    constant: Constant | UnsetType | None = UNSET
    domain: str | UnsetType = UNSET
    scope: str | UnsetType = UNSET
    source_lines: tuple[str, ...] | UnsetType = UNSET
    original_names: tuple[str, ...] | UnsetType = UNSET
    inserted_by: str | UnsetType = UNSET
    synthetic: bool | UnsetType = UNSET

    def applied_to(self, node: Node) -> Node:
        changes: dict[str, Any] = {k: v for k, v in asdict(self).items() if v is not UNSET}
        for sparse, whole in (("input", "inputs"), ("output", "outputs")):
            if ports := changes.pop(sparse, None):
                old = getattr(node, whole)
                if whole == "inputs" and len(ports) == 1 and 0 <= (at := min(ports)) < len(old):
                    changes[whole] = with_item(old, at, ports[at])
                else:
                    changes[whole] = tuple([ports.get(at, port) for at, port in enumerate(old)])
        return replace(node, **changes)


class AddEdit(Struct, tag="add", tag_field="kind", gc=False):
    node: Node
    origins: tuple[int, ...] = ()


class RemoveEdit(Struct, tag="remove", tag_field="kind", gc=False):
    node: Node
    replaced_by: tuple[int, ...] = ()


class ChangeEdit(Struct, tag="change", tag_field="kind", gc=False):
    id: int
    before: Patch
    after: Patch


class StepRecord(Struct, omit_defaults=True, gc=False):
    index: int
    pass_name: str = field(name="pass")
    rule: str
    line: int
    reason: Reason
    node: str | None
    added: list[str]
    removed: list[str]
    changed: list[str]
    edits: list[AddEdit | RemoveEdit | ChangeEdit]
    transdata: int
    casts: int
    exactness: Exactness = "exact"
    failed: bool = False

    @classmethod
    def of(cls, step: Step) -> "StepRecord":
        added, removed, changed = [], [], []
        edits: list[AddEdit | RemoveEdit | ChangeEdit] = []
        for edit in step.edits:
            if edit.before is None:
                added.append(edit.node.name)
                edits.append(AddEdit(edit.node, edit.related))
            elif edit.after is None:
                removed.append(edit.before.name)
                edits.append(RemoveEdit(edit.before, edit.related))
            else:
                changed.append(edit.after.name)
                edits.append(_change(edit.before, edit.after))
        return cls(
            step.index,
            step.pass_name,
            step.rule,
            step.line,
            step.reason,
            step.node,
            added,
            removed,
            changed,
            edits,
            step.transdata,
            step.casts,
            step.exactness,
            step.failed,
        )

    def replay(self, graph: Graph) -> Step:
        """Apply the record to the graph of the step before, and give the step in full."""
        edits = []
        for edit in self.edits:
            if isinstance(edit, AddEdit):
                edits.append(Edit(None, edit.node, edit.origins))
            elif isinstance(edit, RemoveEdit):
                edits.append(Edit(graph[edit.node.id], None, edit.replaced_by))
            else:
                edits.append(Edit(graph[edit.id], edit.after.applied_to(graph[edit.id])))
        step = Step(
            self.index,
            self.pass_name,
            self.rule,
            self.line,
            self.reason,
            self.node,
            tuple(edits),
            self.transdata,
            self.casts,
            self.exactness,
            self.failed,
        )
        step.apply(graph)
        return step


def encode(record: object) -> bytes:
    return msgspec.json.encode(record, enc_hook=as_tuple)


def decode(data: bytes, kind: type[T]) -> T:
    return msgspec.json.decode(data, type=kind, dec_hook=decode_attrs)


def storable(node: Node) -> Node:
    """The node as it would read back: lists become tuples, and a wrong type is a `TypeError`."""
    if isinstance(node.inputs, WideTuple):
        node = replace(node, inputs=tuple(node.inputs))
    try:
        stored = decode(msgspec.json.encode(node, enc_hook=freeze), Node)
    except msgspec.ValidationError as error:
        raise TypeError(f"a node cannot hold this: {error}") from None
    is_same = stored == node and _is_hashable(node)
    return node if is_same else stored


def _is_hashable(node: Node) -> bool:
    try:
        hash(node)
    except TypeError:
        return False
    return True


def _change(old: Node, new: Node) -> ChangeEdit:
    before, after = Patch(), Patch()
    if len(old.inputs) != len(new.inputs):
        before.inputs, after.inputs = old.inputs, new.inputs
    elif old.inputs is not new.inputs:
        before.input, after.input = _differing(old.inputs, new.inputs)
    if len(old.outputs) != len(new.outputs):
        before.outputs, after.outputs = old.outputs, new.outputs
    elif old.outputs is not new.outputs:
        before.output, after.output = _differing(old.outputs, new.outputs)
    # Most edits change nothing but ports, which one comparison shows.
    if replace(old, inputs=new.inputs, outputs=new.outputs) != new:
        for name, was, now in zip(Node.__struct_fields__, astuple(old), astuple(new), strict=True):
            if was is not now and name not in ("inputs", "outputs") and was != now:
                setattr(before, name, was)
                setattr(after, name, now)
    return ChangeEdit(old.id, before, after)


def _differing(
    old: tuple[T, ...], new: tuple[T, ...]
) -> tuple[dict[int, T], dict[int, T]] | tuple[UnsetType, UnsetType]:
    """By index, the ports that differ, as they were and as they are."""
    before, after = {}, {}
    for at in (0,) if len(old) == 1 else replaced_positions(old, new):
        if old[at] != new[at]:
            before[at], after[at] = old[at], new[at]
    return (before, after) if before else (UNSET, UNSET)
