"""Running a remedy before it is offered, since a greedy pipeline may answer it in far places."""

from collections.abc import Callable
from functools import cached_property
from typing import NamedTuple

from passlens.analysis.explain.flow import Edge, Flow
from passlens.analysis.explain.report import Trial
from passlens.conversions.cost import traffic
from passlens.engine.records import encode
from passlens.ir import Graph
from passlens.ops import definition_of

MAX_NODES = 3000
"""How many nodes all the rehearsals of one explanation may run, together."""


class Reruns(NamedTuple):
    run: Callable[[Trial], Graph | None]
    """The last graph of the run with a trial's options; None if it fails."""
    nodes: int
    """How many nodes such a run starts with."""
    is_replan: bool
    """The graph under examination is no run's result, so a saving counts from a plain rerun."""


class Outcome(NamedTuple):
    bytes: int
    dynamic: int
    converted: frozenset[tuple[str, int, bool]]
    """Each input that a run-time conversion leads to, and whether that is a Cast."""


class Rehearsals:
    def __init__(self, flow: Flow, reruns: Reruns) -> None:
        self._flow = flow
        self._reruns = reruns
        self._left = MAX_NODES // max(reruns.nodes, 1) - reruns.is_replan
        self._outcomes: dict[bytes, Outcome | None] = {}

    def can_run(self, trial: Trial) -> bool:
        return len(self._outcomes) < self._left or encode(trial) in self._outcomes

    def saving(self, trial: Trial, edges: list[Edge], is_cast: bool) -> int | None:
        """The static bytes that it saves; None unless it saves some, and mends the edges."""
        if (key := encode(trial)) not in self._outcomes:
            self._outcomes[key] = self._rerun(trial)
        before, after = self._baseline, self._outcomes[key]
        if not before or not after:
            return None
        inputs = {(self._flow.graph[e.reader.node].name, e.reader.index, is_cast) for e in edges}
        gains = before.bytes - after.bytes, before.dynamic - after.dynamic
        is_mended = inputs.isdisjoint(after.converted) and not inputs.isdisjoint(before.converted)
        return gains[0] if is_mended and min(gains) >= 0 < max(gains) else None

    @cached_property
    def _baseline(self) -> Outcome | None:
        return self._rerun(Trial()) if self._reruns.is_replan else _outcome(self._flow)

    def _rerun(self, trial: Trial) -> Outcome | None:
        graph = self._reruns.run(trial)
        return None if graph is None else _outcome(Flow(graph))


def _outcome(flow: Flow) -> Outcome:
    nodes = [(n, definition_of(n).name) for n in flow.conversions if n.id in flow.at_run_time]
    sizes = [traffic(op, node.inputs[0].port, node.outputs[0]) for node, op in nodes]
    converted = frozenset(
        (flow.graph[edge.reader.node].name, edge.reader.index, op == "Cast")
        for node, op in nodes
        for edge in flow.through[node.id]
    )
    return Outcome(sum(filter(None, sizes)), sizes.count(None), converted)
