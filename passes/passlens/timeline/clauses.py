"""What is different about a node that stays, as one clause of facts for each difference."""

from collections.abc import Callable, Iterator, Sequence
from typing import Any

from passlens.conversions.agreement import mismatch
from passlens.conversions.kinds import is_kernel
from passlens.io.traces.weightless import NO_WEIGHTS
from passlens.ir import Constant, Graph, Node, Port
from passlens.ir.dtypes import short_name
from passlens.ir.shapes import shape_text
from passlens.ops.plumbing import real_source
from passlens.timeline.clause_texts import Clause, Quote
from passlens.timeline.wording import name, names, short

_Pairs = list[tuple[Port, Port]]
_Aspect = Callable[[Port], str]

_TYPE: tuple[_Aspect, ...] = (
    lambda port: short_name(port.dtype),
    lambda port: shape_text(port.shape),
)
_LAYOUT: tuple[_Aspect, ...] = (
    lambda port: port.physical.format,
    lambda port: short_name(port.physical.dtype),
)


class Values(list[str]):
    """The fact `values`: whatever the clauses quote that an export without weights must drop."""

    def private(self, value: Any) -> Quote:
        self.append(short(value))
        return len(self) - 1

    def attribute(self, key: str, value: Any) -> Quote:
        return short(value) if NO_WEIGHTS.keeps_attribute(key, value) else self.private(value)


def clauses(graph: Graph, before: Node, after: Node, values: Values) -> Iterator[Clause]:
    """`graph` holds `after`, and still all that `before` read."""
    if before.op != after.op:
        yield {"kind": "op", "was": before.op, "now": after.op}
    yield from _edges(graph, before, after)
    yield from _ports(graph, before, after, values)
    if before.constant != after.constant:
        yield _value(before.constant or Constant(), after.constant or Constant(), values)
    if before.subgraphs != after.subgraphs:
        yield {"kind": "subgraphs", "now": list(after.subgraphs)}
    yield from _attributes(before, after, values)
    if gained := [each for each in after.original_names if each not in before.original_names]:
        yield {"kind": "original-names", "now": gained}


def _value(old: Constant, new: Constant, values: Values) -> Clause:
    if old.kind != new.kind:
        return {"kind": "constant-kind", "was": old.kind, "now": new.kind}
    if None in (old.value, new.value):
        return {"kind": "value"}
    return {"kind": "value", "was": values.private(old.value), "now": values.private(new.value)}


def _attributes(before: Node, after: Node, values: Values) -> Iterator[Clause]:
    changes = []
    for key, value in after.attrs.items():
        if key not in before.attrs or before.attrs[key] != value:
            changes.append(change := {"name": key, "now": values.attribute(key, value)})
            if key in before.attrs:
                change["was"] = values.attribute(key, before.attrs[key])
    if changes:
        yield {"kind": "attributes", "changes": changes}
    if lost := [key for key in before.attrs if key not in after.attrs]:
        yield {"kind": "lost-attributes", "was": lost}


def _edges(graph: Graph, before: Node, after: Node) -> Iterator[Clause]:
    was, now = ([edge.source for edge in node.inputs] for node in (before, after))
    known, kept = set(was), set(now)
    new = [source for source in now if source and source not in known]
    lost = list(graph.current(source.node for source in was if source and source not in kept))
    if new:
        producers = [graph[source.node] for source in new]
        yield {
            "kind": "producers",
            "was": names(lost),
            "now": names(producers),
            "is_state": all(graph.port(source).dtype == "monad" for source in new),
            "is_other_output": lost == producers,
        }
    elif lost:
        yield {"kind": "lost-producers", "was": names(lost)}
    elif was != now:
        yield {"kind": "input-order"}
    if earlier := [key for key in after.after if key not in before.after]:
        yield {"kind": "predecessors", "now": names(graph.current(earlier))}
    elif freed := [key for key in before.after if key not in after.after]:
        yield {"kind": "lost-predecessors", "was": names(graph.current(freed))}


