"""Finding the culprit and the cause of a TransData that runs at every inference."""

from passlens.analysis.explain.context import AnalysisContext, Diagnosis
from passlens.analysis.explain.culprits import SearchResult
from passlens.analysis.explain.demands import FormatDemand
from passlens.analysis.explain.flow import Direction, Edge, opposite
from passlens.analysis.explain.proposals import Lever, Proposal
from passlens.analysis.explain.wording import choices, constraints, leftovers
from passlens.analysis.explain.wording.facts import AtBoundary, Basis, Blocked, Need, Objection
from passlens.conversions.agreement import needs_transdata, same_memory_layout
from passlens.conversions.codes import Cause
from passlens.conversions.cost import traffic
from passlens.conversions.kinds import is_kernel
from passlens.ir import Node, formats
from passlens.ir.shapes import is_static
from passlens.ops import definition_of

_IMAGE_CHANNELS = 4
# These name their op as the culprit wherever it is, not only between two packed ops.
_LOCAL_OBJECTIONS = (Cause.PINNED, Cause.MIXED_KERNEL)


def diagnose_transdata(context: AnalysisContext, node: Node, edges: list[Edge]) -> Diagnosis:
    graph, have, want = context.graph, node.inputs[0].port, node.outputs[0]
    source, reader = graph[edges[0].source.node], graph[edges[0].reader.node]
    if have.is_default and want.is_default:
        wording = choices.axis_order(
            source=source, reader=reader, have=have.physical.format, want=want.physical.format
        )
        return Diagnosis(reader, wording)
    if converted := [edge for edge in edges if not _is_undone(edge)]:
        return _TransData(context, node, converted).diagnose()
    port = edges[0].have
    is_padded_dynamic = not is_static(port.shape) and len(port.shape or ()) < 4
    undone = leftovers.Undone(source, reader, port.physical.format, is_padded_dynamic)
    return Diagnosis(reader, leftovers.cancelling_pair(undone))


def _is_undone(edge: Edge) -> bool:
    """Whether the TransData on an edge come in pairs.

    A compiler may also pack a tensor that is the same in every format; nothing undoes that one.
    """
    return same_memory_layout(edge.have, edge.want) and edge.have.is_default == edge.want.is_default


