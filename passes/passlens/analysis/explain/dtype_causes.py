"""Finding the culprit and the cause of a Cast that runs at every inference."""

from passlens.analysis.explain.context import AnalysisContext, Diagnosis
from passlens.analysis.explain.culprits import SearchResult
from passlens.analysis.explain.demands import DtypeDemand
from passlens.analysis.explain.flow import Direction, Edge, is_promotion, opposite
from passlens.analysis.explain.proposals import Lever, Proposal
from passlens.analysis.explain.wording import choices, constraints, leftovers
from passlens.analysis.explain.wording.facts import (
    AtBoundary,
    Basis,
    Blocked,
    Need,
    Objection,
    OwnCast,
)
from passlens.conversions.codes import Cause
from passlens.conversions.kinds import is_kernel
from passlens.ir import Node
from passlens.ir.dtypes import bit_width
from passlens.ops import definition_of

# These name their op as the culprit wherever it is, not only between two narrow ops.
_LOCAL_OBJECTIONS = (Cause.PINNED, Cause.MODEL_CAST, Cause.MIXED_KERNEL)
_USUAL_PAIR = ("float32", "float16")
"""The wide and the narrow dtype that atc has flags for."""


def dtypes_of(cast: Node) -> tuple[str, str]:
    sides = cast.inputs[0].port.physical, cast.outputs[0].physical
    return sides[0].dtype or "an unknown dtype", sides[1].dtype or "an unknown dtype"


def diagnose_cast(context: AnalysisContext, node: Node, edges: list[Edge]) -> Diagnosis:
    """Diagnose a Cast that a compiler put on these edges."""
    converted = [edge for edge in edges if edge.have.physical.dtype != edge.want.physical.dtype]
    if converted:
        return _Cast(context, node, converted).diagnose()
    source, reader = context.graph[edges[0].source.node], context.graph[edges[0].reader.node]
    undone = leftovers.Undone(source, reader, edges[0].have.physical.dtype or "one dtype")
    if any(_is_narrower(each, undone.state) for each in dtypes_of(node)):
        return Diagnosis(reader, leftovers.round_trip(undone))
    return Diagnosis(reader, leftovers.cancelling_pair(undone))


def diagnose_model_cast(context: AnalysisContext, node: Node) -> Diagnosis:
    """Diagnose a Cast that belongs to the model's meaning."""
    flow = context.flow
    before, after = flow.edges["up"][node.id][:1], flow.edges["down"][node.id]
    source = flow.graph[before[0].source.node] if before else None
    reader = flow.graph[after[0].reader.node] if after else None
    cast = OwnCast(source, reader, *dtypes_of(node))
    if cast.have == cast.want and bit_width(cast.have):
        return Diagnosis(node, leftovers.no_change(cast))
    if reader and is_promotion(node):
        return Diagnosis(reader, choices.mixed_operands(cast, reader=reader))
    return (
        _round_trip(context, node, after, "down")
        or _round_trip(context, node, before, "up")
        or Diagnosis(node, constraints.model_cast(cast))
    )


def _round_trip(
    context: AnalysisContext, node: Node, edges: list[Edge], direction: Direction
) -> Diagnosis | None:
    """Find a Cast of the model that undoes this one, at once or past ops that could be narrow."""
    graph, (have, want) = context.graph, dtypes_of(node)
    if not bit_width(have) or not bit_width(want):
        return None  # two unknown dtypes are not known to be the same
    outer, middle = (have, want) if direction == "down" else (want, have)
    others = [graph[edge.far(direction)[0]] for edge in edges]
    if _is_narrower(outer, middle):
        found = context.search(DtypeDemand(context.kernels, outer, middle)).find(edges, direction)
        others = [graph[found.node]] if found else []
    if not others or not all(_is_cast(other, want, have) for other in others):
        return None
    first, second = (node, others[0]) if direction == "down" else (others[0], node)
    facts = leftovers.CastAndBack(first, second, outer, middle)
    return Diagnosis(first, leftovers.round_trip(facts))


def _is_cast(node: Node, have: str, want: str) -> bool:
    is_whole = definition_of(node).name == "Cast" and bool(node.inputs and node.outputs)
    return is_whole and dtypes_of(node) == (have, want)


def _is_narrower(one: str, other: str) -> bool:
    return (bit_width(one) or 0) < (bit_width(other) or 0)


