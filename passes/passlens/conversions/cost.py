"""What conversions cost: the bytes that they read and write at each inference."""

from collections.abc import Iterable
from functools import lru_cache
from typing import NamedTuple

from passlens.conversions.chains import moves_only_ones
from passlens.conversions.kinds import FREE_OPS, is_conversion, run_time_nodes
from passlens.conversions.planning import Hop, plan, transdata_hop
from passlens.conversions.strategy import Strategy
from passlens.ir import Graph, Port
from passlens.ir.shapes import is_static
from passlens.targets import Target


class Cost(NamedTuple):
    bytes: int
    """Moved by the conversions whose size is known."""
    dynamic: int
    """How many more conversions there are, of unknown size."""

    @classmethod
    def of(cls, sizes: Iterable[int | None]) -> "Cost":
        listed = list(sizes)
        return cls(sum(filter(None, listed)), listed.count(None))


def traffic(op: str, have: Port, want: Port) -> int | None:
    """The bytes that a conversion reads and writes, padding included; None if they are dynamic."""
    if op in FREE_OPS:
        return 0
    read, written = have.physical.byte_size, want.physical.byte_size
    return None if read is None or written is None else read + written


@lru_cache(maxsize=8192)
def merged_plan(
    strategy: Strategy, have: Port, want: Port, target: Target | None = None
) -> tuple[Hop, ...]:
    """The plan for an edge as the merging passes leave it, which is what it costs.

    Without a `target`, no TransData is known to do the work of a Transpose.
    """
    table = target.for_ge if target and is_static(have.shape) else None
    hops: list[Hop] = []
    for hop in plan(strategy, have, want):
        is_pair = bool(hops) and (hops[-1].op, hop.op) == ("Transpose", "TransData")
        if is_pair and table and table.converts(hop.op, hops[-1].have, hop.want):
            hop = transdata_hop(hops.pop().have, hop.want)
        hops.append(hop)
    return tuple(
        hop._replace(op="Reshape")
        if hop.op == "Transpose" and moves_only_ones(hop.have.physical.shape, hop.attrs["perm"])
        else hop
        for hop in hops
    )


def edge_cost(
    strategy: Strategy, have: Port, wants: Iterable[Port], target: Target | None = None
) -> Cost:
    """The cost of bringing one tensor to its readers, who share the hops that begin their plans."""
    plans = [merged_plan(strategy, have, want, target) for want in wants]
    beginnings = {hops[: at + 1] for hops in plans for at in range(len(hops))}
    return Cost.of(traffic(hop.op, hop.have, hop.want) for *_, hop in beginnings)


def run_time_cost(graph: Graph) -> Cost:
    """The cost of the conversions in a graph, without those of weights."""
    nodes = filter(is_conversion, graph.current(run_time_nodes(graph)))
    return Cost.of(
        traffic(node.op, node.inputs[0].port, node.outputs[0])
        for node in nodes
        if node.inputs and node.outputs
    )


def run_time_bytes(graph: Graph) -> int:
    """The bytes of `run_time_cost`, which leave out dynamic conversions."""
    return run_time_cost(graph).bytes
