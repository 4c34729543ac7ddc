"""Sentences for the steps of a dump. They say what a change looks like; no file gives its cause."""

from collections import Counter
from typing import Any

from passlens.engine import Reason
from passlens.ir import Graph, Node, Port, Ref
from passlens.ir.shapes import shape_text
from passlens.ops import definition_of
from passlens.ops.plumbing import real_source
from passlens.timeline.clauses import clauses
from passlens.timeline.matching import is_literal
from passlens.timeline.staging import is_conversion
from passlens.timeline.wording import a, introduced, listed, name, names, short, were

_LOOKED_THROUGH = 3
_PURPOSES = {
    "Load": "to read the parameter in order with the writes to it",
    "UpdateState": "to keep side effects in order",
    "Depend": "to force an order of execution",
    "TensorMove": "to copy the tensor into memory of its own",
}


def inserted(graph: Graph, node: Node, use: Ref) -> Reason:
    reader, source = graph[use.node], node.inputs[0].source
    assert source is not None
    producer = graph[real_source(graph, source).node]
    given, made = node.inputs[0].port, node.outputs[0]
    aspect = next((each for each in _aspects(node) if _said(given, each) != _said(made, each)), "")
    was, now = _said(given, aspect), _said(made, aspect)
    if not aspect:
        text = f"Between {name(producer)} and {name(reader)}, {a(node.op)} was inserted."
    elif _said(reader.inputs[use.index].port, aspect) == now:
        # The node just before may be another new conversion; the tensor is what is worth naming.
        origin = _origin(graph, producer, aspect, was)
        text = f"{name(reader)} reads {now}, but {name(origin)} is {was}: "
        text += f"{a(node.op)} was inserted."
    else:
        text = f"{name(producer)} gives {was}: {a(node.op)} to {now} was inserted after it."
    facts = {"producer": producer.name, "consumer": reader.name, "from": was, "to": now}
    return Reason("conversion-inserted", text, facts)


def fused(node: Node, members: list[Node], *, is_new: bool) -> Reason:
    facts = {"members": [member.name for member in members]}
    if len(members) == 1 and is_new:
        return Reason("replaced", f"{names(members)} became {name(node)}, {a(node.op)}.", facts)
    return Reason("fused", f"{names(members)} {were(members)} fused into {name(node)}.", facts)


def replaced(node: Node, gone: list[Node], nested: int, reader: Node | None) -> Reason:
    facts = {"replaced": [each.name for each in gone]}
    work = [each for each in gone if each.constant is None]
    if node.constant and reader and work:
        weights = names(each for each in _without_literals(gone) if each.constant)
        text = f"{_ops(work)} {f'of {weights} ' if weights else ''}{were(work)} computed at "
        text += f"compile time: {name(reader)} now reads the constant {name(node)}"
        text += f", stored as {node.outputs[0].physical}." if node.outputs else "."
        return Reason("folded", text[0].upper() + text[1:], facts)
    inner = f", and of {nested:,} nodes in subgraphs" if nested else ""
    text = f"{introduced(node)} took the place of {names(work or gone)}{inner}."
    return Reason("replaced", text, facts)


def added(graph: Graph, node: Node, reader: Node | None) -> Reason:
    producers = [graph[edge.source.node] for edge in node.inputs if edge.source]
    tensors = [each for each in producers if each.outputs[0].dtype != "monad"]
    producers = _without_literals(tensors) or _without_literals(producers)
    text = f"{introduced(node)} was added"
    text += f" after {names(producers)}" if producers else ""
    text += f" for {name(reader)}" if reader else ""
    if purpose := _PURPOSES.get(definition_of(node).name):
        text += f", {purpose}"
    if node.subgraphs:
        text += f"; it holds {listed(map(short, node.subgraphs))}"
    return Reason("added", f"{text}.")


def moved(old: Graph, original: Node, new: Graph, node: Node) -> Reason:
    source, place = _place(old, original), _place(new, node)
    verb = "moved" if original.owner is None else "inlined"
    return Reason("inlined", f"{name(node)} was {verb} from {source} into {place}.")


def removed(gone: list[Node], total: int) -> Reason:
    work = _without_literals(gone) or gone
    inner = f", with {total - len(gone):,} nodes in subgraphs" * (total > len(gone))
    return Reason("removed", f"{names(work)} {were(work)} removed as unused{inner}.")


def bypassed(reader: Node, gone: list[Node], heirs: list[Node], change: Reason) -> Reason:
    work = _without_literals(gone)
    if not work:
        return change
    rest = f"{name(reader)} now reads {names(heirs)}." if heirs else change.text
    facts = {"replaced": [each.name for each in gone]}
    return Reason("eliminated", f"{names(work)} {were(work)} removed: {rest}", facts)


def rebuilt(added: int, removed: int, changed: int) -> Reason:
    counts = f"{added:,} added, {removed:,} removed and {changed:,} moved or changed"
    return Reason("rebuilt", f"The graph was rearranged as a whole, with nodes {counts}.")


def changed(graph: Graph, before: Node, after: Node) -> Reason:
    said = list(clauses(graph, before, after)) or [("changed", "has another name or source line")]
    return Reason(said[0][0], f"{name(after)} {'; it '.join(text for _, text in said)}.")


def _place(graph: Graph, node: Node) -> str:
    owner = node.owner
    return graph[owner.node].subgraphs[owner.index] if owner else "the main graph"


def _aspects(node: Node) -> tuple[str, ...]:
    definition = definition_of(node)
    if "reshape" in definition.traits:
        return "shape", "format"
    return ("dtype",) if definition.name == "Cast" else ("format", "dtype")


def _said(port: Port, aspect: str) -> str:
    value: Any = getattr(port.physical, aspect, "")
    return shape_text(value) if aspect == "shape" else value or "unknown"


def _origin(graph: Graph, node: Node, aspect: str, value: str) -> Node:
    for _ in range(_LOOKED_THROUGH):
        earlier = graph.producer(node) if is_conversion(node) else None
        if earlier is None or _said(node.inputs[0].port, aspect) != value:
            break
        node = earlier
    return node


def _ops(nodes: list[Node]) -> str:
    counts = Counter(node.op for node in reversed(nodes))
    return listed([f"the {op}" if n == 1 else f"{n} {op} nodes" for op, n in counts.items()])


def _without_literals(nodes: list[Node]) -> list[Node]:
    return [node for node in nodes if not is_literal(node)]