class _Cast:
    """An inserted Cast. `outward` leads to its wide side."""

    def __init__(self, context: AnalysisContext, node: Node, edges: list[Edge]) -> None:
        have, want = dtypes_of(node)
        self.context, self.graph, self.edges = context, context.graph, edges
        self.narrows = not _is_narrower(have, want)
        self.outward: Direction = "up" if self.narrows else "down"
        self.wide, self.narrow = (have, want) if self.narrows else (want, have)
        self.demand = DtypeDemand(context.kernels, self.narrow, self.wide)
        self.search = context.search(self.demand)
        self.inner = self.graph[edges[0].near(self.outward)[0]]
        self.outer = self.graph[edges[0].far(self.outward)[0]]
        self.is_wide_in_model = edges[0].near(self.outward)[1].dtype == self.wide
        # A dtype is chosen for each op alone, so only an op next to the Cast can demand it.
        inners = (self.graph[edge.near(self.outward)[0]] for edge in edges)
        self.anchor = next(filter(self.demand.is_made_by, inners), None)

    def diagnose(self) -> Diagnosis:
        if boundary := self.context.flow.boundary_at(self.edges, self.outward):
            return self._at_boundary(boundary, is_adjacent=True)
        found = self.search.find(self.edges, self.outward)
        found = found or SearchResult("boundary", self.outer.id)
        returns = found.beyond is not None and found.beyond.state == self.narrow
        if found.objection:
            return self._blocked(self.graph[found.node], found.objection, returns)
        is_unforced = self.anchor is None and found.node != self.outer.id and is_kernel(self.outer)
        if (found.kind == "region" and found.distance) or is_unforced:
            return self._left_wide()
        return self._at_boundary(self.graph[found.node], is_adjacent=False)

    @property
    def _need(self) -> Need:
        """Which op needs the narrow dtype, and why."""
        node, precision = self.anchor or self.inner, self.context.kernels.settings.precision
        return Need(node, self.narrow, self._basis, wide=self.wide, precision=precision)

    @property
    def _basis(self) -> Basis:
        if self.anchor:
            is_pinned = self.context.kernels.pin(self.anchor).dtype
            return Basis.PINNED if is_pinned else Basis.NO_WIDE_KERNEL
        if definition_of(self.inner).name == "Cast":
            return Basis.MODEL_CAST
        if definition_of(self.inner).family == "io":
            return Basis.OUTPUT if self.narrows else Basis.INPUT
        if not self.context.is_own_run:
            return Basis.COMPILED
        return Basis.PRECISION if self.is_wide_in_model else Basis.RUNS_IN

    @property
    def _is_usual_pair(self) -> bool:
        return (self.wide, self.narrow) == _USUAL_PAIR

    def _at_boundary(self, boundary: Node, *, is_adjacent: bool) -> Diagnosis:
        need, inward = self._need, opposite(self.outward)
        readers = self.context.flow.edges[inward][boundary.id] if self.narrows else ()
        is_shared = any(edge.want.physical.dtype != self.narrow for edge in readers)
        facts = AtBoundary(
            need, boundary, self.narrows, self.wide, is_adjacent=is_adjacent, is_shared=is_shared
        )
        wording = constraints.at_end(facts)
        if is_shared or not (is_adjacent and self._is_usual_pair):
            return Diagnosis(need.node, wording, self._widening())
        lever = Lever.FP16_INPUTS if self.narrows else Lever.FP16_OUTPUTS
        return Diagnosis(need.node, wording, (Proposal(lever, names=(boundary.name,)),))

    def _blocked(self, obstacle: Node, objection: Objection, returns: bool) -> Diagnosis:
        facts = Blocked(self._need, obstacle, objection, self.narrows, interrupts=returns)
        ends_region = not returns and objection.code not in _LOCAL_OBJECTIONS
        ends_region = ends_region and not self.search.is_met_beyond(obstacle, self.outward)
        if ends_region and (self.anchor or self.is_wide_in_model):
            return Diagnosis(facts.need.node, constraints.at_end(facts), self._widening())
        changes = self.context.changes.at_op(self.demand, obstacle, self.edges)
        return Diagnosis(obstacle, constraints.blocked(facts), self._widening() + changes)

    def _widening(self) -> tuple[Proposal, ...]:
        """Propose to keep the model's dtype in a narrow op that has only wide neighbours."""
        flow, node = self.context.flow, self.inner
        far_ports = (
            edge.far(direction)[1]
            for direction, edges in flow.edges.items()
            for edge in edges[node.id]
            if edge.source.node in flow.at_run_time
        )
        is_lone = all(port.physical.dtype != self.narrow for port in far_ports)
        can_widen = is_kernel(node) and self._basis is Basis.PRECISION and not node.inserted_by
        return (Proposal(Lever.KEEP_DTYPE, names=(node.name,)),) if is_lone and can_widen else ()

    def _left_wide(self) -> Diagnosis:
        context, need = self.context, self._need
        listing = context.listing(self.outer)
        wording = choices.precision_mode(
            need=need,
            wide_op=self.outer,
            precision=need.precision if context.is_own_run and not context.is_replan else None,
            flag=listing and f"--{listing[0]}",
        )
        flags = context.narrowing(self.outer) if self._is_usual_pair else ()
        changes = context.changes.at_op(self.demand, self.outer, self.edges)
        return Diagnosis(self.anchor or self.outer, wording, self._widening() + flags + changes)
