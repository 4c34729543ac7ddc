"""Matrix products and normalisations."""

import math

import numpy as np

from passlens.ir.constant import Array
from passlens.ops.kernels.common import NoKernel, kernel
from passlens.ops.kernels.elementwise import along_channels, channel_axis, real_argument
from passlens.ops.kernels.reference import reference
from passlens.ops.shape_rules.common import axis_index, axis_names
from passlens.ops.shape_rules.normalization import normalized_axes
from passlens.ops.site import Site


def accumulating(array: Array) -> Array:
    """Widen small integers, which the matrix unit sums in 32 bits."""
    return array.astype(np.int32) if array.dtype.kind in "iu" and array.itemsize < 4 else array


def centered(site: Site, x: Array) -> Array:
    """Subtract the zero point that the int8 plan of a QDQ model gives a cube op."""
    point = site.attr("x_zero_point")
    return x if point is None else accumulating(x) - int(point)


def bias_of(late_inputs: tuple[Array | None, ...]) -> Array | None:
    """Return the bias. Inputs after it (a quantisation offset, fused operands) have no kernel."""
    if any(array is not None for array in late_inputs[1:]):
        raise NoKernel("inputs past its bias")
    return next(iter(late_inputs), None)


def _product(left: Array, right: Array, bias: Array | None) -> Array:
    operands = (np.ascontiguousarray(accumulating(each)) for each in (left, right))
    product = reference("MatMul", *operands)
    return product if bias is None else product + bias


@kernel("MatMul BatchMatMul MatMulExt")
def matrix_product(site: Site, left: Array, right: Array, *rest: Array | None) -> Array:
    # MindSpore 2 passes the two flags as inputs, where the others have a bias.
    has_flag_inputs = site.has(3) and site.input(3).dtype == "bool"
    left_at, right_at = (2, 3) if has_flag_inputs else (None, None)
    if site.flag("transpose_a transpose_x1 adj_x1 transA", left_at):
        left = left.mT
    if site.flag("transpose_b transpose_x2 adj_x2 transB", right_at):
        right = right.mT
    return _product(centered(site, left), right, None if has_flag_inputs else bias_of(rest))


@kernel("Dense")
def dense(site: Site, x: Array, weight: Array, *rest: Array | None) -> Array:
    return _product(x, weight.T, bias_of(rest))


@kernel("FullyConnection")
def fully_connected(site: Site, x: Array, weight: Array, *rest: Array | None) -> Array:
    rows = x.reshape(*x.shape[: axis_index(site.number("axis", default=1), x.ndim)], -1)
    length, bias = rows.shape[-1], bias_of(rest)
    matrix = weight.reshape(length, -1) if site.flag("transpose") else weight.reshape(-1, length).T
    return _product(rows, matrix, None if bias is None else bias.ravel())


@kernel("Softmax LogSoftmax")
def softmax(site: Site, x: Array, *_: Array) -> Array:
    axes = [axis_index(axis, x.ndim) for axis in site.ints("axes axis", at=1, default=(-1,))]
    last = list(range(x.ndim - len(axes), x.ndim))
    moved = np.moveaxis(x, axes, last)
    rows = np.ascontiguousarray(moved).reshape(-1, math.prod(moved.shape[last[0] :]))
    result = reference(site.base, rows, axis=1)
    return np.moveaxis(result.reshape(moved.shape), last, axes)


@kernel("BatchNorm BNInfer")
def batch_norm(
    site: Site, x: Array, scale: Array, offset: Array, *rest: Array | None
) -> list[Array]:
    """The other outputs are the statistics that it worked with."""
    is_ge, axis = site.dialect == "ge", channel_axis(site, x, scale.size)
    mean, variance, *_ = *rest, None, None
    channels_first = np.moveaxis(x, axis, 1)
    is_training = site.number("is_training", at=5, default=int(is_ge and site.op == "BatchNorm"))
    if is_training or mean is None or variance is None:
        others = (0, *range(2, x.ndim))
        mean, variance = channels_first.mean(others), channels_first.var(others)
    epsilon = real_argument(site, "epsilon", 1e-4 if is_ge else 1e-5, at=6)
    operands = channels_first, scale, offset, mean, variance
    result = reference("BatchNormalization", *operands, epsilon=epsilon)
    return [np.moveaxis(result, 1, axis), mean, variance, mean, variance]


@kernel("Scale")
def scaled(site: Site, x: Array, factor: Array, bias: Array | None = None) -> Array:
    if max(factor.shape, default=1) != factor.size or site.number("axis", default=1) != 1:
        raise NoKernel("other factors than one for each channel")
    result: Array = x * along_channels(site, x, factor)
    return result if bias is None else result + along_channels(site, x, bias)


@kernel("LayerNorm")
def layer_norm(site: Site, x: Array, scale: Array, offset: Array, *_: Array) -> list[Array]:
    default = 1 if site.dialect == "mindspore" else 0
    first = axis_index(site.number("begin_norm_axis axis", at=3, default=default), x.ndim)
    epsilon, axes = real_argument(site, "epsilon", 1e-7, at=5), tuple(range(first, x.ndim))
    result = reference("LayerNormalization", x, scale, offset, axis=first, epsilon=epsilon)
    return [result, x.mean(axes, keepdims=True), x.var(axes, keepdims=True)]


@kernel("LayerNormV4 AddLayerNorm")
def trailing_layer_norm(site: Site, x: Array, second: Array, *rest: Array | None) -> list[Array]:
    """`second` is the other term of the sum, or else the shape to normalise."""
    scale, offset, bias, *_ = *rest, None, None, None
    if site.base == "AddLayerNorm":
        x = x + second if bias is None else x + second + bias
    axes = tuple(range(x.ndim - normalized_axes(site), x.ndim))
    mean = x.mean(axes, keepdims=True)
    inverse = 1 / np.sqrt(x.var(axes, keepdims=True) + real_argument(site, "epsilon", 1e-5))
    result = (x - mean) * inverse * (1 if scale is None else scale)
    return [result if offset is None else result + offset, mean, inverse, x]


@kernel("L2Normalize")
def l2_normalize(site: Site, x: Array) -> Array:
    squares = np.square(x).sum(site.ints("axis", default=(0,)), keepdims=True)
    return np.asarray(x / np.sqrt(np.maximum(squares, real_argument(site, "eps epsilon", 1e-4))))


@kernel("LRN")
def local_response(site: Site, x: Array) -> Array:
    """Its alpha is not divided by the window's size, as ONNX's is."""
    if site.attr("norm_region", "ACROSS_CHANNELS") != "ACROSS_CHANNELS":
        raise NoKernel("a region within a channel")
    size, axis = 2 * site.number("depth_radius", default=5) + 1, axis_names(site, 4).index("C")
    attrs = {
        "alpha": real_argument(site, "alpha", 1) * size,
        "beta": real_argument(site, "beta", 0.5),
        "bias": real_argument(site, "bias", 1),
    }
    return np.moveaxis(reference("LRN", np.moveaxis(x, axis, 1), size=size, **attrs), 1, axis)
