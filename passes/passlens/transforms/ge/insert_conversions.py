"""insert-conversions, after the trans-node insertion of GE's fusion engine."""

from collections.abc import Iterator

from passlens.conversions.kinds import run_time_nodes
from passlens.conversions.planning import Hop, plan
from passlens.conversions.strategy import Strategy
from passlens.engine import Pass, PassError, Rewriter, Role, Step, option, register
from passlens.engine.switches import is_merging_on
from passlens.ir import Node, Ref
from passlens.ir.graph import TRANSDATA_OPS
from passlens.ops.plumbing import data_inputs, real_source
from passlens.transforms.ge import reasons
from passlens.transforms.support.editing import add_hops
from passlens.transforms.support.merging import SHARING_PASS
from passlens.transforms.support.reasons import ends_disagree, unconvertible_format

Made = dict[tuple[Ref, Hop, Ref | None], Ref]
"""The conversions inserted so far, by what they read, what they do and the subgraph they are in."""


@register
class InsertConversions(Pass):
    """Insert TransData and Cast only where an edge's two ends disagree, shared by equal readers."""

    name = "insert-conversions"
    roles = (Role.INSERTS_CONVERSIONS,)
    strategy = Strategy.ON_MISMATCH
    cast_weights_last: bool = option(False, "Lay a weight out before its Cast, as GE did in 2020.")

    def run(self, rewriter: Rewriter) -> Iterator[Step]:
        graph = rewriter.graph
        at_run_time = run_time_nodes(graph) if self.cast_weights_last else graph
        made: Made = {}
        shares = is_merging_on(rewriter, SHARING_PASS)
        for node in rewriter.nodes():
            for index, source in data_inputs(node):
                origin = real_source(graph, source)
                have, want = graph.port(origin), node.inputs[index].port
                if hops := plan(self.strategy, have, want, origin.node not in at_run_time):
                    yield mend_edge(rewriter, node, index, source, hops, made if shares else {})


def mend_edge(
    rewriter: Rewriter, node: Node, index: int, source: Ref, hops: tuple[Hop, ...], made: Made
) -> Step:
    """Insert the planned conversions on one edge. Stored rule ids hold this function's name."""
    graph = rewriter.graph
    origin = real_source(graph, source)
    producer, have, want = graph[origin.node], graph.port(origin), node.inputs[index].port
    if have.physical.format == "NC1KHKWHWC0" != want.physical.format:
        raise PassError(
            producer, unconvertible_format(node=producer.name, format=have.physical.format)
        )
    shared = None
    for hop in hops:
        if (key := (source, hop, node.owner)) in made:
            shared = graph[made[key].node]
        else:
            sized = producer if "hidden_size" in producer.attrs and hop.want.is_default else node
            made[key] = add_hops(rewriter, source, [hop], sized.replace(owner=node.owner))[0].out()
        source = made[key]
    rewriter.set_input(node, index, source)
    reads, gives = str(want.physical), str(have.physical)
    if shared:
        why = reasons.shared_conversion(
            reader=node.name,
            input=index,
            reads=reads,
            producer=producer.name,
            gives=gives,
            shared=shared.name,
        )
    else:
        why = ends_disagree(
            reader=node.name,
            input=index,
            reads=reads,
            producer=producer.name,
            gives=gives,
            transdata=sum(hop.op in TRANSDATA_OPS for hop in hops),
        )
    return rewriter.commit(node, why)
