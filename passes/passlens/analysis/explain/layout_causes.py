"""The culprit, cause and remedy of a TransData that runs at every inference."""

from passlens.analysis.explain.culprits import Finding
from passlens.analysis.explain.demands import FormatDemand, Objection
from passlens.analysis.explain.flow import Direction, Edge, opposite
from passlens.analysis.explain.verdicts import Inquiry, Verdict, border_text, named, undone
from passlens.conversions.agreement import needs_transdata, same_memory_layout
from passlens.conversions.cost import traffic
from passlens.conversions.kinds import is_kernel
from passlens.ir import Node, Port
from passlens.ir.device_shapes import CUBE
from passlens.ir.shapes import is_static, shape_text
from passlens.ops import definition_of

_FILTER_FORMATS = ("FRACTAL_Z", "FRACTAL_Z_3D", "FRACTAL_Z_C04", "C1HWNCoC0", "FRACTAL_ZN_RNN")
_IMAGE_CHANNELS = 4


def layout_verdict(inquiry: Inquiry, node: Node, edges: list[Edge]) -> Verdict:
    graph, have, want = inquiry.graph, node.inputs[0].port, node.outputs[0]
    source, reader = graph[edges[0].source.node], graph[edges[0].reader.node]
    if have.is_default and want.is_default:
        cause = (
            f"{named(reader)} reads its axes in the order {want.physical.format}, but"
            f" {named(source)} gives {have.physical.format}."
        )
        return Verdict(reader, "axis-order", cause, "Use one data format for both ops.")
    if all(map(_ends_agree, edges)):
        verdict, shape = undone(source, reader, edges[0].have.physical.format), edges[0].have.shape
        if is_static(shape) or len(shape or ()) >= 4:
            return verdict
        remedy = "Give static input shapes: the Reshapes that pad a dynamic shape do not cancel."
        return verdict._replace(remedy=remedy)
    return _Case(inquiry, node, [edge for edge in edges if not _ends_agree(edge)]).verdict()


def _ends_agree(edge: Edge) -> bool:
    return same_memory_layout(edge.have, edge.want) and edge.have.is_default == edge.want.is_default


