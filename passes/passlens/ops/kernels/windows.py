"""Ops that slide a window over a feature map. They compute with the channels first, as in ONNX."""

from collections.abc import Iterable, Sequence
from functools import reduce
from typing import Any

import numpy as np

from passlens.ir import Shape
from passlens.ir.constant import Array
from passlens.ops.kernels.common import NoKernel, kernel
from passlens.ops.kernels.matrix import bias_of, centered
from passlens.ops.kernels.reference import reference
from passlens.ops.shape_rules.convolution import (
    Dims,
    convolved_map,
    feature_map,
    filter_dims,
    padding_of,
    per_axis,
)
from passlens.ops.site import Site

_MAX_POOLS = ("MaxPool", "MaxPool3D", "GlobalMaxPool")


def same_pads(
    sizes: Shape, window: Shape, strides: Shape, dilations: Shape, more_before: bool = False
) -> list[int]:
    """The padding that keeps a size at stride 1: before each axis, and then after each."""
    totals = [
        max((-(-size // stride) - 1) * stride + (span - 1) * dilation + 1 - size, 0)
        for size, span, stride, dilation in zip(sizes, window, strides, dilations, strict=True)
    ]
    less, more = [total // 2 for total in totals], [total - total // 2 for total in totals]
    return more + less if more_before else less + more


def max_pool(
    x: Array, window: Shape, strides: Shape, dilations: Shape, pads: Sequence[int], rounds_up: bool
) -> Array:
    """One strided slice for each cell of the window."""
    widths, lengths = [(0, 0), (0, 0)], []
    for axis, (size, stride) in enumerate(zip(x.shape[2:], strides, strict=True)):
        before, span = pads[axis], (window[axis] - 1) * dilations[axis] + 1
        room = size + before + pads[axis + len(window)] - span
        moves = -(-room // stride) if rounds_up else room // stride
        moves -= rounds_up and moves * stride >= size + before
        widths.append((before, max(moves * stride + span - size - before, 0)))
        lengths.append(moves * stride + 1)
    lowest = np.iinfo(x.dtype).min if x.dtype.kind in "iu" else -np.inf
    padded = np.pad(x, widths, constant_values=lowest)

    def cells(place: Shape) -> Array:
        spans = zip(np.multiply(place, dilations), lengths, strides, strict=True)
        return padded[:, :, *[slice(start, start + length, by) for start, length, by in spans]]

    return np.asarray(reduce(np.maximum, map(cells, np.ndindex(window))))


def _reordered(array: Array, have: Iterable[str], want: Iterable[str]) -> Array:
    return np.ascontiguousarray(array.transpose([[*have].index(axis) for axis in want]))


def _standard(data: Dims) -> str:
    return "NCDHW" if "D" in data else "NCHW"


def _geometry(site: Site, data: Dims, window: Shape) -> dict[str, Any]:
    strides = tuple(per_axis(site, "strides stride", data).values())
    dilations = tuple(per_axis(site, "dilations dilation", data).values())
    if (padding := padding_of(site, data)) is None:
        sizes = tuple([data[axis] for axis in _standard(data)[2:]])
        is_lower = site.attr("auto_pad") == "SAME_LOWER"
        pads = same_pads(sizes, window, strides, dilations, is_lower)
    else:
        pads = [pair[end] for end in (0, 1) for pair in padding.values()]
    return {"strides": strides, "dilations": dilations, "pads": pads}


def _convolve(site: Site, data: Dims, x: Array, filters: Array, bias: Array | None) -> Array:
    x = _reordered(centered(site, x), data, _standard(data))
    if x.dtype.kind != "f":
        x, filters = x.astype(np.float64), filters.astype(np.float64)
    geometry = _geometry(site, data, filters.shape[2:])
    bias = None if bias is None else bias.ravel()
    result = reference("Conv", x, filters, bias, group=data["C"] // filters.shape[1], **geometry)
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
        window, geometry = x.shape[2:], {"strides": (1,) * (x.ndim - 2)}
        geometry |= {"dilations": geometry["strides"], "pads": (0, 0) * len(window)}
    else:
        sizes = per_axis(site, "ksize kernel_size kernel_shape window", data, None)
        geometry = _geometry(site, data, window := tuple(sizes.values()))
    if is_max:
        result = max_pool(x, window, rounds_up=rounds_up, **geometry)
    else:
        counts_pads = name == "Pooling" or not site.attr("exclusive", True)
        flags = {"ceil_mode": int(rounds_up), "count_include_pad": int(counts_pads)}
        result = reference("AveragePool", x, kernel_shape=window, **flags, **geometry)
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
