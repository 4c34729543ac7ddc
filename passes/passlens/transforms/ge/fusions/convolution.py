"""Fusions into a convolution: the Pad before it, and a constant offset or factor behind it."""

from passlens.engine import Match, Pattern, Rewriter, Step, reason, register
from passlens.ir.constant import Operand
from passlens.transforms.ge.fusions.base import OnnxFusion
from passlens.transforms.support.filters import MOST_FOLDS, filter_count, new_bias, scaled_filter
from passlens.transforms.support.onnx_nodes import input_value, integers, rank_of
from passlens.transforms.support.recipes import Recipes, content

_LARGEST_PAD = 255


def _is_per_channel(match: Match) -> bool:
    rank, shape = rank_of(match.port("filter")) or 0, match.port("vector").shape
    if shape is None or len(shape) > rank or not (count := filter_count(match["conv"])):
        return False
    batch, channels, *spatial = (*[1] * (rank - len(shape)), *shape)
    return channels in (1, count) and {batch, *spatial} == {1}


def _behind_convolution(op: str) -> Pattern:
    operands, ops = ("x", Pattern.constant("filter")), "Conv|ConvTranspose"
    conv = Pattern(ops, *operands, Pattern.constant("bias"), name="conv") | Pattern(
        ops, *operands, name="conv"
    )
    conv = conv.where(
        f"holds fewer than {MOST_FOLDS} fused nodes",
        lambda match: len(match["conv"].original_names) < MOST_FOLDS,
    )
    vector = Pattern.constant("vector").where("has one float for each channel", _is_per_channel)
    return Pattern(op, conv, vector)


def _vector(match: Match, derived: Recipes) -> Operand:
    """The constant as one element for each channel."""
    given, shape = content(match["vector"]), (filter_count(match["conv"]) or 1,)
    flat = derived("reshape", (max(given.shape or (1,)),), given)
    return flat if flat.shape == shape else derived("mul", shape, flat, derived.filled(1.0, shape))


@register
class FuseConvBias(OnnxFusion):
    """Fold the Add of a constant for each channel into the bias of the convolution before it."""

    name = "fuse-conv-bias"
    vendor_name = "AABiasaddConvFusion"
    pattern = _behind_convolution("Add")

    def rewrite(self, rewriter: Rewriter, match: Match) -> Step:
        conv, derived = match["conv"], Recipes(match.port("filter").dtype)
        bias = _vector(match, derived)
        if "bias" in match:
            bias = derived("add", bias.shape, content(match["bias"]), bias)
        inputs = [*conv.inputs[:2], new_bias(rewriter, conv, bias)]
        match.fuse(rewriter, conv.op, inputs, conv.attrs, into="conv")
        why = channels_folded(conv=conv.name, node=match.root.name, scales=False)
        return rewriter.commit(conv, why, exactness="reassociating")


@register
class FuseConvScale(OnnxFusion):
    """Fold the Mul by a constant for each channel into the weights of the convolution before it."""

    name = "fuse-conv-scale"
    vendor_name = "AConv2dMulFusion"
    pattern = _behind_convolution("Mul")

    def rewrite(self, rewriter: Rewriter, match: Match) -> Step:
        conv, derived = match["conv"], Recipes(match.port("filter").dtype)
        factor = _vector(match, derived)
        inputs = [conv.inputs[0], scaled_filter(rewriter, conv, content(match["filter"]), factor)]
        if "bias" in match:
            bias = derived("mul", factor.shape, content(match["bias"]), factor)
            inputs.append(new_bias(rewriter, conv, bias))
        match.fuse(rewriter, conv.op, inputs, conv.attrs, into="conv")
        why = channels_folded(conv=conv.name, node=match.root.name, scales=True)
        return rewriter.commit(conv, why, exactness="reassociating")


def _pads_with_zeros(match: Match) -> bool:
    pad, graph = match["pad"], match.graph
    if pad.attrs.get("mode", "constant") != "constant" or pad.attrs.get("value"):
        return False
    value = input_value(graph, pad, 2)
    return graph.producer(pad, 2) is None or (value is not None and not value.any())


def _joint_pads(match: Match) -> list[int] | None:
    """The convolution's pads with those of the Pad added, if it can have them."""
    pad, rank = match["pad"], rank_of(match.port("x")) or 0
    given, axes = integers(match.graph, pad, "pads", 1), integers(match.graph, pad, "axes", 3)
    if not given or axes is None or rank < 3 or len(given) != 2 * (len(axes) or rank):
        return None
    places = [axis % rank for axis in axes or range(rank)]
    sides = [dict(zip(places, given[at:], strict=False)) for at in (0, len(places))]
    if min(given) < 0 or any(side.get(axis) for side in sides for axis in (0, 1)):
        return None
    added = [side.get(axis, 0) for side in sides for axis in range(2, rank)]
    own = match.root.attrs.get("pads") or [0] * len(added)
    joint = [sum(pair) for pair in zip(own, added, strict=False)]
    return joint if max(joint) <= _LARGEST_PAD else None


@register
class FusePadConv(OnnxFusion):
    """Add the zeros of a Pad to the pads of the convolution behind it."""

    name = "fuse-pad-conv"
    vendor_name = "PadConv2dFusionPass"
    pattern = Pattern(
        "Conv",
        Pattern("Pad", "x", ..., name="pad")
        .where("pads with zeros", _pads_with_zeros)
        .where(f"only adds known pads, to the spatial axes, up to {_LARGEST_PAD}", _joint_pads),
        ...,
    ).where(
        "states its pads as numbers",
        lambda match: match.root.attrs.get("auto_pad", "NOTSET") in ("NOTSET", "VALID"),
    )

    def rewrite(self, rewriter: Rewriter, match: Match) -> Step:
        conv = match.root
        attrs = conv.attrs.without("auto_pad").updated({"pads": _joint_pads(match)})
        match.fuse(rewriter, conv.op, ["x", *conv.inputs[1:]], attrs)
        why = pad_fused(conv=conv.name, pad=match["pad"].name)
        return rewriter.commit(conv, why, exactness="reassociating")


@reason("channels-folded")
def channels_folded(*, conv: str, node: str, scales: bool) -> str:
    action = "scales" if scales else "shifts"
    return f"{node} only {action} each channel, so the weights of {conv} can do it."


@reason("pad-fused")
def pad_fused(*, conv: str, pad: str) -> str:
    return f"{pad} only adds zeros around the image, which {conv} can do itself."