class _Case:
    """A TransData has a packed side. `outward` leads away from it, to where the tensor is plain."""

    def __init__(self, inquiry: Inquiry, node: Node, edges: list[Edge]) -> None:
        have, want = node.inputs[0].port, node.outputs[0]
        self.inquiry, self.graph, self.edges = inquiry, inquiry.graph, edges
        self.packs = not want.is_default
        self.outward: Direction = "up" if self.packs else "down"
        self.packed = want if self.packs else have
        self.format = self.packed.physical.format
        self.size = traffic(node.op, have, want) or 1
        self.demand = FormatDemand(inquiry.kernels, self.format)
        self.search = inquiry.search(self.demand)
        self.inner = self.graph[edges[0].near(self.outward)[0]]
        self.outer = self.graph[edges[0].far(self.outward)[0]]
        self.anchor = self.search.anchor(edges, opposite(self.outward))

    def verdict(self) -> Verdict:
        found = self.search.finding(self.edges, self.outward) or Finding("border", self.outer.id)
        returns = found.beyond is not None and found.beyond.state == self.format
        if found.kind == "region" and not returns:
            return self._two_steps(found)
        if found.kind == "region":
            return self._left_plain() if found.distance else self._laid_out_anew(found)
        if found.objection and (returns or found.objection.code in ("pinned", "mixed-kernel")):
            return self._interrupted(found, found.objection)
        if self.anchor is None and needs_transdata(self.packed):
            return self._packed_by_choice()
        if found.objection:
            return self._region_ends(found, found.objection)
        return self._border(self.graph[found.node])

    @property
    def _demand_text(self) -> str:
        """Who wants the format, and how it comes to be here."""
        anchor, verb = self.anchor or self.inner, "reads" if self.packs else "writes"
        if not is_kernel(anchor):
            text = f"{anchor.name} is handed over in {self.format}"
        elif self.inquiry.kernels.pin(anchor).format:
            text = f"{named(anchor)} is pinned to {self.format}"
        elif anchor.id == self.inner.id:
            return f"{named(anchor)} {verb} {self.format}"
        else:
            text = f"{named(anchor)} works in {self.format}"
        return text if anchor.id == self.inner.id else f"{text}, which {self.inner.name} follows"

    def _border(self, border: Node) -> Verdict:
        plain = self.edges[0].far(self.outward)[1].physical.format
        anchor, code = self.anchor or self.inner, "entry" if self.packs else "exit"
        cause = f"{self._demand_text}, but {border_text(border, self.packs)} is in {plain}."
        if self.inquiry.kernels.pin(anchor).format:
            return Verdict(anchor, "pinned", cause, f"Drop the pin on {anchor.name}.")
        if self.packs and self.format in _FILTER_FORMATS:
            return self._weight_as_input(border, anchor, cause)
        remedy = (
            f"Needed: the tensor has to {'enter' if self.packs else 'leave'} {self.format} once."
        )
        if self.packs and border.owner is None and self._is_image():
            remedy += " For an image, AIPP can do this as part of the first convolution."
        return Verdict(anchor, code, cause, remedy, needed=True)

    def _weight_as_input(self, border: Node, anchor: Node, cause: str) -> Verdict:
        side, offer = self.packed.physical, None
        if border.id == self.outer.id and side.groups == 1 and len(border.outputs) == 1:
            port = border.outputs[0]
            packed = port.laid_out(side.format, port.physical.dtype, c0=side.c0)
            trials = self.inquiry.trials
            offer = trials.handing_over(self.demand, border, lambda _: packed, self.edges)
        remedy = (
            f"If {border.name} is a weight, make it a constant or hold it in {self.format}, so that"
            " it is converted once at load."
        )
        return Verdict(anchor, "weight-as-input", cause, remedy, offer=offer)

    def _is_image(self) -> bool:
        shape, axis = self.packed.shape or (), self.packed.logical_format.find("C")
        is_few = len(shape) == 4 and axis > 0 and 0 < shape[axis] <= _IMAGE_CHANNELS
        return self.format == "NC1HWC0" and is_few and min(shape[2], shape[1] + shape[3]) > 1

    def _obstacle_text(self, obstacle: Node, objection: Objection) -> str:
        fault = "before it cannot give" if self.packs else "after it cannot take"
        return f"{self._demand_text}, but {named(obstacle)} {fault} that: {objection.why}"

    def _interrupted(self, found: Finding, objection: Objection) -> Verdict:
        obstacle = self.graph[found.node]
        if self._is_lifted(obstacle):
            return self._lifted(obstacle)
        cause = f"{self._obstacle_text(obstacle, objection)}."
        if objection.code not in ("pinned", "mixed-kernel"):
            cause = f"{named(obstacle)} interrupts a run of {self.format}: {objection.why}."
        offer = self.inquiry.trials.meeting(self.demand, obstacle, self.edges)
        remedy = self._remedy(obstacle, objection)
        return Verdict(obstacle, objection.code, cause, remedy, offer=offer)

    def _region_ends(self, found: Finding, objection: Objection) -> Verdict:
        """No op further out works in the format, so a remedy could only move the conversion."""
        obstacle = self.graph[found.node]
        if found.beyond and self._is_lifted(obstacle):
            return self._lifted(obstacle)
        cause = self._obstacle_text(obstacle, objection)
        if offer := self.inquiry.trials.meeting(self.demand, obstacle, self.edges, self.size // 2):
            remedy = f"{self._remedy(obstacle, objection)} A smaller tensor is then converted."
            return Verdict(obstacle, objection.code, f"{cause}.", remedy, offer=offer)
        code, verb, side = (
            ("entry", "enter", "earlier") if self.packs else ("exit", "leave", "later")
        )
        remedy = (
            f"Needed: no {side} op works in {self.format}, so the tensor has to {verb} it once."
        )
        return Verdict(self.anchor or self.inner, code, f"{cause}.", remedy, needed=True)

    def _remedy(self, obstacle: Node, objection: Objection) -> str:
        name, format = obstacle.name, self.format
        return {
            "unaligned-channels": f"Make the channel counts at {name} multiples of"
            f" {self.packed.physical.c0 or CUBE}, so that it can stay in {format}.",
            "reshaping": f"Remove or merge the reshapes and transposes around {name}; if several"
            " ops read the result, make one explicit copy ahead of them.",
            "broadcast": f"Give the operands of {name} one rank, and one size along the axes that"
            f" {format} cuts into blocks; or fold it into the op before it.",
            "unknown-op": f"Give {name} a kernel for {format}, or add its own to the target.",
            "control-flow": f"Move the ops that work in {format} to one side of {name}.",
            "pinned": f"Drop the pin on {name}.",
            "mixed-kernel": f"Compute this operand of {name} outside {format}.",
        }.get(
            objection.code,
            f"Give {name} a kernel for {format}, or replace it by an op that has one.",
        )

    def _is_lifted(self, obstacle: Node) -> bool:
        """A Conv1d runs as a Conv2D on one row, among ops that work on three dims."""
        ranks = {len(port.shape or ()) for port in obstacle.ports}
        shape = self.packed.physical.shape or ()
        is_one_row = self.format == "NC1HWC0" and shape[2:4].count(1) == 1
        is_convolution = self.anchor and definition_of(self.anchor).family == "convolution"
        return bool(is_one_row and is_convolution and 3 in ranks)

    def _lifted(self, obstacle: Node) -> Verdict:
        cause = (
            f"{named(self.anchor or self.inner)} is a 1-D convolution, run on four dims in NC1HWC0,"
            f" but {named(obstacle)} {'before' if self.packs else 'after'} it works on three."
        )
        remedy = (
            "Lift the whole chain to four dims, with one Unsqueeze and one Squeeze at its boundary,"
            " and keep the channels second, so that no Transpose is left between the convolutions."
        )
        return Verdict(obstacle, "conv1d", cause, remedy)

    def _two_steps(self, found: Finding) -> Verdict:
        assert found.beyond
        state, end = found.beyond.state, self.graph[found.beyond.node]
        beyond = self.inquiry.search(FormatDemand(self.inquiry.kernels, state))
        other = beyond.anchor_of(end, self.outward) or end
        sides = [(self.anchor or self.inner, self.format), (other, state)]
        (first, had), (second, wanted) = reversed(sides) if self.packs else sides
        via = "" if found.reshape is None else f", after {self.graph[found.reshape].name}"
        cause = (
            f"{named(first)} works in {had} and {named(second)} in {wanted}{via}; no TransData goes"
            " from one to the other, so it takes two steps."
        )
        remedy = f"Make {first.name} and {second.name} work in one format."
        if {had, wanted} == {"NC1HWC0", "FRACTAL_NZ"}:
            matrix = first if had == "FRACTAL_NZ" else second
            remedy = (
                f"Use one kind of op on both sides: a convolution (1x1, or as large as the feature"
                f" map) in place of {matrix.name} stays in NC1HWC0."
            )
        return Verdict(second, "two-steps", cause, remedy)

    def _laid_out_anew(self, found: Finding) -> Verdict:
        """Both ends of one edge have the format, and still lie differently."""
        edge = next(each for each in self.edges if each.far(self.outward)[0] == found.node)
        source, reader = self.graph[edge.source.node], self.graph[edge.reader.node]
        have, want = _blocking_texts(edge.have, edge.want)
        cause = (
            f"{named(source)} writes {self.format} {have} and {named(reader)} reads it {want},"
            " which puts the elements in another order."
        )
        remedy = (
            f"Give the tensor the same shape and block size at {source.name} and {reader.name}."
        )
        return Verdict(reader, "laid-out-anew", cause, remedy)

    def _left_plain(self) -> Verdict:
        node, format = self.outer, self.format
        offer = self.inquiry.trials.meeting(self.demand, node, self.edges)
        chooser = "kernel choice" if self.inquiry.is_own_run else "the compiler"
        cause = (
            f"{named(node)} lies between ops in {format} and has a kernel for it, but {chooser}"
            " left it in the default format."
        )
        remedy = f"Make {node.name} work in {format}, if that costs its other edges less."
        if offer:
            remedy = f"Pin {node.name} to {format}, or let optimize-formats choose."
        return Verdict(node, "greedy-choice", cause, remedy, offer=offer)

    def _packed_by_choice(self) -> Verdict:
        cause = (
            f"{named(self.inner)} was given a kernel in {self.format}, though neither it nor an op"
            " next to it needs that format."
        )
        remedy = f"Pin {self.inner.name} to the default format, or let optimize-formats choose."
        return Verdict(self.inner, "greedy-choice", cause, remedy)


def _blocking_texts(have: Port, want: Port) -> tuple[str, str]:
    one, other = have.physical, want.physical
    if one.groups != other.groups:
        return f"in {one.groups} groups", f"in {other.groups}"
    if one.c0 and other.c0 and one.c0 != other.c0:
        return f"in blocks of {one.c0}", f"in blocks of {other.c0}"
    return f"as {shape_text(one.shape)}", f"as {shape_text(other.shape)}"
