"""clamp-to-fp16: mask constants that would become infinite, and epsilons that would become 0."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from passlens.engine import Fix, Match, Rewriter, Role, Step, reason, register
from passlens.ir import Constant, Graph, Node, Ref
from passlens.ir.constant import Array
from passlens.ops.values import fill_value
from passlens.transforms.fixes import edits
from passlens.transforms.fixes.constant_uses import guards_division, is_kept_from_zero, mask_blocker
from passlens.transforms.inference.sites import site_of

_FP16 = np.finfo(np.float16)
_LARGEST_MASK = 30_000.0
"""Two masks and a score must add up to a finite float16, which ends at 65,504."""
_AS_IF_INFINITE = 1e30
_SMALLEST_EPSILON = float(_FP16.smallest_subnormal)
_WIDE = ("float32", "float64")
_NORMS = (
    *("LayerNormalization", "RMSNormalization", "BatchNormalization"),
    *("InstanceNormalization", "GroupNormalization"),
)


@register
class ClampToFp16(Fix):
    """Clamp mask constants and epsilons to what float16 holds."""

    name = "clamp-to-fp16"
    roles = (Role.PROTECTS_ACCURACY, Role.NEEDS_SOURCE_OPS)

    def matches(self, rewriter: Rewriter) -> Iterator[Match]:
        graph = rewriter.graph
        for node in graph.current([node.id for node in graph.members(None)]):
            if key := _epsilon_attribute(graph, node):
                if 0 < node.attrs.get(key, 1) < _SMALLEST_EPSILON:
                    yield Match(graph, {}, [node])
            elif (values := _values(graph, node)) is not None and _fault(values):
                yield Match(graph, {}, [node])

    def rewrite(self, rewriter: Rewriter, match: Match) -> Step | None:
        graph, node = match.graph, match.root
        if key := _epsilon_attribute(graph, node):
            rewriter.set_attrs(node, **{key: _SMALLEST_EPSILON})
            why = epsilon_raised(node=node.name, to=_SMALLEST_EPSILON)
            return rewriter.commit(node, why, exactness="precision-changing")
        uses, values = graph.uses(node.out()), _values(graph, node)
        assert values is not None
        if _fault(values) == "overflow":
            is_huge = float(np.nanmax(np.abs(values))) > _AS_IF_INFINITE
            blockers = {use: mask_blocker(graph, use, means_infinity=is_huge) for use in uses}
            safe = [use for use, blocker in blockers.items() if blocker is None]
            if not safe and (blocker := next(iter(blockers.values()))):
                rewriter.decline(
                    node, not_a_mask(node=node.name, reader=blocker.name, op=blocker.op)
                )
                return None
            overflows = np.abs(values) > _FP16.max
            clamped = np.where(overflows, np.copysign(_LARGEST_MASK, values), values)
            why = mask_clamped(node=node.name, to=_LARGEST_MASK)
        else:
            if not (safe := [use for use in uses if guards_division(graph, use)]):
                rewriter.decline(node, not_an_epsilon(node=node.name))
                return None
            clamped = np.full_like(values, _SMALLEST_EPSILON)
            why = epsilon_raised(node=node.name, to=_SMALLEST_EPSILON)
        _give(rewriter, node, clamped.astype(values.dtype), safe)
        return rewriter.commit(node, why, exactness="precision-changing")


def _epsilon_attribute(graph: Graph, node: Node) -> str | None:
    if edits.is_op(node, "Clip") and is_kept_from_zero(graph, node):
        return "min"
    return "epsilon" if edits.is_op(node, *_NORMS) else None


def _values(graph: Graph, node: Node) -> Array | None:
    """The elements of a wide float constant, or the one that fills it."""
    if not node.outputs or node.outputs[0].dtype not in _WIDE or not graph.is_used(node):
        return None
    if edits.is_op(node, "ConstantOfShape"):
        fill = fill_value(site_of(graph, node)[1])
        return None if fill is None else np.array([fill], node.outputs[0].dtype)
    if not node.is_fixed or (operand := node.operand) is None:
        return None
    if operand.constant.fill is not None:
        return np.array(operand.constant.fill, operand.dtype)
    # Only a mask is worth reading in full: no filter is added to a tensor.
    if any(edits.is_op(reader, "Add", "Where", "Slice") for reader in graph.consumers(node)):
        return operand.values(graph.weights)
    return operand.small_array(graph.weights)


def _fault(values: Array) -> str | None:
    if (np.abs(values) > _FP16.max).any():
        return "overflow"
    return "underflow" if values.size == 1 and 0 < values.item() < _SMALLEST_EPSILON else None


def _give(rewriter: Rewriter, node: Node, values: Array, uses: list[Ref]) -> None:
    """Make `uses` read the node with other values. Its other readers keep the old ones."""
    if node.is_fixed:
        is_fill = values.shape != node.outputs[0].shape
        constant = Constant(fill=values.item()) if is_fill else rewriter.store(values)
        fields: dict[str, Any] = {"constant": constant}
    else:
        fields = {"attrs": {"value": {**node.attrs["value"], "value": values.tolist()}}}
    if len(uses) < rewriter.graph.use_count(node.out()):
        twin = rewriter.add(
            node.op,
            node.inputs,
            node.outputs,
            origin=node,
            name=f"{node.name}/clamped",
            inserted_by="",
            synthetic=node.synthetic,
        )
        rewriter.redirect(node.out(), twin.out(), uses)
        node = twin
    rewriter.update(node, **fields)


@reason("mask-clamped")
def mask_clamped(*, node: str, to: float) -> str:
    return (
        f"{node} is infinite in float16, which gives NaN when it is multiplied by 0 or masks a "
        f"whole row. A size of {to:,.0f} masks as well."
    )


@reason("epsilon-raised")
def epsilon_raised(*, node: str, to: float) -> str:
    return (
        f"The epsilon of {node} is too small for float16. It is now {to:.1e}, the least that fits."
    )


@reason("not-a-mask")
def not_a_mask(*, node: str, reader: str, op: str) -> str:
    return (
        f"{node} is too large for float16, but it is no mask: its size matters to {reader} ({op})."
    )


@reason("not-an-epsilon")
def not_an_epsilon(*, node: str) -> str:
    return f"{node} is too small for float16, but it does not guard a division, root or logarithm."
