"""Ops that forward, rearrange, pick or make elements, and compute nothing."""

import math

import numpy as np

from passlens.ir import Shape
from passlens.ir.constant import Array
from passlens.ops.definition import lookup
from passlens.ops.kernels.common import NoKernel, kernel
from passlens.ops.kernels.reference import reference
from passlens.ops.shape_rules.common import axis_index
from passlens.ops.shape_rules.creation import shape_window
from passlens.ops.shape_rules.indexing import gather_axis, subscript
from passlens.ops.shape_rules.reshaping import joined_inputs, permutation
from passlens.ops.site import Site, Undecidable


def _inferred_shapes(site: Site) -> list[Shape]:
    """For an op that is fully described by the shapes of its outputs."""
    rule = lookup(site.base).shape_rule
    assert rule is not None
    return [port.shape or () for port in rule(site)]


@kernel("Identity IdentityN StopGradient TensorMove MemcpyAsync")
def handed_on(site: Site, *arrays: Array) -> tuple[Array, ...]:
    return arrays


@kernel("TransData TransDataRNN Translate Four2Five Five2Four")
def converted(site: Site, x: Array, *rest: Array | None) -> Array:
    """Reorder the axes if the logical formats differ. Packing is done at the ports."""
    if any(array is not None for array in rest):
        raise NoKernel("an op fused into it")
    have, want = site.input().logical_format, site.outputs[0].logical_format
    if have != want and sorted(have) == sorted(want) and len(have) == x.ndim:
        return x.transpose([have.index(axis) for axis in want])
    return x


@kernel("Reshape Flatten Squeeze Unsqueeze ReFormat")
def reshaped(site: Site, x: Array, *_: Array | None) -> Array:
    try:
        return x.reshape(_inferred_shapes(site)[0])
    except (Undecidable, IndexError):
        if (stated := site.outputs[0].shape) is None:
            raise Undecidable from None
        return x.reshape(stated)


@kernel("Transpose")
def transpose(site: Site, x: Array, *_: Array) -> Array:
    return reference("Transpose", x, perm=permutation(site)) if x.ndim else x


@kernel("Concat Pack")
def joined(site: Site, *arrays: Array) -> Array:
    indices, axis = joined_inputs(site)
    parts = [arrays[index] for index in indices]
    if site.base == "Pack":
        return np.stack(parts, axis)
    return reference("Concat", *parts, axis=axis)


@kernel("Split SplitV")
def split(site: Site, *arrays: Array) -> list[Array]:
    """Its parts tell the axis: it is the one on which they differ from the whole."""
    shapes = _inferred_shapes(site)
    x = next(array for array in arrays if array.ndim == len(shapes[0]))
    axis = next((at for at, dim in enumerate(x.shape) if any(s[at] != dim for s in shapes)), 0)
    return np.split(x, np.cumsum([shape[axis] for shape in shapes[:-1]], dtype=int), axis)


@kernel("Unpack")
def unpack(site: Site, x: Array) -> list[Array]:
    return list(np.moveaxis(x, site.number("axis", default=0), 0))


@kernel("Slice StridedSlice StridedSliceV2")
def sliced(site: Site, x: Array, *_: Array) -> Array:
    return x[tuple(subscript(site))]


@kernel("Gather")
def gather(site: Site, x: Array, indices: Array, *_: Array) -> Array:
    if site.number("batch_dims", at=3, default=0):
        raise NoKernel("batch_dims")
    return reference("Gather", x, indices, axis=gather_axis(site))


@kernel("GatherNd")
def gather_nd(site: Site, x: Array, indices: Array) -> Array:
    return reference("GatherND", x, indices.astype(np.int64))


@kernel("ReverseV2")
def reverse(site: Site, x: Array, *_: Array) -> Array:
    return np.flip(x, site.ints("axis", at=1))


@kernel("Expand")
def expand(site: Site, x: Array, *_: Array) -> Array:
    return np.broadcast_to(x, _inferred_shapes(site)[0])


@kernel("Tile")
def tile(site: Site, x: Array, *_: Array) -> Array:
    return np.tile(x, site.ints("multiples dims", at=1))


@kernel("Pad")
def pad(site: Site, x: Array, _: Array | None = None, value: Array | None = None) -> Array:
    pads = np.ravel(site.required("paddings pads", at=1))
    is_paired = site.attr("paddings_contiguous", "pads" not in site.attrs)
    pairs = pads.reshape(-1, 2) if is_paired else pads.reshape(2, -1).T
    axes = np.arange(len(pairs))
    if site.dialect == "mindspore" and site.op == "PadV3":
        axes = x.ndim - 1 - axes
    mode = str(site.attr("mode", "constant")).lower().replace("circular", "wrap")
    return reference("Pad", x, pairs.T.ravel(), value, axes, mode=mode)


@kernel("Shape")
def shape_of(site: Site, x: Array) -> Array:
    return np.array(x.shape[shape_window(site)], np.int64)


@kernel("Size Rank")
def count_of(site: Site, x: Array) -> Array:
    return np.array(math.prod(x.shape) if site.base == "Size" else x.ndim)


@kernel("Fill")
def fill(site: Site, *arrays: Array) -> Array:
    return np.broadcast_to(arrays[-1].reshape(()), _inferred_shapes(site)[0])


@kernel("Range")
def arithmetic_range(site: Site, start: Array, limit: Array, step: Array, *_: Array) -> Array:
    return reference("Range", *[bound.reshape(()) for bound in (start, limit, step)])


@kernel("OneHot")
def one_hot(site: Site, indices: Array, *rest: Array) -> Array:
    on, off = rest[:2] if "depth" in site.attrs else rest[1:3]
    axis = axis_index(site.number("axis", at=4, default=-1), indices.ndim + 1)
    hits = indices[..., None] == np.arange(site.number("depth", at=1))
    return np.where(np.moveaxis(hits, -1, axis), on, off)
