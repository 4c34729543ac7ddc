"""What is different about a node that stays: a reason code and a clause for each difference."""

from collections.abc import Callable, Iterator, Sequence

from passlens.ir import Constant, Graph, Node, Port
from passlens.ir.dtypes import short_name
from passlens.ir.shapes import shape_text
from passlens.ops import definition_of
from passlens.ops.plumbing import real_source
from passlens.timeline.wording import a, listed, name, names, short

Clauses = Iterator[tuple[str, str]]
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


def clauses(graph: Graph, before: Node, after: Node) -> Clauses:
    """`graph` holds `after`, and still all that `before` read."""
    if before.op != after.op:
        yield "op-changed", f"is now {a(after.op)}, no longer {a(before.op)}"
    yield from _edges(graph, before, after)
    yield from _ports(graph, before, after)
    if before.constant != after.constant:
        yield "value-changed", _value(before.constant or Constant(), after.constant or Constant())
    if before.subgraphs != after.subgraphs:
        yield "changed", f"now holds {listed(map(short, after.subgraphs))}"
    yield from _attributes(before, after)
    if gained := [each for each in after.original_names if each not in before.original_names]:
        yield "changed", f"now stands for {listed(gained)} of the model"


def _value(old: Constant, new: Constant) -> str:
    if old.kind != new.kind:
        return f"is now a {new.kind} instead of a {old.kind}"
    if None in (old.value, new.value):
        return "holds another value"
    return f"now holds {short(new.value)} instead of {short(old.value)}"


def _attributes(before: Node, after: Node) -> Clauses:
    new = [
        f"{key} = {short(value)}" + (f" (was {short(before.attrs[key])})" if is_known else "")
        for key, value in after.attrs.items()
        if not (is_known := key in before.attrs) or before.attrs[key] != value
    ]
    if new:
        yield "attributes-changed", f"now has {listed(new)}"
    if lost := [key for key in before.attrs if key not in after.attrs]:
        yield "attributes-changed", f"no longer has the attribute {listed(lost)}"


def _edges(graph: Graph, before: Node, after: Node) -> Clauses:
    was, now = ([edge.source for edge in node.inputs] for node in (before, after))
    known, kept = set(was), set(now)
    new = [source for source in now if source and source not in known]
    lost = list(graph.current(source.node for source in was if source and source not in kept))
    if new:
        is_state = all(graph.port(source).dtype == "monad" for source in new)
        verb = "is now ordered by the side-effect state of" if is_state else "now reads"
        producers = [graph[source.node] for source in new]
        instead = f" instead of {names(lost)}" if lost and lost != producers else ""
        other = " another output of" if lost == producers else ""
        yield "rewired", f"{verb}{other} {names(producers)}{instead}"
    elif lost:
        yield "rewired", f"no longer reads {names(lost)}"
    elif was != now:
        yield "rewired", "reads the same tensors at other inputs"
    if earlier := [key for key in after.after if key not in before.after]:
        yield "reordered", f"now runs after {names(graph.current(earlier))}"
    elif freed := [key for key in before.after if key not in after.after]:
        yield "reordered", f"no longer waits for {names(graph.current(freed))}"


def _ports(graph: Graph, before: Node, after: Node) -> Clauses:
    if len(before.outputs) != len(after.outputs):
        yield "changed", f"now has {len(after.outputs)} outputs, not {len(before.outputs)}"
    inputs = _paired([edge.port for edge in before.inputs], [edge.port for edge in after.inputs])
    outputs = _paired(before.outputs, after.outputs)
    both = inputs + outputs
    if aspects := _differing(_TYPE, both):
        is_first = not any(old.shape for old, new in both if old != new)
        change = _transition(aspects, inputs, outputs, says_former=not is_first)
        yield "types-changed", f"{'went through inference: it' if is_first else 'now'} {change}"
    elif aspects := _differing(_LAYOUT, both):
        change = _transition(aspects, inputs, outputs, says_former=True)
        yield "layout-chosen", f"now {change}{_consequence(graph, before, after)}"
    elif any(new.device and not old.device for old, new in both):
        layouts = listed(str(new.physical) for _, new in both if new.device)
        if after.inputs and "virtual" not in definition_of(after).traits:
            text = f"was given a kernel for the model's own {layouts}"
            yield "layout-chosen", text + _consequence(graph, before, after)
        else:
            yield "layout-chosen", f"is now held on the device as {layouts}"
    elif differing := [(old, new) for old, new in both if old != new]:
        yield "changed", _detail(*differing[-1])


def _paired(old: Sequence[Port], new: Sequence[Port]) -> _Pairs:
    return list(zip(old, new, strict=True)) if len(old) == len(new) else []


def _differing(aspects: tuple[_Aspect, ...], pairs: _Pairs) -> list[_Aspect]:
    changed = [(old, new) for old, new in pairs if old != new]
    return [aspect for aspect in aspects if any(aspect(old) != aspect(new) for old, new in changed)]


def _transition(
    aspects: list[_Aspect], inputs: _Pairs, outputs: _Pairs, *, says_former: bool
) -> str:
    """As in `reads NC1HWC0 and FRACTAL_Z, and writes NC1HWC0, instead of NCHW`."""

    def said(port: Port) -> str:
        return " ".join(aspect(port) for aspect in aspects)

    sides = [
        [pair for pair in side if said(pair[0]) != said(pair[1])] for side in (inputs, outputs)
    ]
    reads, writes = (listed(said(new) for _, new in side) for side in sides)
    verb = "writes" if inputs else "gives"
    parts = [f"reads {reads}"] * bool(reads) + [f"{verb} {writes}"] * bool(writes)
    now = f"reads and writes {reads}" if reads == writes else ", and ".join(parts)
    former = listed(said(old) for side in sides for old, _ in side)
    return f"{now}{',' * (',' in now)} instead of {former}" if says_former else now


def _consequence(graph: Graph, before: Node, after: Node) -> str:
    """Whether a new layout follows a producer's, as when a format spreads, or departs from it."""
    followed = None
    for old, edge in zip(before.inputs, after.inputs, strict=False):
        if edge.source and edge.port.is_tensor and old.port != edge.port:
            given = graph.port(edge.source)
            producer = graph[real_source(graph, edge.source).node]
            if not _agree(given, edge.port):
                return f"; {name(producer)} gives {given.physical}, so that edge needs converting"
            if str(old.port.physical) != str(edge.port.physical):
                followed = followed or producer
    return f", following its producer {name(followed)}" if followed else ""


def _agree(given: Port, wanted: Port) -> bool:
    ours, theirs = given.physical, wanted.physical
    is_same_order = ours.format == theirs.format or (given.is_default and wanted.is_default)
    return is_same_order and ours.dtype == theirs.dtype


def _detail(old: Port, new: Port) -> str:
    """A difference that leaves a port's type and layout alone."""
    for what, was, now in (
        ("logical format", old.format, new.format),
        ("device shape", old.physical.shape, new.physical.shape),
        ("shape range", old.shape_range, new.shape_range),
        ("value range", old.value_range, new.value_range),
        ("attributes", dict(old.attrs), dict(new.attrs)),
    ):
        if was != now:
            return f"has a port with the {what} {short(now)} instead of {short(was)}"
    return "has a port with other blocking" if new.device else "no longer has a kernel"
