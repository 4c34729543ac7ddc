"""Arithmetic with one known number becomes Muls or Adds, which run in any format."""

import math
from collections.abc import Iterator
from typing import ClassVar

from passlens.engine import Match, Pattern, Rewriter, Step, reason, register
from passlens.ir.dtypes import is_float
from passlens.ir.shapes import element_count
from passlens.transforms.ge.fusions.base import OnnxFusion
from passlens.transforms.support.onnx_nodes import rank_of

_SMALLEST_DIVISOR = 2**-15
"""The reciprocal of a smaller one may not fit into float16."""


class _ScalarFusion(OnnxFusion):
    op: ClassVar[str]

    def matches(self, rewriter: Rewriter) -> Iterator[Match]:
        """Pass over vectors and integers in silence: they are too common to be near matches."""
        for match in super().matches(rewriter):
            port = match.port("scalar")
            if is_float(port.dtype) and element_count(port.shape) == 1:
                yield match

    def rewrite(self, rewriter: Rewriter, match: Match) -> Step | None:
        node, array = match.root, match.value("scalar")
        number = math.nan if array is None else float(array.item())
        divides = node.op == "Div"
        if not math.isfinite(number) or (divides and abs(number) < _SMALLEST_DIVISOR):
            rewriter.decline(node, scalar_unusable(node=node.name, scalar=match["scalar"].name))
        elif (rank_of(match.port("scalar")) or 0) > (rank_of(match.port("x")) or 0):
            rewriter.decline(node, scalar_adds_axes(node=node.name, scalar=match["scalar"].name))
        else:
            match.fuse(rewriter, self.op, ["x"], {"value": 1 / number if divides else number})
            why = scalar_fused(node=node.name, op=self.op)
            return rewriter.commit(node, why, exactness="reassociating" if divides else "exact")
        return None


@register
class FuseScalarMul(_ScalarFusion):
    """Turn a Mul by one known number into Muls."""

    name = vendor_name = "fuse-scalar-mul"  # The vendor's name for it is not known.
    op = "Muls"
    pattern = Pattern("Mul", "x", Pattern.constant("scalar"))


@register
class FuseScalarAdd(_ScalarFusion):
    """Turn an Add of one known number into Adds."""

    name = vendor_name = "fuse-scalar-add"  # The vendor's name for it is not known.
    op = "Adds"
    pattern = Pattern("Add", "x", Pattern.constant("scalar"))


@register
class FuseScalarDiv(_ScalarFusion):
    """Turn a Div by one known number into Muls by its reciprocal."""

    name = "fuse-scalar-div"
    vendor_name = "RealDiv2MulsFusionPass"
    needs = ("ub-fusion",)  # The vendor lists it for every generation before the 950.
    op = "Muls"
    pattern = Pattern("Div", "x", Pattern.constant("scalar"))


@reason("scalar-fused")
def scalar_fused(*, node: str, op: str) -> str:
    return f"One operand of {node} is a known number, which {op} holds as an attribute."


@reason("scalar-unusable")
def scalar_unusable(*, node: str, scalar: str) -> str:
    return f"{node} stays: {scalar} is not known, not finite, or too small to divide by."


@reason("scalar-adds-axes")
def scalar_adds_axes(*, node: str, scalar: str) -> str:
    return f"{node} stays: {scalar} may have more axes than the other operand."
