"""Sentences for the steps of a dump. They say what a change looks like; no file gives its cause."""

from collections import Counter
from collections.abc import Iterator, Sequence
from typing import Any

from passlens.engine import Reason
from passlens.ir import Graph, Node, Port, Ref
from passlens.ir.shapes import shape_text
from passlens.ops import definition_of
from passlens.ops.plumbing import real_source
from passlens.timeline.matching import is_literal
from passlens.timeline.staging import is_conversion

_LISTED = 3
_LONG_TEXT = 40


def inserted(graph: Graph, node: Node, use: Ref) -> Reason:
    reader, source = graph[use.node], node.inputs[0].source
    assert source is not None
    producer = graph[real_source(graph, source).node]
    given, made = node.inputs[0].port, node.outputs[0]
    aspect = next((each for each in _aspects(node) if _said(given, each) != _said(made, each)), "")
    was, now = _said(given, aspect), _said(made, aspect)
    if not aspect:
        text = f"Between {_name(producer)} and {_name(reader)}, {_a(node.op)} was inserted."
    elif _said(reader.inputs[use.index].port, aspect) == now:
        # The node just before may be another new conversion; the tensor is what is worth naming.
        origin = _origin(graph, producer, aspect, was)
        text = f"{_name(reader)} reads {now}, but {_name(origin)} is {was}: "
        text += f"{_a(node.op)} was inserted."
    else:
        text = f"{_name(producer)} gives {was}: {_a(node.op)} to {now} was inserted after it."
    facts = {"producer": producer.name, "consumer": reader.name, "from": was, "to": now}
    return Reason("conversion-inserted", text, facts)


def fused(node: Node, members: list[Node]) -> Reason:
    facts = {"members": [member.name for member in members]}
    if len(members) == 1:
        return Reason("replaced", f"{_names(members)} became {_name(node)}, {_a(node.op)}.", facts)
    return Reason("fused", f"{_names(members)} were fused into {_name(node)}.", facts)


def replaced(node: Node, gone: list[Node], nested: int, reader: Node | None) -> Reason:
    facts = {"replaced": [each.name for each in gone]}
    work = [each for each in gone if each.constant is None]
    if node.constant and reader and work:
        text = f"{_ops(work)} before {_name(reader)} {_were(work)} folded into {_name(node)}."
        return Reason("folded", text[0].upper() + text[1:], facts)
    inner = f", and of {nested:,} nodes in subgraphs" if nested else ""
    text = f"{_name(node)}, {_a(node.op)}, took the place of {_names(work or gone)}{inner}."
    return Reason("replaced", text, facts)


def added(graph: Graph, node: Node, reader: Node | None) -> Reason:
    producers = [graph[edge.source.node] for edge in node.inputs if edge.source]
    producers = _without_literals(producers) or producers
    text = f"{_name(node)}, {_a(node.op)}, was added"
    text += f" after {_names(producers)}" if producers else ""
    text += f" for {_name(reader)}" if reader else ""
    if node.subgraphs:
        text += f"; it holds {_listed([_short(name) for name in node.subgraphs])}"
    return Reason("added", f"{text}.")


def moved(graph: Graph, node: Node) -> Reason:
    owner = node.owner
    place = _short(graph[owner.node].subgraphs[owner.index]) if owner else "the main graph"
    return Reason("inlined", f"{_name(node)} was copied into {place} from another graph.")


def removed(gone: list[Node], total: int) -> Reason:
    work = _without_literals(gone) or gone
    inner = f", with {total - len(gone):,} nodes in subgraphs" * (total > len(gone))
    return Reason("removed", f"{_names(work)} {_were(work)} removed as unused{inner}.")


def bypassed(reader: Node, gone: list[Node], heirs: list[Node], change: Reason) -> Reason:
    work = _without_literals(gone)
    if not work:
        return change
    rest = f"{_name(reader)} now reads {_names(heirs)}." if heirs else change.text
    facts = {"replaced": [each.name for each in gone]}
    return Reason("eliminated", f"{_names(work)} {_were(work)} removed: {rest}", facts)


def rebuilt(added: int, removed: int, changed: int) -> Reason:
    counts = f"{added:,} added, {removed:,} removed and {changed:,} moved or changed"
    return Reason("rebuilt", f"The graph was rearranged as a whole, with nodes {counts}.")


def changed(graph: Graph, before: Node, after: Node) -> Reason:
    clauses = list(_clauses(graph, before, after)) or [("changed", "is described differently")]
    return Reason(clauses[0][0], f"{_name(after)} {'; it '.join(text for _, text in clauses)}.")


