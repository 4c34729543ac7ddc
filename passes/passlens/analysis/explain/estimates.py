"""Estimating what new kernels for a few ops would save, with all other kernel choices fixed."""

from collections import Counter, defaultdict
from collections.abc import Mapping
from functools import lru_cache

from passlens.analysis.explain.demands import Ports
from passlens.analysis.explain.flow import Edge, Flow
from passlens.conversions.cost import edge_cost
from passlens.conversions.planning import Hop, plan
from passlens.conversions.strategy import Strategy
from passlens.ir import Port, Ref
from passlens.targets import Target

_DYNAMIC_BYTES = 1 << 20
"""What a conversion of unknown size counts as, to rank what-ifs. It is never shown."""

Changes = Mapping[int, Ports]
"""By node id, its new inputs and then its new outputs."""


class Estimator:
    def __init__(self, flow: Flow, strategy: Strategy, target: Target) -> None:
        self._flow = flow
        self._strategy = strategy
        self._target = target
        self._wanted: defaultdict[Ref, Counter[Port]] = defaultdict(Counter)
        for edges in flow.edges["up"].values():
            for edge in edges:
                self._wanted[edge.source][edge.want] += 1

    def saving(self, changes: Changes) -> int:
        """The bytes saved on the tensors that a changed node reads or writes."""
        flow, wanted = self._flow, self._wanted
        after: dict[Ref, Counter[Port]] = {}
        for node in flow.graph.current(changes):
            for output in map(node.out, range(len(node.outputs))):
                after.setdefault(output, wanted[output].copy())
            for edge in flow.edges["up"][node.id]:
                wants = after.setdefault(edge.source, wanted[edge.source].copy())
                wants[edge.want] -= 1
                wants[changes[node.id][edge.reader.index]] += 1
        return sum(
            _price(flow.graph.port(output), frozenset(wanted[output]), self._strategy, self._target)
            - _price(self.output(output, changes), frozenset(+wants), self._strategy, self._target)
            for output, wants in after.items()
            if output.node in flow.at_run_time
        )

    def hops(self, edge: Edge, changes: Changes) -> tuple[Hop, ...]:
        ports = changes.get(edge.reader.node)
        want = ports[edge.reader.index] if ports else edge.want
        return plan(self._strategy, self.output(edge.source, changes), want)

    def output(self, output: Ref, changes: Changes) -> Port:
        node = self._flow.graph[output.node]
        ports = changes.get(node.id)
        return ports[len(node.inputs) + output.index] if ports else node.outputs[output.index]


@lru_cache(maxsize=8192)
def _price(have: Port, wants: frozenset[Port], strategy: Strategy, target: Target) -> int:
    cost = edge_cost(strategy, have, wants, target)
    return cost.bytes + cost.dynamic * _DYNAMIC_BYTES
