"""Running a what-if before it is suggested, since greedy kernel selection has non-local effects."""

from collections.abc import Callable
from functools import cached_property
from typing import NamedTuple

from passlens.analysis.explain.demands import Kernels
from passlens.analysis.explain.flow import Edge, Flow
from passlens.analysis.explain.report import Trial
from passlens.analysis.explain.unsupported import can_compile, find_unsupported
from passlens.conversions.cost import Cost, run_time_cost
from passlens.engine.records import encode
from passlens.ir import Graph
from passlens.ops import definition_of

MAX_NODES = 3000
"""How many nodes all the what-ifs of one explanation may run, together."""


class WhatIfRunner(NamedTuple):
    """How to run a what-if. The caller supplies it, since the analysis imports no pass."""

    run: Callable[[Trial], Graph | None]
    """The last graph of the run with these options; None if it fails."""
    passes: tuple[str, ...]
    """The passes of such a run."""
    nodes: int
    """How many nodes such a run starts with."""
    is_replan: bool
    """The explained graph is no run's result, so a saving counts from a plain replan."""


class _Outcome(NamedTuple):
    cost: Cost
    converted: frozenset[tuple[str, int, bool]]
    """Each input that a run-time conversion leads to, and whether that is a Cast."""


class WhatIfRuns:
    """The what-ifs of one explanation. Each is run once, until `MAX_NODES` is used up."""

    def __init__(self, flow: Flow, kernels: Kernels, runner: WhatIfRunner) -> None:
        self._flow = flow
        self._kernels = kernels
        self._runner = runner
        self._limit = MAX_NODES // max(runner.nodes, 1) - runner.is_replan
        self._outcomes: dict[bytes, _Outcome | None] = {}

    def can_run(self, options: Trial) -> bool:
        return len(self._outcomes) < self._limit or encode(options) in self._outcomes

    def saving(self, options: Trial, edges: list[Edge], is_cast: bool) -> int | None:
        """The static bytes that a what-if saves; None unless it gains and fixes the edges."""
        if (key := encode(options)) not in self._outcomes:
            self._outcomes[key] = self._run(options)
        before, after = self._baseline, self._outcomes[key]
        if not before or not after:
            return None
        inputs = {(self._flow.graph[e.reader.node].name, e.reader.index, is_cast) for e in edges}
        is_fixed = inputs.isdisjoint(after.converted) and not inputs.isdisjoint(before.converted)
        saved = before.cost.bytes - after.cost.bytes
        is_no_worse = saved >= 0 and after.cost.dynamic <= before.cost.dynamic
        return saved if is_fixed and is_no_worse and after.cost != before.cost else None

    @cached_property
    def _baseline(self) -> _Outcome | None:
        return self._run(Trial()) if self._runner.is_replan else _outcome(self._flow)

    def _run(self, options: Trial) -> _Outcome | None:
        graph = self._runner.run(options)
        if graph is None:
            return None
        flow, kernels = Flow(graph), Kernels(graph, self._kernels.target, self._kernels.settings)
        return _outcome(flow) if can_compile(find_unsupported(flow, kernels, True)) else None


def _outcome(flow: Flow) -> _Outcome:
    converted = frozenset(
        (flow.graph[edge.reader.node].name, edge.reader.index, definition_of(node).name == "Cast")
        for node in flow.conversions
        if node.id in flow.at_run_time
        for edge in flow.through[node.id]
    )
    return _Outcome(run_time_cost(flow.graph), converted)