class _TransData:
    """A TransData with a packed side. `outward` leads away from that, to the plain side."""

    def __init__(self, context: AnalysisContext, node: Node, edges: list[Edge]) -> None:
        have, want = node.inputs[0].port, node.outputs[0]
        self.context, self.graph, self.edges = context, context.graph, edges
        self.packs = not want.is_default
        self.outward: Direction = "up" if self.packs else "down"
        self.packed = want if self.packs else have
        self.plain = have if self.packs else want
        self.format = self.packed.physical.format
        self.size = traffic(node.op, have, want) or 1
        self.demand = FormatDemand(context.kernels, self.format)
        self.search = context.search(self.demand)
        self.inner = self.graph[edges[0].near(self.outward)[0]]
        self.outer = self.graph[edges[0].far(self.outward)[0]]
        self.anchor = self.search.anchor(edges, opposite(self.outward))

    def diagnose(self) -> Diagnosis:
        is_forced = self.anchor or not needs_transdata(self.packed)
        plain = [edge for edge in self.edges if edge.far(self.outward)[1].is_default]
        if is_forced and (boundary := self.context.flow.boundary_at(plain, self.outward)):
            return self._at_boundary(boundary, is_adjacent=True)
        found = self.search.find(self.edges, self.outward)
        found = found or SearchResult("boundary", self.outer.id)
        returns = found.beyond is not None and found.beyond.state == self.format
        if found.kind == "region" and not returns:
            return self._two_steps(found)
        if found.kind == "region" and (cube := self._fp32_cube()):
            wording = choices.fp32_cube(cube=cube, format=self.format)
            return Diagnosis(cube, wording, self.context.narrowing(cube))
        if found.kind == "region":
            return self._left_plain() if found.distance else self._laid_out_anew(found)
        if found.objection and self._is_handed_over:
            return self._handed_over(found, found.objection)
        if found.objection and (returns or found.objection.code in _LOCAL_OBJECTIONS):
            return self._interrupted(found, found.objection)
        if self.anchor is None and needs_transdata(self.packed):
            return self._packed_by_choice()
        if found.objection:
            return self._region_ends(found, found.objection)
        return self._at_boundary(self.graph[found.node], is_adjacent=False)

    @property
    def _need(self) -> Need:
        """Which op needs the format, and why."""
        node = self.anchor or self.inner
        follower = None if node.id == self.inner.id else self.inner
        if not is_kernel(node):
            basis = Basis.HANDED_OVER
        elif self.context.kernels.pin(node).format:
            basis = Basis.PINNED
        elif follower:
            basis = Basis.WORKS_IN
        else:
            basis = Basis.READS if self.packs else Basis.WRITES
        return Need(node, self.format, basis, follower)

    def _at_boundary(self, boundary: Node, *, is_adjacent: bool) -> Diagnosis:
        flow, need = self.context.flow, self._need
        is_image = self.packs and is_adjacent and self._is_image()
        facts = AtBoundary(
            need, boundary, self.packs, self.plain.physical.format, is_image, is_adjacent
        )
        if self.context.kernels.pin(need.node).format:
            return Diagnosis(need.node, constraints.pinned(facts))
        if self.packs and self.format in formats.FILTER:
            return self._weight_as_input(facts)
        # Where paths meet before the op that needs the format, one conversion could do for two.
        is_alone = flow.is_only_way(self.inner, need.node, opposite(self.outward))
        facts = facts._replace(is_needed=is_alone and not is_image and not self._is_handed_over)
        aipp = Proposal(Lever.AIPP, names=(boundary.name,))
        is_direct = is_image and self.outer.id == boundary.id
        return Diagnosis(need.node, constraints.at_end(facts), (aipp,) if is_direct else ())

    @property
    def _is_handed_over(self) -> bool:
        """Whether it is the graph's caller, and no op, that has the tensor packed."""
        return definition_of(self.inner).family == "io" and self.inner.owner is None

    def _handed_over(self, found: SearchResult, objection: Objection) -> Diagnosis:
        obstacle = self.graph[found.node]
        wording = constraints.handed_over(self._blocked(obstacle, objection))
        return Diagnosis(obstacle, wording, self._change_of(obstacle))

    def _change_of(self, node: Node, least: int = 1) -> tuple[Proposal, ...]:
        return self.context.changes.at_op(self.demand, node, self.edges, least)

    def _weight_as_input(self, facts: AtBoundary) -> Diagnosis:
        side, boundary, wording = self.packed.physical, facts.boundary, constraints.weight_as_input
        is_direct = facts.is_adjacent and boundary.id == self.outer.id
        if not (is_direct and side.groups == 1 and len(boundary.outputs) == 1):
            return Diagnosis(facts.need.node, wording(facts))
        port = boundary.outputs[0]
        packed = port.laid_out(side.format, port.physical.dtype, c0=side.c0)
        proposals = self.context.changes.at_input(self.demand, boundary, packed, self.edges)
        return Diagnosis(facts.need.node, wording(facts), proposals)

    def _is_image(self) -> bool:
        shape, axis = self.packed.shape or (), self.packed.logical_format.find("C")
        is_few = len(shape) == 4 and axis > 0 and 0 < shape[axis] <= _IMAGE_CHANNELS
        return self.format == "NC1HWC0" and is_few and min(shape[2], shape[1] + shape[3]) > 1

    def _blocked(self, obstacle: Node, objection: Objection) -> Blocked:
        return Blocked(self._need, obstacle, objection, self.packs, c0=self.packed.physical.c0)

    def _interrupted(self, found: SearchResult, objection: Objection) -> Diagnosis:
        obstacle = self.graph[found.node]
        if self._is_conv1d(obstacle):
            return self._conv1d(obstacle)
        interrupts = objection.code not in _LOCAL_OBJECTIONS
        facts = self._blocked(obstacle, objection)._replace(interrupts=interrupts)
        return Diagnosis(obstacle, constraints.blocked(facts), self._change_of(obstacle))

    def _region_ends(self, found: SearchResult, objection: Objection) -> Diagnosis:
        """If no op further out works in the format, a remedy could only move the conversion."""
        obstacle = self.graph[found.node]
        if found.beyond and self._is_conv1d(obstacle):
            return self._conv1d(obstacle)
        facts = self._blocked(obstacle, objection)
        if self.search.is_met_beyond(obstacle, self.outward):
            return Diagnosis(obstacle, constraints.blocked(facts), self._change_of(obstacle))
        if proposals := self._change_of(obstacle, self.size // 2):
            wording = constraints.blocked(facts._replace(only_shrinks=True))
            return Diagnosis(obstacle, wording, proposals)
        return Diagnosis(facts.need.node, constraints.at_end(facts))

    def _fp32_cube(self) -> Node | None:
        """Find the op at the edge whose float32 blocks are the matrix unit's, and no other op's."""
        target = self.context.kernels.target
        if target.cube_c0("float32") == target.c0("float32"):
            return None
        ends = [self.edges[0].near(self.outward), self.edges[0].far(self.outward)]
        cubes = [
            self.graph[node]
            for node, port in ends
            if (port.physical.dtype, port.physical.c0) == ("float32", target.cube_c0("float32"))
        ]
        return cubes[0] if len(cubes) == 1 else None

    def _is_conv1d(self, obstacle: Node) -> bool:
        """Whether a Conv1d runs as a Conv2D on one row, among ops that work on three dims."""
        ranks = {len(port.shape or ()) for port in obstacle.ports}
        shape = self.packed.physical.shape or ()
        is_one_row = self.format == "NC1HWC0" and shape[2:4].count(1) == 1
        is_convolution = self.anchor and definition_of(self.anchor).family == "convolution"
        return bool(is_one_row and is_convolution and 3 in ranks)

    def _conv1d(self, obstacle: Node) -> Diagnosis:
        convolution = self.anchor or self.inner
        wording = choices.conv1d(convolution=convolution, obstacle=obstacle, is_before=self.packs)
        return Diagnosis(obstacle, wording)

    def _two_steps(self, found: SearchResult) -> Diagnosis:
        assert found.beyond
        state, end = found.beyond.state, self.graph[found.beyond.node]
        beyond = self.context.search(FormatDemand(self.context.kernels, state))
        other = beyond.anchor_of(end, self.outward) or end
        sides = [(self.anchor or self.inner, self.format), (other, state)]
        (first, have), (second, want) = reversed(sides) if self.packs else sides
        reshape = None if found.reshape is None else self.graph[found.reshape]
        wording = choices.two_steps(
            first=first, have=have, second=second, want=want, reshape=reshape
        )
        return Diagnosis(second, wording)

    def _laid_out_anew(self, found: SearchResult) -> Diagnosis:
        """Both ends of one edge have the format, but not the same memory layout."""
        edge = next(each for each in self.edges if each.far(self.outward)[0] == found.node)
        source, reader = self.graph[edge.source.node], self.graph[edge.reader.node]
        wording = choices.laid_out_anew(
            source=source, reader=reader, format=self.format, have=edge.have, want=edge.want
        )
        return Diagnosis(reader, wording)

    def _left_plain(self) -> Diagnosis:
        wording = choices.greedy_choice(
            node=self.outer, format=self.format, is_packed=False, is_own_run=self.context.is_own_run
        )
        return Diagnosis(self.outer, wording, self._change_of(self.outer))

    def _packed_by_choice(self) -> Diagnosis:
        wording = choices.greedy_choice(
            node=self.inner, format=self.format, is_packed=True, is_own_run=self.context.is_own_run
        )
        return Diagnosis(self.inner, wording)
