"""Turning a remedy into the options of a what-if, where that promises a saving."""

from collections.abc import Callable, Iterable, Iterator
from functools import cached_property
from typing import NamedTuple

from passlens.analysis.explain.demands import Demand, DtypeDemand, FormatDemand, Kernels, Ports
from passlens.analysis.explain.estimates import Changes, Estimator
from passlens.analysis.explain.flow import Edge, Flow
from passlens.analysis.explain.report import Trial
from passlens.analysis.explain.what_if_runs import WhatIfRunner, WhatIfRuns
from passlens.conversions.strategy import Strategy
from passlens.engine.pass_roles import has_role, passes_with_role, strategy_of
from passlens.engine.pass_specs import pass_names
from passlens.engine.pin_specs import write_pin
from passlens.engine.roles import Role
from passlens.engine.settings import Pin
from passlens.ir import Node, Port
from passlens.targets.candidates import table_entry

_MAX_NODES_SEEN = 48
_MAX_RINGS = 4


class Suggestion(NamedTuple):
    """A what-if that fixes a conversion."""

    options: Trial
    saving: int | None
    """As its run found it; None if it was only estimated, or the shapes are dynamic."""


class _Candidate(NamedTuple):
    options: Trial
    changes: Changes
    estimate: int


class WhatIfs:
    """Suggests the what-ifs for one graph. Without a runner it suggests none."""

    def __init__(self, flow: Flow, kernels: Kernels, runner: WhatIfRunner | None) -> None:
        self._flow = flow
        self._kernels = kernels
        self._runs = runner and WhatIfRuns(flow, kernels, runner)
        # For a graph that no run has made, these are the passes of its replan.
        passes = runner.passes if runner else ()
        self._strategy = strategy_of(passes) or Strategy.ON_MISMATCH
        refining = set(passes_with_role(passes, Role.REFINES_KERNELS))
        self._spreads_formats = bool(
            refining.difference(passes_with_role(passes, Role.OPTIMIZES_FORMATS))
        )
        self._is_replan = has_role(passes, Role.RESETS_KERNELS)
        self._own_passes = set(pass_names(kernels.settings.passes))
        self._kernel_changes: dict[tuple[int, Demand], list[_Candidate]] = {}
        self._boundary_changes: dict[tuple[int, Demand], _Candidate] = {}

    def try_kernel_change(
        self, demand: Demand, node: Node, edges: list[Edge], least: int = 1
    ) -> Suggestion | None:
        """Make `node` meet the demand, with as few other ops as it takes to fix `edges`."""
        if not self._runs:
            return None
        if (node.id, demand) not in self._kernel_changes:
            self._kernel_changes[node.id, demand] = list(self._growing_changes(demand, node))
        return self._first_good(self._kernel_changes[node.id, demand], demand, edges, least)

    def try_boundary_change(
        self, demand: Demand, boundary: Node, as_used: Callable[[Port], Port], edges: list[Edge]
    ) -> Suggestion | None:
        """Give an input to the graph, or take its outputs, as its ops have them."""
        wraps_kernels = self._strategy == Strategy.WRAP_AND_CANCEL
        if not self._runs or wraps_kernels or boundary.owner is not None:
            return None
        if (boundary.id, demand) not in self._boundary_changes:
            options = Trial(pins=self._pins(demand, [boundary]))
            changes = {boundary.id: tuple(map(as_used, boundary.ports))}
            candidate = _Candidate(options, changes, self._estimator.saving(changes))
            self._boundary_changes[boundary.id, demand] = candidate
        return self._first_good([self._boundary_changes[boundary.id, demand]], demand, edges)

    def try_force_fp16(self, edges: list[Edge]) -> Suggestion | None:
        """Run in float16 every op that can."""
        return self._first_good([self._forced], self._float16, edges) if self._can_force else None

    def try_fp16_cube(self, edges: list[Edge]) -> Suggestion | None:
        """Run in float16 to lose the TransData of a float32 cube op. Only a run can price that."""
        options = Trial(precision="force-fp16")
        if not self._runs or not self._can_force or not self._runs.can_run(options):
            return None
        saving = self._runs.saving(options, edges, is_cast=False)
        return None if saving is None else Suggestion(options, saving or None)

    @property
    def _can_force(self) -> bool:
        # A replanned graph keeps the dtypes that its compiler chose, whatever the mode.
        is_forced = self._kernels.settings.precision == "force-fp16"
        return bool(self._runs) and not self._is_replan and not is_forced

    def _first_good(
        self, candidates: list[_Candidate], demand: Demand, edges: list[Edge], least: int = 1
    ) -> Suggestion | None:
        """The first candidate that saves `least` bytes by estimate, and that its run confirms."""
        assert self._runs
        is_cast = isinstance(demand, DtypeDemand)
        for options, changes, estimate in candidates:
            hops = (hop for edge in edges for hop in self._estimator.hops(edge, changes))
            if estimate < least or any((hop.op == "Cast") == is_cast for hop in hops):
                continue
            if not self._runs.can_run(options):
                return Suggestion(options, None)
            if (saving := self._runs.saving(options, edges, is_cast)) is not None:
                return Suggestion(options, saving or None)
        return None

    @cached_property
    def _estimator(self) -> Estimator:
        return Estimator(self._flow, self._strategy, self._kernels.target)

    @property
    def _float16(self) -> Demand:
        return DtypeDemand(self._kernels, "float16", "float32")

    @cached_property
    def _forced(self) -> _Candidate:
        demand = self._float16
        wide = (node for node in self._flow.ops if None in map(demand.state, node.ports))
        changes = {
            node.id: ports
            for node in wide
            if not demand.objection(node) and (ports := demand.met_by(node))
        }
        return _Candidate(Trial(precision="force-fp16"), changes, self._estimator.saving(changes))

    def _growing_changes(self, demand: Demand, first: Node) -> Iterator[_Candidate]:
        """Change the node and the ops that would follow it, then each further ring of obstacles."""
        changes: dict[int, Ports] = {}
        ring, seen = [first], {first.id}
        for _ in range(_MAX_RINGS):
            pending, ring, count = ring, [], len(changes)
            for node in pending:
                if (ports := demand.met_by(node)) is None:
                    continue
                if self._is_generated(node) and demand.objection(node):
                    continue
                changes[node.id] = ports
                for other in self._neighbours(demand, node):
                    if other.id not in seen:
                        seen.add(other.id)
                        (ring if demand.objection(other) else pending).append(other)
                    if len(seen) > _MAX_NODES_SEEN:
                        return
            if len(changes) == count:
                return
            if (saving := self._estimator.saving(changes)) > 0:
                yield _Candidate(self._as_options(demand, changes), dict(changes), saving)

    def _neighbours(self, demand: Demand, node: Node) -> Iterator[Node]:
        flow = self._flow
        for direction, edges in flow.edges.items():
            for edge in edges[node.id]:
                is_plain = not demand.state(edge.have) and not demand.state(edge.want)
                if is_plain and edge.source.node in flow.at_run_time:
                    yield flow.graph[edge.far(direction)[0]]

    def _as_options(self, demand: Demand, changes: Changes) -> Trial:
        nodes = list(self._flow.graph.current(sorted(changes)))
        if isinstance(demand, DtypeDemand):
            return Trial(self._pins(demand, nodes))
        supports = {node.name: demand.name for node in nodes if demand.objection(node)}
        if supports and all(self._would_follow(demand, node, changes) for node in nodes):
            return Trial(supports=supports)
        return Trial(self._pins(demand, nodes), supports)

    def _would_follow(self, demand: Demand, node: Node, changes: Changes) -> bool:
        """Whether the pipeline's own rule gives the node the format, so that it needs no pin."""
        flow, kernels = self._flow, self._kernels
        arriving = {
            demand.state(self._estimator.output(edge.source, changes))
            for edge in flow.edges["up"][node.id]
            if edge.source.node in flow.at_run_time
        }
        if self._strategy == Strategy.WRAP_AND_CANCEL:
            return arriving == {demand.name}
        leaving = {demand.state(edge.want) for edge in flow.edges["down"][node.id]}
        is_heavy = table_entry(kernels.target, kernels.request(node)).heavy
        is_enclosed = arriving | leaving <= {demand.name, None}
        return self._spreads_formats and not is_heavy and is_enclosed

    def _pins(self, demand: Demand, nodes: Iterable[Node]) -> dict[str, str]:
        """Pin the nodes to the demand. Each keeps the other half of a pin that it has."""
        pins = {}
        for node in nodes:
            if not self._is_generated(node):
                old, is_format = self._kernels.pin(node), isinstance(demand, FormatDemand)
                new = Pin(demand.name, old.dtype) if is_format else Pin(old.format, demand.name)
                pins[node.name] = write_pin(new)
        return pins

    def _is_generated(self, node: Node) -> bool:
        """Whether the run itself made the node. A what-if can name only those it starts with."""
        return node.inserted_by in self._own_passes
