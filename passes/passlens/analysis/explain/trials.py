"""Turning a remedy into the options of a what-if, where that promises a saving."""

from collections.abc import Callable, Iterable, Iterator
from functools import cached_property
from typing import NamedTuple

from passlens.analysis.explain.demands import Demand, DtypeDemand, FormatDemand, Kernels, Ports
from passlens.analysis.explain.flow import Edge, Flow
from passlens.analysis.explain.pricing import Changes, Pricing
from passlens.analysis.explain.rehearsals import Rehearsals, Reruns
from passlens.analysis.explain.report import Trial
from passlens.engine.settings import Pin
from passlens.ir import Node, Port
from passlens.targets.candidates import table_entry
from passlens.transforms import pass_lists

_MAX_NODES_SEEN = 48
_MAX_RINGS = 4


class Offer(NamedTuple):
    trial: Trial
    saving: int | None
    """As its rehearsal found it; None if it was only priced, or the shapes are dynamic."""


class _Priced(NamedTuple):
    trial: Trial
    changes: Changes
    saving: int


class Trials:
    """Without `reruns` nothing is offered."""

    def __init__(self, flow: Flow, kernels: Kernels, reruns: Reruns | None) -> None:
        self._flow = flow
        self._kernels = kernels
        self._rehearsals = reruns and Rehearsals(flow, reruns)
        self._passes = passes = kernels.settings.passes
        is_mindspore = flow.graph.dialect == "mindspore"
        self._wraps_kernels = pass_lists.has(passes, "insert-transdata") if passes else is_mindspore
        self._options: dict[tuple[int, Demand], list[_Priced]] = {}
        self._handed_over: dict[tuple[int, Demand], _Priced] = {}

    def meeting(
        self, demand: Demand, node: Node, edges: list[Edge], least: int = 1
    ) -> Offer | None:
        """Make `node` meet the demand, with as few other ops as it takes to mend `edges`."""
        if not self._rehearsals:
            return None
        if (node.id, demand) not in self._options:
            self._options[node.id, demand] = list(self._widening(demand, node))
        return self._first_good(self._options[node.id, demand], demand, edges, least)

    def handing_over(
        self, demand: Demand, border: Node, as_used: Callable[[Port], Port], edges: list[Edge]
    ) -> Offer | None:
        """Give an input to the graph, or take its outputs, as its ops have them."""
        if not self._rehearsals or self._wraps_kernels or border.owner is not None:
            return None
        if (border.id, demand) not in self._handed_over:
            trial = Trial(pins=self._pins(demand, [border]))
            changes = {border.id: tuple(map(as_used, border.ports))}
            priced = _Priced(trial, changes, self._pricing.saving(changes))
            self._handed_over[border.id, demand] = priced
        return self._first_good([self._handed_over[border.id, demand]], demand, edges)

    def forcing_fp16(self, edges: list[Edge]) -> Offer | None:
        # A replanned graph keeps the dtypes that its compiler chose, whatever the mode.
        is_replanned = not self._passes or pass_lists.has(self._passes, "reset")
        if not self._rehearsals or is_replanned or self._kernels.settings.precision == "force-fp16":
            return None
        return self._first_good([self._forced], self._halving, edges)

    def _first_good(
        self, options: list[_Priced], demand: Demand, edges: list[Edge], least: int = 1
    ) -> Offer | None:
        assert self._rehearsals
        is_cast = isinstance(demand, DtypeDemand)
        for trial, changes, estimate in options:
            hops = (hop for edge in edges for hop in self._pricing.hops(edge, changes))
            if estimate < least or any((hop.op == "Cast") == is_cast for hop in hops):
                continue
            if not self._rehearsals.can_run(trial):
                return Offer(trial, None)
            if (saving := self._rehearsals.saving(trial, edges, is_cast)) is not None:
                return Offer(trial, saving or None)
        return None

    @cached_property
    def _pricing(self) -> Pricing:
        return Pricing(self._flow, self._wraps_kernels)

    @property
    def _halving(self) -> Demand:
        return DtypeDemand(self._kernels, "float16", "float32")

    @cached_property
    def _forced(self) -> _Priced:
        demand = self._halving
        wide = (node for node in self._flow.ops if None in map(demand.state, node.ports))
        changes = {
            node.id: ports
            for node in wide
            if not demand.objection(node) and (ports := demand.met_by(node))
        }
        return _Priced(Trial(precision="force-fp16"), changes, self._pricing.saving(changes))

    def _widening(self, demand: Demand, first: Node) -> Iterator[_Priced]:
        """The node with the ops that would follow it, then with each further ring of obstacles."""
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
            if (saving := self._pricing.saving(changes)) > 0:
                yield _Priced(self._as_options(demand, changes), dict(changes), saving)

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
            demand.state(self._pricing.output(edge.source, changes))
            for edge in flow.edges["up"][node.id]
            if edge.source.node in flow.at_run_time
        }
        if self._wraps_kernels:
            return arriving == {demand.name}
        leaving = {demand.state(edge.want) for edge in flow.edges["down"][node.id]}
        is_spread = not self._passes or pass_lists.has(self._passes, "spread-formats")
        is_heavy = table_entry(kernels.target, kernels.request(node)).heavy
        return is_spread and not is_heavy and arriving | leaving <= {demand.name, None}

    def _pins(self, demand: Demand, nodes: Iterable[Node]) -> dict[str, str]:
        """Each keeps the other half of a pin that it has."""
        new = Pin(demand.name) if isinstance(demand, FormatDemand) else Pin(dtype=demand.name)
        return {
            node.name: f"{new.format or old.format or ''}:{new.dtype or old.dtype or ''}".rstrip(
                ":"
            )
            for node in nodes
            for old in [self._kernels.pin(node)]
            if not self._is_generated(node)
        }

    def _is_generated(self, node: Node) -> bool:
        """A what-if can name only the nodes that a run starts with."""
        return pass_lists.has(self._passes, node.inserted_by) if node.inserted_by else False
