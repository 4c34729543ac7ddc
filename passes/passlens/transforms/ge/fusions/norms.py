"""LayerNorm and RMSNorm, from the spelled-out forms that exporters write."""

import math

from passlens.engine import Match, Pattern, Rewriter, Step, register
from passlens.ir import Constant, Input, Port, Shape
from passlens.transforms.ge.fusions.base import OnnxFusion, keeps_shape, spelled_out
from passlens.transforms.support.onnx_nodes import integers, rank_of
from passlens.transforms.support.recipes import add_constant, content

_LARGEST_EPSILON = 0.1


def _normalized_dims(match: Match, mean: str = "mean square") -> Shape | None:
    """The dims that a mean covers, if they are known, are the last ones, and stay as ones."""
    node, port = match[mean], match.port("x")
    axes, rank = integers(match.graph, node, "axes", 1), rank_of(port)
    if not axes or not rank or not port.shape or not node.attrs.get("keepdims", 1):
        return None
    is_trailing = sorted(axis % rank for axis in axes) == [*range(rank - len(axes), rank)]
    return dims if is_trailing and min(dims := port.shape[-len(axes) :]) > 0 else None


def _epsilon(match: Match) -> float:
    array = match.value("epsilon")
    return float(array.item()) if array is not None and array.size == 1 else math.nan


def _weight(name: str) -> Pattern:
    def fits(match: Match) -> bool:
        dims, shape = _normalized_dims(match) or (), match.port(name).shape or ()
        return shape == (*[1] * (len(shape) - len(dims)), *dims)

    return Pattern.constant(name).where("has the shape of the normalised axes", fits)


def _normalized(squared: Pattern | str, divided: Pattern | str) -> Pattern:
    """`divided` over the root of the mean square of `squared`, and then times gamma."""
    square = Pattern("Pow", squared, 2) | Pattern("Mul", squared, squared)
    mean = Pattern("ReduceMean", square, ..., name="mean square").where(
        "averages over the last axes, whose dims are known, and keeps them", _normalized_dims
    )
    epsilon = Pattern.constant("epsilon").where(
        f"is one number from 0 to {_LARGEST_EPSILON}",
        lambda match: 0 <= _epsilon(match) <= _LARGEST_EPSILON,
    )
    root = Pattern("Sqrt", Pattern("Add", mean, epsilon))
    inverse = Pattern("Reciprocal", root) | Pattern("Div", 1, root)
    quotient = (Pattern("Div", divided, root) | Pattern("Mul", divided, inverse)).where(
        "works on floats of at most 32 bits",
        lambda match: match.port("x").dtype in ("float32", "float16", "bfloat16"),
    )
    return Pattern("Mul", quotient, _weight("gamma")).optional()


def _fuse(rewriter: Rewriter, match: Match, op: str, **defaults: float) -> None:
    """`defaults` names the op's weights, each with the number that stands for an absent one."""
    dims, inputs = _normalized_dims(match), [match.input("x")]
    assert dims is not None
    port = Port(match.port("x").dtype, dims)

    def weight(name: str) -> Input:
        if name not in match:
            constant = Constant(fill=defaults[name])
        elif match.port(name).shape != dims:
            constant = Constant(derive="reshape", operands=(content(match[name]),))
        else:
            return match.input(name)
        return add_constant(rewriter, match.root, name, constant, port)

    attrs = {"axis": -len(dims), "epsilon": _epsilon(match)}
    match.fuse(rewriter, op, [*inputs, *map(weight, defaults)], attrs)


_MEAN = Pattern("ReduceMean", "x", ..., name="mean").where(
    "averages over the same axes as the variance, and keeps them",
    lambda match: _normalized_dims(match, "mean") == _normalized_dims(match),
)
_CENTERED = Pattern("Sub", "x", _MEAN)


@register
class FuseLayerNorm(OnnxFusion):
    """Fuse (x - mean) / sqrt(variance + epsilon), with gamma and beta if any, into LayerNorm."""

    name = "fuse-layer-norm"
    vendor_name = "LayerNormONNXFusionPass"
    # A model may subtract the mean twice: once for the variance, and once for the result.
    pattern = keeps_shape(
        Pattern(
            "Add", _normalized(_CENTERED, Pattern("Sub", "x", _MEAN)), _weight("beta")
        ).optional()
    )

    def rewrite(self, rewriter: Rewriter, match: Match) -> Step:
        _fuse(rewriter, match, "LayerNormalization", gamma=1.0, beta=0.0)
        why = spelled_out(node=match.root.name, op="LayerNorm", count=len(match.nodes))
        return rewriter.commit(match.root, why, exactness="reassociating")


@register
class FuseRmsNorm(OnnxFusion):
    """Fuse x / sqrt(mean(x^2) + epsilon), with gamma if there is one, into RMSNorm."""

    name = "fuse-rms-norm"
    vendor_name = "RmsNormFusionPass"
    pattern = keeps_shape(_normalized("x", "x"))

    def rewrite(self, rewriter: Rewriter, match: Match) -> Step:
        _fuse(rewriter, match, "RMSNormalization", gamma=1.0)
        why = spelled_out(node=match.root.name, op="RMSNorm", count=len(match.nodes))
        return rewriter.commit(match.root, why, exactness="reassociating")