def _clauses(graph: Graph, before: Node, after: Node) -> Iterator[tuple[str, str]]:
    if before.op != after.op:
        yield "op-changed", f"is now {_a(after.op)}, no longer {_a(before.op)}"
    yield from _edge_clauses(graph, before, after)
    yield from _port_clauses(before, after)
    if before.constant != after.constant:
        yield "value-changed", "has another value"
    if before.subgraphs != after.subgraphs:
        yield "changed", f"now holds {_listed([_short(name) for name in after.subgraphs])}"
    new = [
        f"{key} = {_short(str(value))}"
        for key, value in after.attrs.items()
        if key not in before.attrs or before.attrs[key] != value
    ]
    if new:
        yield "attributes-changed", f"now has {_listed(new)}"
    if lost := [key for key in before.attrs if key not in after.attrs]:
        yield "attributes-changed", f"no longer has {_listed(lost)}"


def _edge_clauses(graph: Graph, before: Node, after: Node) -> Iterator[tuple[str, str]]:
    was, now = ([edge.source for edge in node.inputs] for node in (before, after))
    known = set(was)
    if new := [graph[source.node] for source in now if source and source not in known]:
        yield "rewired", f"now reads {_names(new)}"
    elif len(was) != len(now):
        yield "rewired", f"now has {len(now)} of its {len(was)} inputs"
    elif was != now:
        yield "rewired", "reads its inputs in other places"
    if before.after != after.after:
        earlier = list(graph.current(after.after))
        yield "reordered", f"now runs after {_names(earlier)}" if earlier else "waits for nothing"


def _port_clauses(before: Node, after: Node) -> Iterator[tuple[str, str]]:
    if len(before.outputs) != len(after.outputs):
        yield "changed", f"now has {len(after.outputs)} outputs"
    reads = [edge.port for edge in after.inputs]
    inputs = _differing([edge.port for edge in before.inputs], reads)
    outputs = _differing(before.outputs, after.outputs)
    if any((old.dtype, old.shape) != (new.dtype, new.shape) for old, new in inputs + outputs):
        code = "types-changed"
        sides = [[str(new) for _, new in pairs] for pairs in (inputs, outputs)]
    elif any(old.device != new.device or old.format != new.format for old, new in inputs + outputs):
        code = "layout-chosen"
        tensors = ([port for port in ports if port.is_tensor] for ports in (reads, after.outputs))
        sides = [[str(port.physical) for port in ports] for ports in tensors]
    else:
        return
    verbs = zip(("reads", "writes"), sides, strict=True)
    yield code, "now " + ", and ".join(f"{verb} {_listed(said)}" for verb, said in verbs if said)


def _differing(old: Sequence[Port], new: Sequence[Port]) -> list[tuple[Port, Port]]:
    pairs = zip(old, new, strict=True) if len(old) == len(new) else ()
    return [(was, now) for was, now in pairs if was != now]


def _aspects(node: Node) -> tuple[str, ...]:
    definition = definition_of(node)
    if "reshape" in definition.traits:
        return "shape", "format"
    return ("dtype",) if definition.name == "Cast" else ("format", "dtype")


def _said(port: Port, aspect: str) -> str:
    value: Any = getattr(port.physical, aspect, "")
    return shape_text(value) if aspect == "shape" else value or "unknown"


def _origin(graph: Graph, node: Node, aspect: str, value: str) -> Node:
    for _ in range(_LISTED):
        earlier = graph.producer(node) if is_conversion(node) else None
        if earlier is None or _said(node.inputs[0].port, aspect) != value:
            break
        node = earlier
    return node


def _name(node: Node) -> str:
    """The end of a long scoped name; a literal by what it is."""
    if node.synthetic and node.constant and node.constant.kind == "monad":
        return "a monad"
    return "/".join(node.name.split("/")[-2:]) if len(node.name) > _LONG_TEXT else node.name


def _names(nodes: list[Node]) -> str:
    return _listed([_name(node) for node in nodes])


def _ops(nodes: list[Node]) -> str:
    counts = Counter(node.op for node in reversed(nodes))
    return _listed([f"the {op}" if n == 1 else f"{n} {op} nodes" for op, n in counts.items()])


def _listed(words: list[str]) -> str:
    words = list(dict.fromkeys(words))
    if len(words) > _LISTED + 1:
        words = [*words[:_LISTED], f"{len(words) - _LISTED:,} more"]
    return " and ".join(filter(None, [", ".join(words[:-1]), *words[-1:]]))


def _short(text: str) -> str:
    return text if len(text) <= _LONG_TEXT else f"{text[: _LONG_TEXT - 1]}…"


def _a(op: str) -> str:
    return f"an {op}" if op.startswith(tuple("AEIOU")) else f"a {op}"


def _were(nodes: list[Node]) -> str:
    return "was" if len(nodes) == 1 else "were"


def _without_literals(nodes: list[Node]) -> list[Node]:
    return [node for node in nodes if not is_literal(node)]
