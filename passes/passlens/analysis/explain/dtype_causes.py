"""The culprit, cause and remedy of a Cast that runs at every inference."""

from passlens.analysis.explain.culprits import Finding
from passlens.analysis.explain.demands import DtypeDemand, Objection
from passlens.analysis.explain.flow import SIGNATURE_PASS, Direction, Edge, opposite
from passlens.analysis.explain.verdicts import Inquiry, Verdict, border_text, named, undone
from passlens.conversions.kinds import is_kernel
from passlens.ir import Node
from passlens.ir.dtypes import bit_width, is_float
from passlens.ops import definition_of


def dtypes_of(cast: Node) -> tuple[str, str]:
    sides = cast.inputs[0].port.physical, cast.outputs[0].physical
    return sides[0].dtype or "an unknown dtype", sides[1].dtype or "an unknown dtype"


def dtype_verdict(inquiry: Inquiry, node: Node, edges: list[Edge]) -> Verdict:
    """For a Cast that mends an edge."""
    apart = [edge for edge in edges if edge.have.physical.dtype != edge.want.physical.dtype]
    if apart:
        return _Case(inquiry, node, apart).verdict()
    source, reader = inquiry.graph[edges[0].source.node], inquiry.graph[edges[0].reader.node]
    verdict = undone(source, reader, dtype := edges[0].have.physical.dtype or "one dtype")
    if any(_is_narrower(each, dtype) for each in dtypes_of(node)):
        return verdict._replace(code="round-trip", remedy=f"Keep the tensor in {dtype}.")
    return verdict


def model_cast_verdict(inquiry: Inquiry, node: Node) -> Verdict:
    """For a Cast that belongs to the model's meaning."""
    flow, (had, wanted) = inquiry.flow, dtypes_of(node)
    before, after = flow.edges["up"][node.id][:1], flow.edges["down"][node.id]
    source = flow.graph[before[0].source.node].name if before else "its input"
    reader = flow.graph[after[0].reader.node] if after else None
    if had == wanted and bit_width(had):
        return Verdict(node, "no-change", f"{source} is in {had} already.", "Remove the Cast.")
    if reader and node.inserted_by == SIGNATURE_PASS:
        cause = f"{named(reader)} needs operands of one dtype, {wanted}, and {source} is {had}."
        return Verdict(reader, "mixed-operands", cause, f"Make {source} {wanted} in the model.")
    if verdict := _round_trip(inquiry, node, after, "down") or _round_trip(
        inquiry, node, before, "up"
    ):
        return verdict
    purpose = f" for {named(reader)}" if reader else ""
    cause = f"The model itself casts {source} from {had} to {wanted}{purpose}."
    remedy = f"Needed, unless {source} can be {wanted} from the start."
    return Verdict(node, "model-cast", cause, remedy, needed=True)


def _round_trip(
    inquiry: Inquiry, node: Node, edges: list[Edge], direction: Direction
) -> Verdict | None:
    """Another Cast of the model undoes this one: at once, or past ops that need no wide dtype."""
    graph, (had, wanted) = inquiry.graph, dtypes_of(node)
    outer, middle = (had, wanted) if direction == "down" else (wanted, had)
    others = [graph[edge.far(direction)[0]] for edge in edges]
    if _is_narrower(outer, middle):
        found = inquiry.search(DtypeDemand(inquiry.kernels, outer, middle)).finding(
            edges, direction
        )
        others = [graph[found.node]] if found else []
    casts = [
        each
        for each in others
        if definition_of(each).name == "Cast" and each.inputs and each.outputs
    ]
    if not others or len(casts) < len(others) or any(dtypes_of(c) != (wanted, had) for c in casts):
        return None
    first, second = (node, casts[0]) if direction == "down" else (casts[0], node)
    cause = (
        f"The model casts from {outer} to {middle} at {first.name} and back at {second.name},"
        f" though no op between them needs {middle}."
    )
    return Verdict(first, "round-trip", cause, f"Keep the tensor in {outer}.")


def _is_narrower(one: str, other: str) -> bool:
    return (bit_width(one) or 0) < (bit_width(other) or 0)


