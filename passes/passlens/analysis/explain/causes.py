"""Finding the cause of every conversion. Those that a TransData and a Cast share are here."""

from collections.abc import Iterator

from passlens.analysis.explain.context import AnalysisContext, Diagnosis
from passlens.analysis.explain.dtype_causes import diagnose_cast, diagnose_model_cast, dtypes_of
from passlens.analysis.explain.flow import Flow
from passlens.analysis.explain.layout_causes import diagnose_transdata
from passlens.analysis.explain.wording import leftovers
from passlens.analysis.explain.wording.facts import OwnCast
from passlens.conversions.codes import Cause
from passlens.conversions.kinds import is_transdata
from passlens.ir import Device, Node, Ref
from passlens.ops import definition_of


def diagnose_all(context: AnalysisContext) -> dict[int, Diagnosis]:
    """Diagnose each conversion of the graph, by node id."""
    flow = context.flow
    if not any(port.dtype or port.format for node in flow.graph for port in node.ports):
        return {node.id: _undescribed(flow, node) for node in flow.conversions}
    nodes = [node for node in flow.conversions if node.id not in flow.helpers]
    found = dict(_repeats(flow, nodes))
    found |= {node.id: _diagnose(context, node) for node in nodes if node.id not in found}
    for helper, transdata in _helper_conversions(flow):
        culprit, wording, proposals = found[transdata.id]
        wording = leftovers.for_helper(wording, helper=helper, transdata=transdata)
        # Whether a pair of Casts cancels once its TransData has gone is up to later passes.
        found[helper.id] = Diagnosis(culprit, wording, () if helper.op == "Cast" else proposals)
    for node in flow.conversions:
        if found[node.id].culprit.constant is not None:
            found[node.id] = found[node.id]._replace(culprit=_first_reader(flow, node))
    return found


def _first_reader(flow: Flow, node: Node) -> Node:
    """The op that a conversion leads to, or else the conversion itself."""
    edges = flow.through[node.id] or flow.edges["down"][node.id]
    return flow.graph[edges[0].reader.node] if edges else node


def _helper_conversions(flow: Flow) -> Iterator[tuple[Node, Node]]:
    """The conversions that are there only for a TransData, each with that TransData."""
    transdata = filter(is_transdata, flow.conversions)
    on_edge = {edge: node for node in transdata for edge in flow.through[node.id]}
    for node in flow.conversions:
        edges = flow.through[node.id]
        if node.id in flow.helpers:
            yield node, flow.graph[flow.helpers[node.id]]
        elif node.op == "Cast" and edges and edges[0] in on_edge:
            ends = {port.physical.dtype for edge in edges for port in (edge.have, edge.want)}
            if len(ends) == 1 and on_edge[edges[0]].outputs[0].physical.dtype not in ends:
                yield node, on_edge[edges[0]]


def _diagnose(context: AnalysisContext, node: Node) -> Diagnosis:
    flow, is_cast = context.flow, definition_of(node).name == "Cast"
    if node.id not in flow.at_run_time:
        return _on_weights(flow, node)
    if node.id not in flow.sources and is_cast:
        return diagnose_model_cast(context, node)
    if not (edges := flow.through[node.id]):
        return _unused_output(flow, node)
    # An op that reads only the shape follows whatever the others read.
    edges = sorted(
        edges, key=lambda edge: definition_of(flow.graph[edge.reader.node]).name == "Shape"
    )
    found = (diagnose_cast if is_cast else diagnose_transdata)(context, node, edges)
    if (device := flow.graph.attrs.get("device_target")) and found.wording.code == Cause.UNKNOWN_OP:
        wording = leftovers.not_recorded(culprit=found.culprit, device=str(device))
        return Diagnosis(found.culprit, wording)
    return found


def _undescribed(flow: Flow, node: Node) -> Diagnosis:
    reader = _first_reader(flow, node)
    return Diagnosis(reader, leftovers.not_recorded(culprit=reader))


def _unused_output(flow: Flow, node: Node) -> Diagnosis:
    source = flow.graph[flow.sources[node.id].node] if node.id in flow.sources else None
    wording = leftovers.unread(source=source, result=node.outputs[0].physical)
    return Diagnosis(source or node, wording)


def _on_weights(flow: Flow, node: Node) -> Diagnosis:
    graph = flow.graph
    edges = flow.through[node.id] or flow.edges["down"][node.id]
    source = flow.sources.get(node.id) or flow.feed(node)
    if not edges or source is None:
        return Diagnosis(node, leftovers.weight(None))
    weight, have = graph[source.node], graph.port(source)
    reader, want = graph[edges[0].reader.node], edges[0].want
    if node.id not in flow.sources:
        return Diagnosis(reader, leftovers.weight(OwnCast(weight, reader, *dtypes_of(node))))
    stored = leftovers.StoredWeight(weight, have, reader, want)
    if have.physical == want.physical:
        return Diagnosis(reader, leftovers.cancelling_pair(stored))
    if not have.is_default and want.is_default:
        return Diagnosis(reader, leftovers.packed_weight(stored))
    return Diagnosis(reader, leftovers.weight(stored))


def _repeats(flow: Flow, nodes: list[Node]) -> Iterator[tuple[int, Diagnosis]]:
    """The conversions that do again what an earlier one does to the same tensor."""
    firsts: dict[tuple[Ref, Ref | None, str, Device], Node] = {}
    for node in nodes:
        if (feed := flow.feed(node)) is None:
            continue
        result = node.outputs[0].physical
        if (first := firsts.setdefault((feed, node.owner, node.op, result), node)) is not node:
            source = flow.graph[flow.sources.get(node.id, feed).node]
            wording = leftovers.repeated(source=source, first=first, result=result)
            yield node.id, Diagnosis(source, wording)
