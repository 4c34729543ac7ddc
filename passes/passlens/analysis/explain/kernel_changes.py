"""Proposing other kernels, pinned or pretended, where an estimate promises a saving."""

from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property
from typing import NamedTuple

from passlens.analysis.explain.demands import Demand, DtypeDemand, FormatDemand, Kernels, Ports
from passlens.analysis.explain.estimates import Changes, Estimator
from passlens.analysis.explain.flow import Edge, Flow
from passlens.analysis.explain.proposals import Lever, Proposal
from passlens.conversions.codes import Cause
from passlens.conversions.strategy import Strategy
from passlens.engine.pass_roles import passes_with_role, strategy_of
from passlens.engine.pass_specs import pass_names
from passlens.engine.pin_specs import write_pin
from passlens.engine.roles import Role
from passlens.engine.settings import Pin
from passlens.ir import Node, Port
from passlens.ir.dtypes import is_float
from passlens.targets.candidates import table_entry

_MAX_NODES_SEEN = 48
_MAX_RINGS = 4


class _Candidate(NamedTuple):
    proposal: Proposal
    changes: Changes
    estimate: int


class KernelChanges:
    """Proposes for one graph. `passes` are those that a what-if would run, if one can be run."""

    def __init__(self, flow: Flow, kernels: Kernels, passes: Sequence[str]) -> None:
        self._flow = flow
        self._kernels = kernels
        self._can_run = bool(passes)
        self._strategy = strategy_of(passes) or Strategy.ON_MISMATCH
        refining = set(passes_with_role(passes, Role.REFINES_KERNELS))
        self._spreads_formats = bool(
            refining.difference(passes_with_role(passes, Role.OPTIMIZES_FORMATS))
        )
        self._own_passes = set(pass_names(kernels.settings.passes))
        self._candidates: dict[tuple[int, Demand], list[_Candidate]] = {}

    def at_op(
        self, demand: Demand, node: Node, edges: list[Edge], least: int = 1
    ) -> tuple[Proposal, ...]:
        """Make `node` meet the demand, with as few other ops as it takes to fix `edges`."""
        # Narrow integers wrap around, on values that no numeric check is sure to try.
        if not self._can_run or (isinstance(demand, DtypeDemand) and not is_float(demand.wide)):
            return ()
        if (node.id, demand) not in self._candidates:
            self._candidates[node.id, demand] = list(self._growing_changes(demand, node))
        return self._first_good(self._candidates[node.id, demand], demand, edges, least)

    def at_input(
        self, demand: Demand, data: Node, as_read: Port, edges: list[Edge]
    ) -> tuple[Proposal, ...]:
        """Hand an input to the graph as its reader has it."""
        if not self._can_run or self._strategy == Strategy.WRAP_AND_CANCEL:
            return ()
        proposal = Proposal(Lever.PRETEND, "input", pins=self._pins(demand, [data]))
        changes = {data.id: (as_read,) * len(data.ports)}
        candidate = _Candidate(proposal, changes, self._estimator.saving(changes))
        return self._first_good([candidate], demand, edges)

    def _first_good(
        self, candidates: list[_Candidate], demand: Demand, edges: list[Edge], least: int = 1
    ) -> tuple[Proposal, ...]:
        """The first candidate that fixes the edges, and saves `least` bytes by estimate."""
        is_cast = isinstance(demand, DtypeDemand)
        for proposal, changes, estimate in candidates:
            hops = (hop for edge in edges for hop in self._estimator.hops(edge, changes))
            if estimate >= least and not any((hop.op == "Cast") == is_cast for hop in hops):
                return (proposal,)
        return ()

    @cached_property
    def _estimator(self) -> Estimator:
        return Estimator(self._flow, self._strategy, self._kernels.target)

    def _growing_changes(self, demand: Demand, first: Node) -> Iterator[_Candidate]:
        """Change the node and the ops that would follow it, then each further ring of obstacles."""
        changes: dict[int, Ports] = {}
        ring, seen = [first], {first.id}
        for _ in range(_MAX_RINGS):
            pending, ring, count = ring, [], len(changes)
            for node in pending:
                if not self._can_change(demand, node) or (ports := demand.met_by(node)) is None:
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
                yield _Candidate(self._proposal(demand, first, changes), dict(changes), saving)

    def _can_change(self, demand: Demand, node: Node) -> bool:
        """A packed kernel for an op that moves axes would only hide the conversions in itself."""
        objection = demand.objection(node)
        return not objection or not (self._is_generated(node) or objection.code == Cause.RESHAPING)

    def _neighbours(self, demand: Demand, node: Node) -> Iterator[Node]:
        flow = self._flow
        for direction, edges in flow.edges.items():
            for edge in edges[node.id]:
                is_plain = not demand.state(edge.have) and not demand.state(edge.want)
                if is_plain and edge.source.node in flow.at_run_time:
                    yield flow.graph[edge.far(direction)[0]]

    def _proposal(self, demand: Demand, first: Node, changes: Changes) -> Proposal:
        nodes = list(self._flow.graph.current(sorted(changes)))
        proposal = Proposal(Lever.PRETEND, f"{first.op} {demand.name}")
        if isinstance(demand, DtypeDemand):
            return proposal._replace(pins=self._pins(demand, nodes))
        supports = {node.name: demand.name for node in nodes if demand.objection(node)}
        if supports and all(self._would_follow(demand, node, changes) for node in nodes):
            return proposal._replace(supports=supports)
        return proposal._replace(pins=self._pins(demand, nodes), supports=supports)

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
        is_format = isinstance(demand, FormatDemand)
        pin = write_pin(Pin(demand.name) if is_format else Pin(dtype=demand.name))
        return {node.name: pin for node in nodes if not self._is_generated(node)}

    def _is_generated(self, node: Node) -> bool:
        """Whether the run itself made the node. A what-if can name only those it starts with."""
        return node.inserted_by in self._own_passes