def _ports(graph: Graph, before: Node, after: Node, values: Values) -> Iterator[Clause]:
    if len(before.outputs) != len(after.outputs):
        yield {"kind": "outputs", "was": len(before.outputs), "now": len(after.outputs)}
    inputs = _paired([edge.port for edge in before.inputs], [edge.port for edge in after.inputs])
    outputs = _paired(before.outputs, after.outputs)
    both = inputs + outputs
    if aspects := _differing(_TYPE, both):
        clause = {"kind": "types", **_transition(aspects, inputs, outputs)}
        had_shapes = any(old.shape for old, new in both if old != new)
        yield clause if had_shapes else clause | {"was": []}
    elif aspects := _differing(_LAYOUT, both):
        change = _transition(aspects, inputs, outputs)
        yield {"kind": "layout", **change, **_effect(graph, before, after)}
    elif any(new.device and not old.device for old, new in both):
        layouts = list(dict.fromkeys(str(new.physical) for _, new in both if new.device))
        if after.inputs and is_kernel(after):
            yield {"kind": "kernel", "now": layouts, **_effect(graph, before, after)}
        else:
            yield {"kind": "held", "now": layouts}
    elif differing := [(old, new) for old, new in both if old != new]:
        yield _detail(*differing[-1], values)


def _paired(old: Sequence[Port], new: Sequence[Port]) -> _Pairs:
    return list(zip(old, new, strict=True)) if len(old) == len(new) else []


def _differing(aspects: tuple[_Aspect, ...], pairs: _Pairs) -> list[_Aspect]:
    changed = [(old, new) for old, new in pairs if old != new]
    return [aspect for aspect in aspects if any(aspect(old) != aspect(new) for old, new in changed)]


def _transition(aspects: list[_Aspect], inputs: _Pairs, outputs: _Pairs) -> dict[str, Any]:
    """What the changed inputs and outputs are now, and what they were."""

    def changes(pairs: _Pairs) -> list[list[str]]:
        texts = ([" ".join(aspect(port) for aspect in aspects) for port in pair] for pair in pairs)
        return [[old, new] for old, new in texts if old != new]

    reads, writes = changes(inputs), changes(outputs)
    return {
        "reads": list(dict.fromkeys(new for _, new in reads)),
        "writes": list(dict.fromkeys(new for _, new in writes)),
        "was": list(dict.fromkeys(old for old, _ in reads + writes)),
        "has_inputs": bool(inputs),
    }


def _effect(graph: Graph, before: Node, after: Node) -> dict[str, str]:
    """The producer whose layout a new one follows; or the one that `gives` another layout."""
    followed = None
    for old, edge in zip(before.inputs, after.inputs, strict=False):
        if edge.source and edge.port.is_tensor and old.port != edge.port:
            given = graph.port(edge.source)
            producer = graph[real_source(graph, edge.source).node]
            if mismatch(given, edge.port):
                return {"producer": name(producer), "gives": str(given.physical)}
            if str(old.port.physical) != str(edge.port.physical):
                followed = followed or producer
    return {"producer": name(followed)} if followed else {}


def _detail(old: Port, new: Port, values: Values) -> Clause:
    """A difference that leaves a port's type and layout alone."""
    fields: tuple[tuple[str, Any, Any, Callable[[Any], Quote]], ...] = (
        ("logical format", old.format, new.format, short),
        ("device shape", old.physical.shape, new.physical.shape, short),
        ("shape range", old.shape_range, new.shape_range, short),
        ("value range", old.value_range, new.value_range, values.private),
        ("attributes", dict(old.attrs), dict(new.attrs), lambda each: values.attribute("", each)),
    )
    for field, was, now, quote in fields:
        if was != now:
            return {"kind": "port", "field": field, "was": quote(was), "now": quote(now)}
    return {"kind": "blocking" if new.device else "lost-kernel"}
