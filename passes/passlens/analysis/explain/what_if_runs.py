"""Running a what-if before it is suggested, since greedy kernel selection has non-local effects."""

from collections.abc import Callable, Sequence
from functools import cached_property
from typing import NamedTuple

from passlens.analysis.explain import prices
from passlens.analysis.explain.demands import Kernels
from passlens.analysis.explain.flow import Flow
from passlens.analysis.explain.report import Trial
from passlens.analysis.explain.unsupported import find_unsupported, new_gaps
from passlens.conversions.cost import Cost, traffic
from passlens.engine.settings import Settings
from passlens.ir import Graph, Node
from passlens.ops import definition_of

MAX_NODES = 30_000
"""How many nodes all the what-ifs of one explanation may run, together."""


class FixSite(NamedTuple):
    """A place in the model where a fix applies."""

    fix: str
    root: str
    nodes: frozenset[str]
    """The model's nodes that it removes or changes there."""


class WhatIfRunner(NamedTuple):
    """How to run a what-if. The caller supplies it, since the analysis imports no pass."""

    run: Callable[[Trial], Graph | None]
    """The last graph of the run with these options; None if it fails."""
    settings: Settings
    """Those that the options change."""
    nodes: int
    """How many nodes such a run starts with."""
    is_replan: bool
    """The explained graph is no run's result, so a saving counts from a plain replan."""
    fix_sites: Callable[[], Sequence[FixSite] | None]
    """None if the fixes cannot be tried on this graph."""
    with_fix: Callable[[str, Sequence[str]], Trial]
    """The what-if that applies a fix at the sites with these roots."""


_Place = tuple[str, int, bool]
"""An input that a conversion leads to, and whether that is a Cast."""


class _Result(NamedTuple):
    cost: Cost
    conversions: int
    places: frozenset[_Place]


class Outcome(NamedTuple):
    """What a what-if was measured to save."""

    saved: Cost
    fewer: int
    """By how much the number of run-time conversions falls."""
    cleared: frozenset[_Place]
    objection: str = ""
    """For a fix, why `passlens fix` would decline it all the same."""

    def removes(self, flow: Flow, conversion: Node) -> bool:
        places = _places(flow, conversion)
        return bool(places) and self.cleared.issuperset(places)


NO_GAIN = Outcome(Cost(0, 0), 0, frozenset())


class WhatIfRuns:
    """The what-ifs of one explanation, until `MAX_NODES` is used up."""

    def __init__(self, flow: Flow, kernels: Kernels, runner: WhatIfRunner) -> None:
        self._flow = flow
        self._kernels = kernels
        self._runner = runner
        self._most = MAX_NODES // max(runner.nodes, 1) - runner.is_replan
        self.count = 0

    @property
    def can_run(self) -> bool:
        return self.count < self._most

    def measure(self, options: Trial, *, is_fix: bool) -> Outcome:
        self.count += 1
        before, after = self._baseline, self._run(options)
        if not before or not after or (options.check_numerics and self._lacks_kernels(after)):
            return NO_GAIN
        result = _result(after)
        saved = Cost(*(old - new for old, new in zip(before.cost, result.cost, strict=True)))
        if min(saved) < 0 or not any(saved):
            return NO_GAIN
        fewer = before.conversions - result.conversions
        objection = self._why_declined(after) if is_fix else ""
        return Outcome(saved, fewer, before.places - result.places, objection)

    def _why_declined(self, fixed: Flow) -> str:
        return prices.why_not_worth(
            self._plan, prices.Plan(fixed.graph, self._runner.settings, fixed)
        )

    @cached_property
    def _plan(self) -> prices.Plan:
        return prices.Plan(self._flow.graph, self._runner.settings, self._flow)

    @cached_property
    def _baseline(self) -> _Result | None:
        flow = self._run(Trial()) if self._runner.is_replan else self._flow
        return _result(flow) if flow else None

    def _run(self, options: Trial) -> Flow | None:
        graph = self._runner.run(options)
        return None if graph is None else Flow(graph)

    def _lacks_kernels(self, after: Flow) -> bool:
        """Whether narrowing left an op without a kernel, and so without its conversions."""
        kernels = Kernels(after.graph, self._kernels.target, self._kernels.settings)
        before = find_unsupported(self._flow, self._kernels, True)
        return bool(new_gaps(before, find_unsupported(after, kernels, True)))


def _places(flow: Flow, conversion: Node) -> list[_Place]:
    edges = flow.through[conversion.id] or flow.edges["down"][conversion.id]
    is_cast = definition_of(conversion).name == "Cast"
    return [(flow.graph[edge.reader.node].name, edge.reader.index, is_cast) for edge in edges]


def _result(flow: Flow) -> _Result:
    nodes = [node for node in flow.conversions if node.id in flow.at_run_time]
    sizes = (traffic(definition_of(n).name, n.inputs[0].port, n.outputs[0]) for n in nodes)
    places = frozenset(place for node in nodes for place in _places(flow, node))
    return _Result(Cost.of(sizes), len(nodes), places)