class _Case:
    """`outward` leads to the wide side of the Cast."""

    def __init__(self, inquiry: Inquiry, node: Node, edges: list[Edge]) -> None:
        had, wanted = dtypes_of(node)
        self.inquiry, self.graph, self.edges = inquiry, inquiry.graph, edges
        self.narrows = not _is_narrower(had, wanted)
        self.outward: Direction = "up" if self.narrows else "down"
        self.wide, self.narrow = (had, wanted) if self.narrows else (wanted, had)
        self.demand = DtypeDemand(inquiry.kernels, self.narrow, self.wide)
        self.search = inquiry.search(self.demand)
        self.inner = self.graph[edges[0].near(self.outward)[0]]
        self.outer = self.graph[edges[0].far(self.outward)[0]]
        # A dtype is chosen for each op alone, so only an op next to the Cast can demand it.
        inners = (self.graph[edge.near(self.outward)[0]] for edge in edges)
        self.anchor = next(filter(self.demand.is_made_by, inners), None)

    def verdict(self) -> Verdict:
        found = self.search.finding(self.edges, self.outward) or Finding("border", self.outer.id)
        returns = found.beyond is not None and found.beyond.state == self.narrow
        if found.objection:
            return self._obstacle(self.graph[found.node], found.objection, returns)
        is_unforced = self.anchor is None and found.node != self.outer.id and is_kernel(self.outer)
        if (found.kind == "region" and found.distance) or is_unforced:
            return self._left_wide()
        return self._border(self.graph[found.node])

    @property
    def _demand_text(self) -> str:
        """Who wants the narrow dtype."""
        anchor, inner, kernels = self.anchor, self.inner, self.inquiry.kernels
        if anchor and kernels.pin(anchor).dtype:
            return f"{named(anchor)} is pinned to {self.narrow}"
        if anchor:
            return f"{named(anchor)} has no {self.wide} kernel and runs in {self.narrow}"
        if definition_of(inner).name == "Cast":
            return f"the model's {inner.name} works with {self.narrow}"
        if definition_of(inner).family == "io":
            return f"{border_text(inner, not self.narrows)} is {self.narrow}"
        is_narrowed = self.edges[0].near(self.outward)[1].dtype == self.wide
        if self.inquiry.is_own_run and is_narrowed:
            return f"{named(inner)} runs in {self.narrow} under {kernels.settings.precision}"
        if not self.inquiry.is_own_run:
            return f"{named(inner)} was compiled to run in {self.narrow}"
        return f"{named(inner)} runs in {self.narrow}"

    def _border(self, border: Node) -> Verdict:
        culprit, code = self.anchor or self.inner, "entry" if self.narrows else "exit"
        place = border_text(border, self.narrows)
        cause = f"{self._demand_text}, but {place} is {self.wide}."
        if definition_of(border).family != "io":
            remedy = "Needed: the dtype has to change once."
            return Verdict(culprit, code, cause, remedy, needed=True)
        action = "Hand it over" if self.narrows else "Take it"
        remedy = f"Needed while {place} is {self.wide}. {action} in {self.narrow} to lose the Cast."
        offer, edges = None, self.inquiry.flow.edges[opposite(self.outward)][border.id]
        if border.id == self.outer.id and all(
            edge.near(self.outward)[1].physical.dtype == self.narrow for edge in edges
        ):
            offer = self.inquiry.trials.handing_over(
                self.demand, border, lambda port: port.with_device_dtype(self.narrow), self.edges
            )
        return Verdict(culprit, code, cause, remedy, needed=True, offer=offer)

    def _obstacle(self, obstacle: Node, objection: Objection, returns: bool) -> Verdict:
        name = obstacle.name
        fault = "before it cannot give" if self.narrows else "after it cannot take"
        cause = f"{self._demand_text}, but {named(obstacle)} {fault} that: {objection.why}."
        if returns:
            cause = f"{named(obstacle)} interrupts a run of {self.narrow}: {objection.why}."
        elif objection.code not in ("pinned", "model-cast", "mixed-kernel") and (
            self.anchor or self.edges[0].near(self.outward)[1].dtype == self.wide
        ):
            code, side = ("entry", "earlier") if self.narrows else ("exit", "later")
            remedy = (
                f"Needed: no {side} op works in {self.narrow}, so the dtype has to change once."
            )
            return Verdict(self.anchor or self.inner, code, cause, remedy, needed=True)
        remedy = {
            "pinned": f"Drop the pin on {name}.",
            "model-cast": f"Write {self.narrow} in place of {self.wide} at {name}.",
            "control-flow": f"Write the tensors that pass through {name} as {self.narrow}.",
            "mixed-kernel": f"Keep this operand of {name} in {self.wide} all the way.",
        }.get(
            objection.code,
            f"Give {name} a {self.narrow} kernel, or replace it by an op that has one.",
        )
        offer = self.inquiry.trials.meeting(self.demand, obstacle, self.edges)
        return Verdict(obstacle, objection.code, cause, remedy, offer=offer)

    def _left_wide(self) -> Verdict:
        inquiry, outer = self.inquiry, self.outer
        is_own = inquiry.is_own_run and "reset" not in inquiry.kernels.settings.passes
        chooser = f"precision {inquiry.kernels.settings.precision}" if is_own else "the compiler"
        cause = f"{self._demand_text}, but {chooser} keeps {named(outer)} in {self.wide}."
        remedy = f"Run {outer.name} in {self.narrow} too"
        if offer := inquiry.trials.forcing_fp16(self.edges):
            remedy += ", as force-fp16 does"
        offer = offer or inquiry.trials.meeting(self.demand, outer, self.edges)
        remedy += ", and check the accuracy." if is_float(self.narrow) else ", if its values fit."
        return Verdict(self.anchor or outer, "precision-mode", cause, remedy, offer=offer)
