"""The reason of each kind of step in a dump: its facts, gathered from the graph."""

from collections import Counter
from typing import Any

from passlens.conversions.kinds import is_pass_through
from passlens.engine import Reason
from passlens.engine.reasons import VALUES
from passlens.ir import Graph, Node, Port, Ref
from passlens.ir.shapes import shape_text
from passlens.ops import definition_of
from passlens.ops.plumbing import real_source
from passlens.timeline import sentences
from passlens.timeline.clauses import Values, clauses
from passlens.timeline.matching import is_literal
from passlens.timeline.wording import name, names

_LOOKED_THROUGH = 3


def inserted(graph: Graph, node: Node, use: Ref) -> Reason:
    reader, source = graph[use.node], node.inputs[0].source
    assert source is not None
    producer = graph[real_source(graph, source).node]
    given, made = node.inputs[0].port, node.outputs[0]
    aspect = next(
        (each for each in _aspects(node) if _aspect_text(given, each) != _aspect_text(made, each)),
        "",
    )
    was, now = _aspect_text(given, aspect), _aspect_text(made, aspect)
    labels = {"producer": name(producer), "consumer": name(reader)}
    if aspect and _aspect_text(reader.inputs[use.index].port, aspect) == now:
        # The node just before may be another new conversion; the tensor is what is worth naming.
        labels["origin"] = name(_origin(graph, producer, aspect, was))
    ends = {"producer": producer.name, "consumer": reader.name, "from": was, "to": now}
    return sentences.conversion_inserted(op=node.op, aspect=aspect, labels=labels, **ends)


def fused(node: Node, members: list[Node], *, is_new: bool) -> Reason:
    full_names, labels = [member.name for member in members], names(members)
    if len(members) == 1 and is_new:
        return sentences.replaced(node=name(node), op=node.op, members=full_names, labels=labels)
    return sentences.fused(node=name(node), members=full_names, labels=labels)


def replaced(node: Node, gone: list[Node], nested: int, reader: Node | None) -> Reason:
    full_names = [each.name for each in gone]
    work = [each for each in gone if each.constant is None]
    if node.constant and reader and work:
        return sentences.folded(
            node=name(node),
            reader=name(reader),
            replaced=full_names,
            ops=list(Counter(each.op for each in reversed(work)).items()),
            weights=names(each for each in _without_literals(gone) if each.constant),
            layout=str(node.outputs[0].physical) if node.outputs else None,
        )
    return sentences.replaced(
        node=name(node), op=node.op, replaced=full_names, labels=names(work or gone), nested=nested
    )


def added(graph: Graph, node: Node, reader: Node | None) -> Reason:
    producers = [graph[edge.source.node] for edge in node.inputs if edge.source]
    tensors = [each for each in producers if each.outputs[0].dtype != "monad"]
    return sentences.added(
        node=name(node),
        op=node.op,
        canonical_op=definition_of(node).name,
        producers=names(_without_literals(tensors) or _without_literals(producers)),
        reader=name(reader) if reader else None,
        subgraphs=list(node.subgraphs),
    )


def moved(old: Graph, original: Node, new: Graph, node: Node) -> Reason:
    return sentences.inlined(
        node=name(node), source=_place(old, original), target=_place(new, node)
    )


def removed(gone: list[Node], total: int) -> Reason:
    return sentences.removed(
        labels=names(_without_literals(gone) or gone), nested=total - len(gone)
    )


def bypassed(reader: Node, gone: list[Node], producers: list[Node], change: Reason) -> Reason:
    if not (work := _without_literals(gone)):
        return change
    rest: dict[str, Any] = (
        {"node": name(reader), "producers": names(producers)} if producers else change.facts
    )
    return sentences.eliminated(replaced=[each.name for each in gone], labels=names(work), **rest)


def changed(graph: Graph, before: Node, after: Node) -> Reason:
    values = Values()
    found = list(clauses(graph, before, after, values)) or [{"kind": "label"}]
    quoted = {VALUES: list(values)} if values else {}
    return sentences.changed(node=name(after), clauses=found, **quoted)


def _place(graph: Graph, node: Node) -> str | None:
    owner = node.owner
    return graph[owner.node].subgraphs[owner.index] if owner else None


def _aspects(node: Node) -> tuple[str, ...]:
    definition = definition_of(node)
    if "reshape" in definition.traits:
        return "shape", "format"
    return ("dtype",) if definition.name == "Cast" else ("format", "dtype")


def _aspect_text(port: Port, aspect: str) -> str:
    value: Any = getattr(port.physical, aspect, "")
    return shape_text(value) if aspect == "shape" else value or "unknown"


def _origin(graph: Graph, node: Node, aspect: str, value: str) -> Node:
    for _ in range(_LOOKED_THROUGH):
        earlier = graph.producer(node) if is_pass_through(node) else None
        if earlier is None or _aspect_text(node.inputs[0].port, aspect) != value:
            break
        node = earlier
    return node


def _without_literals(nodes: list[Node]) -> list[Node]:
    return [node for node in nodes if not is_literal(node)]
