"""Putting conversions into a graph, and taking them out."""

from collections.abc import Iterable

from passlens.conversions.planning import Hop, cast_hop, packing, unpacking
from passlens.engine import Rewriter
from passlens.ir import Input, Node, Port, Ref, freeze
from passlens.ir.device_shapes import CUBE
from passlens.ir.dtypes import short_name
from passlens.ops import definition_of
from passlens.ops.plumbing import hands_on, is_ordering_input

INTERNAL_OUTPUT = "internal_output"
"""The port attribute that marks an output which another graph reads as the device holds it."""

_RNN_SIZES = ("input_size", "hidden_size")


def add_hops(rewriter: Rewriter, source: Ref, hops: Iterable[Hop], origin: Node) -> list[Node]:
    """Carry out a plan on behalf of `origin`, from which a TransDataRNN takes its sizes."""
    chain = []
    for op, have, want, attrs in hops:
        if op == "TransDataRNN":
            attrs = attrs.updated({key: origin.attrs.get(key, CUBE) for key in _RNN_SIZES})
        node = rewriter.add(op, (Input(source, have),), (want,), origin=origin, attrs=attrs)
        chain.append(node)
        source = Ref(node.id)
    return chain


def add_cast(rewriter: Rewriter, source: Ref, have: Port, dtype: str | None, origin: Node) -> Node:
    return add_hops(rewriter, source, [cast_hop(have, dtype)], origin)[0]


def add_packing(rewriter: Rewriter, source: Ref, want: Port, origin: Node) -> list[Node]:
    return add_hops(rewriter, source, packing(want, want.physical.dtype), origin)


def add_unpacking(rewriter: Rewriter, source: Ref, have: Port, origin: Node) -> list[Node]:
    return add_hops(rewriter, source, unpacking(have, have.physical.dtype), origin)


def splice_after(rewriter: Rewriter, output: Ref, uses: Iterable[Ref], last: Node) -> None:
    """Make `uses` read `last`, which converts `output`. An internal mark moves along."""
    graph = rewriter.graph
    rewriter.redirect(output, last.out(), uses)
    port = graph.port(output)
    if port.attrs.get(INTERNAL_OUTPUT):
        unmarked = port.replace(attrs=port.attrs.without(INTERNAL_OUTPUT))
        rewriter.set_output(graph[output.node], output.index, unmarked)
        marked = graph.port(last.out()).replace(attrs=freeze({INTERNAL_OUTPUT: True}))
        rewriter.set_output(last, 0, marked)
    describe_downstream(rewriter, last.out())


def data_uses(rewriter: Rewriter, output: Ref) -> list[Ref]:
    """The inputs that read an output for its data, and not only to run after it."""
    graph = rewriter.graph
    return [use for use in graph.uses(output) if not is_ordering_input(graph[use.node], use.index)]


def describe_downstream(rewriter: Rewriter, output: Ref) -> None:
    """Copy an output's device side to the plumbing behind it, which has no layout of its own."""
    graph = rewriter.graph
    for use in graph._uses.get(output, ()):
        if definition_of(graph._nodes[use.node]).family == "plumbing":
            break
    else:
        return  # as nearly always, with no sorting and no queue
    pending, seen = [output], {output}
    while pending:
        for use in graph.uses(source := pending.pop()):
            reader = graph[use.node]
            if definition_of(reader).family != "plumbing":
                continue
            device = graph.port(source).device
            passes_it = use.index == 0 and hands_on(reader) and bool(reader.outputs)
            if passes_it or is_ordering_input(reader, use.index):
                port = reader.inputs[use.index].port
                rewriter.set_input(reader, use.index, port=port.with_device(device))
            if passes_it and reader.out() not in seen:
                rewriter.set_output(reader, 0, reader.outputs[0].with_device(device))
                seen.add(reader.out())
                pending.append(reader.out())


def remove_unread(rewriter: Rewriter, nodes: Iterable[Node | None]) -> None:
    """Remove those of `nodes` that nothing reads any more, then the constants only they read."""
    graph = rewriter.graph
    pending = list(nodes)
    for stale in pending:
        if stale is None or stale.id not in graph or is_read(rewriter, node := graph[stale.id]):
            continue
        for edge in node.inputs:
            if edge.source and (producer := graph[edge.source.node]).is_fixed:
                pending.append(producer)
        if graph.followers(node):
            rewriter.bypass(node, ())
        else:
            rewriter.remove(node)


def is_read(rewriter: Rewriter, node: Node) -> bool:
    for index, port in enumerate(node.outputs):
        if rewriter.graph.use_count(Ref(node.id, index)) or port.attrs.get(INTERNAL_OUTPUT):
            return True
    return False


def is_fixed_weight(node: Node) -> bool:
    """Whether it is a constant that nothing may write, which can be converted ahead of time."""
    return node.is_fixed


def cast_text(cast: Node) -> str:
    before, after = cast.inputs[0].port.physical.dtype, cast.outputs[0].physical.dtype
    return f"{short_name(before)} to {short_name(after)}"
