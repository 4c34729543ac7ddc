"""Ops that slide a window over a feature map. They compute with the channels first, as in ONNX."""

from collections.abc import Iterable

import numpy as np

from passlens.ir import Shape
from passlens.ir.constant import Array
from passlens.ops.kernels.common import NoKernel, kernel
from passlens.ops.kernels.matrix import bias_of, centered
from passlens.ops.kernels.reference import reference
from passlens.ops.kernels.sliding import average_pool, convolve, max_pool
from passlens.ops.shape_rules.convolution import (
    Dims,
    convolved_map,
    feature_map,
    filter_dims,
    padding_of,
    per_axis,
)
from passlens.ops.shape_rules.onnx_windows import Slide
from passlens.ops.site import Site

_MAX_POOLS = ("MaxPool", "MaxPool3D", "GlobalMaxPool")


def _reordered(array: Array, have: Iterable[str], want: Iterable[str]) -> Array:
    return np.ascontiguousarray(array.transpose([[*have].index(axis) for axis in want]))


def _standard(data: Dims) -> str:
    return "NCDHW" if "D" in data else "NCHW"


def _slides(site: Site, data: Dims, window: Shape, rounds_up: bool = False) -> list[Slide]:
    strides, padding = per_axis(site, "strides stride", data), padding_of(site, data)
    dilations = per_axis(site, "dilations dilation", data)
    slides = {
        axis: Slide(data[axis], cells, strides[axis], dilations[axis], rounds_up=rounds_up)
        for axis, cells in zip(strides, window, strict=True)
    }
    if padding is None:
        return [each.same(site.attr("auto_pad") == "SAME_LOWER") for each in slides.values()]
    return [slides[axis]._replace(before=pads[0], after=pads[1]) for axis, pads in padding.items()]


def _convolve(site: Site, data: Dims, x: Array, filters: Array, bias: Array | None) -> Array:
    x = _reordered(centered(site, x), data, _standard(data))
    if x.dtype.kind != "f":
        x, filters = x.astype(np.float64), filters.astype(np.float64)
    result = convolve(x, filters, bias, _slides(site, data, filters.shape[2:]))
    return _reordered(result, _standard(data), data)


@kernel("Conv2D Conv3D")
def convolution(site: Site, x: Array, filters: Array, *rest: Array | None) -> Array:
    data = convolved_map(site)
    weight = filter_dims(site, data)
    if data["C"] != weight["C"] * site.number("group groups", default=1):
        data = feature_map(site)
    return _convolve(site, data, x, _reordered(filters, weight, _standard(data)), bias_of(rest))


@kernel("DepthwiseConv2D")
def depthwise_convolution(site: Site, x: Array, filters: Array, *rest: Array | None) -> Array:
    """The filter's N and C hold the channels and their multiplier, in either order."""
    data = feature_map(site)
    weight = filter_dims(site, data)
    filters = _reordered(filters, weight, "CNHW" if weight["C"] == data["C"] else "NCHW")
    return _convolve(site, data, x, filters.reshape(-1, 1, *filters.shape[2:]), bias_of(rest))


@kernel("MaxPool AvgPool MaxPool3D Pooling GlobalAveragePool GlobalMaxPool")
def pooling(site: Site, x: Array, *rest: Array | None) -> Array:
    if any(array is not None for array in rest):
        raise NoKernel("more inputs than one")
    data, name = feature_map(site), site.base
    # Caffe's Pooling has a mode, 0 for the maximum; it rounds up unless told otherwise.
    is_max = not site.flag("mode") if name == "Pooling" else name in _MAX_POOLS
    rounds_up = site.flag("ceil_mode") != (name == "Pooling")
    x = _reordered(x, data, _standard(data))
    if name in ("GlobalAveragePool", "GlobalMaxPool") or site.flag("global_pooling"):
        slides = [Slide(size, size, 1, 1) for size in x.shape[2:]]
    else:
        window = per_axis(site, "ksize kernel_size kernel_shape window", data, None)
        slides = _slides(site, data, tuple(window.values()), rounds_up)
    counts_pads = name == "Pooling" or not site.attr("exclusive", True)
    result = max_pool(x, slides) if is_max else average_pool(x, slides, counts_pads)
    return _reordered(result, _standard(data), data)


@kernel("ResizeBilinear ResizeNearestNeighbor")
def resize(site: Site, x: Array, *_: Array) -> Array:
    data, is_linear = feature_map(site), site.base == "ResizeBilinear"
    mapping, rounding = "asymmetric", "floor"
    if site.flag("align_corners", at=2):
        mapping, rounding = "align_corners", "round_prefer_ceil"
    elif site.flag("half_pixel_centers", at=3):
        mapping, rounding = "half_pixel", "round_prefer_ceil"
    size = np.array([data["N"], data["C"], *site.ints("size", at=1)])
    attrs = {"coordinate_transformation_mode": mapping, "nearest_mode": rounding}
    attrs["mode"] = "linear" if is_linear else "nearest"
    result = reference("Resize", _reordered(x, data, "NCHW"), None, None, size, **attrs)
    return _reordered(result, "NCHW", data)
