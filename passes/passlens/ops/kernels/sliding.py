"""Convolutions and pools on arrays with the channels first, for any number of spatial axes.

`onnx.reference` takes up to seconds for one real feature map, and errs on some groups and pads.
"""

import math
from collections.abc import Iterator, Sequence
from functools import reduce

import numpy as np

from passlens.ir.constant import Array
from passlens.ops.shape_rules.onnx_windows import Slide


def convolve(x: Array, filters: Array, bias: Array | None, slides: Sequence[Slide]) -> Array:
    """One matrix product for each group, on the window's cells laid side by side."""
    (batch, channels), places = x.shape[:2], [each.places for each in slides]
    groups, cells = channels // filters.shape[1], list(_cells(_padded(x, slides, 0), slides))
    columns = np.stack(cells, axis=2) if len(cells) > 1 else np.ascontiguousarray(cells[0])
    columns = columns.reshape(batch, groups, math.prod(filters.shape[1:]), math.prod(places))
    rows = np.ascontiguousarray(filters).reshape(groups, len(filters) // groups, -1)
    return _biased((rows @ columns).reshape(batch, len(filters), *places), bias)


def convolve_transposed(
    x: Array, filters: Array, bias: Array | None, slides: Sequence[Slide], groups: int
) -> Array:
    """Add each element's product with the window to the places that the window covers."""
    batch, channels, sizes = len(x), filters.shape[1] * groups, x.shape[2:]
    rows = np.ascontiguousarray(filters).reshape(groups, len(filters) // groups, -1).mT
    products = rows @ x.reshape(batch, groups, x.shape[1] // groups, math.prod(sizes))
    products = products.reshape(batch, channels, math.prod(filters.shape[2:]), *sizes)
    extents = [
        max(each.before + each.size, (size - 1) * each.stride + each.span)
        for each, size in zip(slides, sizes, strict=True)
    ]
    whole = np.zeros((batch, channels, *extents), products.dtype)
    for index, cell in enumerate(_cells(whole, slides, sizes)):
        cell += products[:, :, index]
    return _biased(whole[_unpadded(slides)], bias)


def max_pool(x: Array, slides: Sequence[Slide]) -> Array:
    lowest = np.iinfo(x.dtype).min if x.dtype.kind in "iu" else -np.inf
    return np.asarray(reduce(np.maximum, _cells(_padded(x, slides, lowest), slides)))


def sum_pool(x: Array, slides: Sequence[Slide]) -> Array:
    return np.asarray(reduce(np.add, _cells(_padded(x, slides, 0), slides)))


def average_pool(x: Array, slides: Sequence[Slide], counts_pads: bool) -> Array:
    """What a last window covers beyond the padding is never counted."""
    counts = np.ones((), x.dtype)
    for each in slides:
        starts = np.arange(each.places) * each.stride - each.before
        at = starts[:, None] + np.arange(each.cells) * each.dilation
        is_counted = at < each.size + each.after if counts_pads else (at >= 0) & (at < each.size)
        counts = np.multiply.outer(counts, is_counted.sum(axis=1, dtype=x.dtype))
    return np.asarray(sum_pool(x, slides) / np.maximum(counts, 1))


def _biased(result: Array, bias: Array | None) -> Array:
    if bias is not None:
        result += bias.reshape(-1, *[1] * (result.ndim - 2))
    return result


def _unpadded(slides: Sequence[Slide]) -> tuple[slice, ...]:
    spans = [slice(each.before, each.before + each.size) for each in slides]
    return slice(None), slice(None), *spans


def _padded(x: Array, slides: Sequence[Slide], value: float) -> Array:
    extents = [
        max(each.before + each.size, (each.places - 1) * each.stride + each.span) for each in slides
    ]
    if tuple(extents) == x.shape[2:]:
        return x
    padded = np.full((*x.shape[:2], *extents), value, x.dtype)
    padded[_unpadded(slides)] = x
    return padded


def _cells(padded: Array, slides: Sequence[Slide], places: Sequence[int] = ()) -> Iterator[Array]:
    """For each cell of the window, a view of the elements that it passes over."""
    axes = list(zip(slides, places or [each.places for each in slides], strict=True))
    for cell in np.ndindex(*[each.cells for each in slides]):
        spans = [
            slice(at * each.dilation, at * each.dilation + count * each.stride, each.stride)
            for at, (each, count) in zip(cell, axes, strict=True)
        ]
        yield padded[:, :, *spans]
