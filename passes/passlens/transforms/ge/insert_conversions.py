"""insert-conversions, after the trans-node insertion of GE's fusion engine."""

from collections.abc import Iterator
from functools import lru_cache

from passlens.conversions.kinds import run_time_nodes
from passlens.conversions.planning import Hop, plan
from passlens.conversions.strategy import Strategy
from passlens.engine import Pass, PassError, Rewriter, Role, Step, option, register
from passlens.engine.switches import is_merging_on
from passlens.ir import Node, Port, Ref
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
        at_run_time = run_time_nodes(graph) if self.cast_weights_last else None
        made: Made = {}
        shares = is_merging_on(rewriter, SHARING_PASS)
        for node in rewriter.nodes():
            for index, source in data_inputs(node) if node.inputs else ():
                origin = real_source(graph, source)
                casts_last = at_run_time is not None and origin.node not in at_run_time
                have, want = graph.port(origin), node.inputs[index].port
                if hops := plan(self.strategy, have, want, casts_last):
                    may_share = shares and graph.use_count(source) > 1
                    yield mend_edge(
                        rewriter, node, index, origin, hops, made if may_share else None
                    )


def mend_edge(
    rewriter: Rewriter,
    node: Node,
    index: int,
    origin: Ref,
    hops: tuple[Hop, ...],
    made: Made | None,
) -> Step:
    """Insert the planned conversions on one edge. Stored rule ids hold this function's name."""
    graph, source, want = rewriter.graph, node.inputs[index].source, node.inputs[index].port
    assert source is not None
    producer = graph[origin.node]
    have = producer.outputs[origin.index]
    if have.physical.format == "NC1KHKWHWC0" != want.physical.format:
        raise PassError(
            producer, unconvertible_format(node=producer.name, format=have.physical.format)
        )
    shared, transdata = None, 0
    for hop in hops:
        transdata += hop.op in TRANSDATA_OPS
        key = source, hop, node.owner
        if made and (result := made.get(key)):
            shared, source = graph[result.node], result
            continue
        takes_sizes = "hidden_size" in producer.attrs and hop.want.is_default
        sized = producer.replace(owner=node.owner) if takes_sizes else node
        source = add_hops(rewriter, source, [hop], sized)[0].out()
        if made is not None:
            made[key] = source
    rewriter.set_input(node, index, source)
    reads, gives = _side_text(want), _side_text(have)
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
            transdata=transdata,
        )
    return rewriter.commit(node, why)


@lru_cache(maxsize=4096)
def _side_text(port: Port) -> str:
    return str(port.physical)
