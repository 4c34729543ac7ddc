"""insert-conversions, after the trans-node insertion of GE's fusion engine."""

from collections.abc import Iterator

from passlens.conversions.kinds import run_time_nodes
from passlens.conversions.planning import Hop, plan
from passlens.conversions.strategy import Strategy
from passlens.engine import Pass, PassError, Rewriter, Role, Step, register
from passlens.ir import Node, Ref
from passlens.ops.plumbing import data_inputs, real_source
from passlens.transforms.support.editing import add_hops

Made = dict[tuple[Ref, Hop, Ref | None], Ref]
"""The conversions inserted so far, by what they read, what they do and the subgraph they are in."""


@register
class InsertConversions(Pass):
    """Insert TransData and Cast only where an edge's two ends disagree, shared by equal readers."""

    name = "insert-conversions"
    roles = (Role.INSERTS_CONVERSIONS,)
    strategy = Strategy.ON_MISMATCH

    def run(self, rewriter: Rewriter) -> Iterator[Step]:
        graph = rewriter.graph
        at_run_time = run_time_nodes(graph)
        made: Made = {}
        for node in rewriter.nodes():
            for index, source in data_inputs(node):
                origin = real_source(graph, source)
                have, want = graph.port(origin), node.inputs[index].port
                if hops := plan(Strategy.ON_MISMATCH, have, want, origin.node in at_run_time):
                    yield mend_edge(rewriter, node, index, source, hops, made)


def mend_edge(
    rewriter: Rewriter, node: Node, index: int, source: Ref, hops: tuple[Hop, ...], made: Made
) -> Step:
    graph = rewriter.graph
    origin = real_source(graph, source)
    producer, have, want = graph[origin.node], graph.port(origin), node.inputs[index].port
    if have.physical.format == "NC1KHKWHWC0" != want.physical.format:
        text = f"{producer.name} writes NC1KHKWHWC0, a format that no TransData can leave."
        raise PassError(producer, "unconvertible-format", text)
    shared = None
    for hop in hops:
        if (key := (source, hop, node.owner)) in made:
            shared = graph[made[key].node]
        else:
            sized = producer if "hidden_size" in producer.attrs and hop.want.is_default else node
            made[key] = add_hops(rewriter, source, [hop], sized.replace(owner=node.owner))[0].out()
        source = made[key]
    rewriter.set_input(node, index, source)
    text = f"{node.name} reads {want.physical} on input {index}"
    text += f", but {producer.name} gives {have.physical}"
    if shared:
        text += f"; it shares {shared.name} with an earlier reader"
    elif sum(hop.op.startswith("TransData") for hop in hops) > 1:
        text += "; no kernel goes from one packed format to another, so it takes two steps"
    code = "shared-conversion" if shared else "ends-disagree"
    return rewriter.commit(node, code, f"{text}.", input=index, producer=producer.name)
