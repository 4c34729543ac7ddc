"""A verdict on every conversion of a graph: first the causes that any kind can have."""

from collections.abc import Iterator

from passlens.analysis.explain.dtype_causes import dtype_verdict, dtypes_of, model_cast_verdict
from passlens.analysis.explain.layout_causes import layout_verdict
from passlens.analysis.explain.verdicts import Inquiry, Verdict, named
from passlens.conversions.cost import traffic
from passlens.ir import Device, Node, Ref
from passlens.ir.graph import TRANSDATA_OPS
from passlens.ops import definition_of


def verdicts(inquiry: Inquiry) -> dict[int, Verdict]:
    flow = inquiry.flow
    nodes = [node for node in flow.conversions if node.id not in flow.companions]
    found = dict(_repeats(inquiry, nodes))
    # The dearest come first, since only so many remedies are rehearsed.
    nodes.sort(key=lambda node: -(traffic(node.op, node.inputs[0].port, node.outputs[0]) or 0))
    found |= {node.id: _verdict(inquiry, node) for node in nodes if node.id not in found}
    for node, transdata in _riders(inquiry):
        found[node.id] = _riding(node, transdata, found[transdata.id])
    return found


def _riders(inquiry: Inquiry) -> Iterator[tuple[Node, Node]]:
    """The conversions that are there only for a TransData, each with that TransData."""
    flow, graph = inquiry.flow, inquiry.graph
    transdata = (node for node in flow.conversions if node.op in TRANSDATA_OPS)
    on_edge = {edge: node for node in transdata for edge in flow.through[node.id]}
    for node in flow.conversions:
        edges = flow.through[node.id]
        if node.id in flow.companions:
            yield node, graph[flow.companions[node.id]]
        elif node.op == "Cast" and edges and edges[0] in on_edge:
            ends = {port.physical.dtype for edge in edges for port in (edge.have, edge.want)}
            if len(ends) == 1 and on_edge[edges[0]].outputs[0].physical.dtype not in ends:
                yield node, on_edge[edges[0]]


def _verdict(inquiry: Inquiry, node: Node) -> Verdict:
    flow, is_cast = inquiry.flow, definition_of(node).name == "Cast"
    if node.id not in flow.at_run_time:
        return _on_weights(inquiry, node)
    if node.id not in flow.sources and is_cast:
        return model_cast_verdict(inquiry, node)
    if not (edges := flow.through[node.id]):
        return _loose_end(inquiry, node)
    return (dtype_verdict if is_cast else layout_verdict)(inquiry, node, edges)


def _loose_end(inquiry: Inquiry, node: Node) -> Verdict:
    if node.id not in inquiry.flow.sources:
        return Verdict(node, "unread", "Its input is not connected.", "Connect it, or remove it.")
    source = inquiry.graph[inquiry.flow.sources[node.id].node]
    cause = f"The result of {named(source)} is made {node.outputs[0].physical}, and no op reads it."
    remedy = f"Needed if it is an output of the graph; otherwise remove {source.name}'s result."
    return Verdict(source, "unread", cause, remedy)


def _on_weights(inquiry: Inquiry, node: Node) -> Verdict:
    flow, graph = inquiry.flow, inquiry.graph
    edges = flow.through[node.id] or flow.edges["down"][node.id]
    source = flow.sources.get(node.id) or flow.feed(node)
    if not edges or source is None:
        cause = "It converts a constant that no op reads."
        return Verdict(node, "weight", cause, "Convert the constant once, at load.")
    weight, stored = graph[source.node], graph.port(source)
    reader, wanted = graph[edges[0].reader.node], edges[0].want
    if node.id not in flow.sources:
        had, made = dtypes_of(node)
        cause = f"The model casts {weight.name} from {had} to {made} for {named(reader)}."
        return Verdict(reader, "weight", cause, f"Store {weight.name} as {made}.")
    if stored.physical == wanted.physical:
        cause = (
            f"{weight.name} is held as {named(reader)} reads it, but is converted there and back."
        )
        remedy = "Let the pair cancel: that is the work of the pass eliminate-redundant."
        return Verdict(reader, "cancelling-pair", cause, remedy)
    cause = f"{named(reader)} reads {wanted.physical}, but {weight.name} gives {stored.physical}."
    if not stored.is_default and wanted.is_default:
        return Verdict(
            reader, "packed-weight", cause, f"Leave {weight.name} in {wanted.logical_format}."
        )
    remedy = f"Convert this weight once, at load, and store it as {wanted.physical}."
    return Verdict(reader, "weight", cause, remedy)


def _repeats(inquiry: Inquiry, nodes: list[Node]) -> Iterator[tuple[int, Verdict]]:
    flow = inquiry.flow
    firsts: dict[tuple[Ref, Ref | None, str, Device], Node] = {}
    for node in nodes:
        if (feed := flow.feed(node)) is None:
            continue
        side = node.outputs[0].physical
        if (first := firsts.setdefault((feed, node.owner, node.op, side), node)) is not node:
            source = flow.graph[flow.sources.get(node.id, feed).node]
            cause = f"{source.name} is converted to {side} for each reader, as by {first.name}."
            remedy = f"Convert {source.name} once, ahead of its readers."
            yield node.id, Verdict(source, "repeated", cause, remedy)


def _riding(node: Node, transdata: Node, verdict: Verdict) -> Verdict:
    needs = {
        "Cast": f"works on {transdata.outputs[0].physical.dtype}",
        "Reshape": "needs another rank",
        "Transpose": "needs another axis order",
    }[definition_of(node).name]
    cause = f"{transdata.name} {needs}, and is there because {verdict.cause}"
    # Whether a pair of Casts cancels once its TransData has gone is up to later passes.
    return verdict._replace(cause=cause, offer=None if node.op == "Cast" else verdict.offer)
