"""Ops that pick elements out of a tensor."""

from types import EllipsisType

from passlens.ir import UNKNOWN_DIM, Port, Shape
from passlens.ir.shapes import has_rank
from passlens.ops.shape_rules.common import (
    axis_index,
    resized,
    shape_rule,
    shaped,
    sizes,
    stated_dtype,
    with_dim,
)
from passlens.ops.site import ShapeError, Site, Undecidable

Index = slice | int | EllipsisType | None
"""One entry of a NumPy subscript. Here the ellipsis is a slice whose bounds are not known."""

_MASKS = ("begin_mask", "end_mask", "ellipsis_mask", "new_axis_mask", "shrink_axis_mask")
_WHOLE = slice(None)


def gather_axis(site: Site) -> int:
    return axis_index(site.number("axis", at=2, default=0), len(site.shape()))


@shape_rule("Gather")
def gather(site: Site) -> list[Port]:
    picked = site.shape(1)[site.number("batch_dims", at=3, default=0) :]
    return [shaped(site.input(), with_dim(site.shape(), gather_axis(site), *picked))]


@shape_rule("GatherNd")
def gather_nd(site: Site) -> list[Port]:
    indices = site.shape(1)
    if not indices or indices[-1] < 0:
        raise Undecidable
    return [shaped(site.input(), [*indices[:-1], *site.shape()[indices[-1] :]])]


def subscript(site: Site) -> list[Index]:
    """What a Slice or StridedSlice of any dialect takes, with one entry for each axis."""
    if site.base == "StridedSlice":
        return _strided_subscript(site)
    if site.base == "StridedSliceV2":
        if any(site.flag(mask) for mask in _MASKS):
            raise Undecidable
        return _onnx_subscript(site)
    return _onnx_subscript(site) if site.dialect == "onnx" else _sized_subscript(site)


def _onnx_subscript(site: Site) -> list[Index]:
    rank, starts, ends = len(site.shape()), site.required("starts", 1), site.required("ends", 2)
    axes = site.ints("axes", at=3, default=tuple(range(len(starts))))
    steps = site.argument("steps", at=4) or (1,) * len(starts)
    if not len(starts) == len(ends) == len(axes) == len(steps) or 0 in steps:
        raise ShapeError("it needs one start, one end and one non-zero step for each axis")
    entries: list[Index] = [_WHOLE] * rank
    for axis, *bounds in zip(axes, starts, ends, steps, strict=True):
        at = axis_index(axis, rank)
        entries[at] = ... if None in bounds else _clamped(site.shape()[at], *bounds)
    return entries


def _clamped(dim: int, start: int, end: int, step: int) -> slice:
    """Backwards, a start before the first element means the first, and the largest int no end."""
    if step > 0 or dim < 1:
        return slice(start, end, step)
    return slice(max(start, -dim), None if end in (2**31 - 1, 2**63 - 1) else end, step)


def _sized_subscript(site: Site) -> list[Index]:
    shape, begins, lengths = site.shape(), site.ints("offsets begin", 1), site.ints("size", 2)
    if not len(shape) == len(begins) == len(lengths):
        raise ShapeError(f"it needs an offset and a size for each of {len(shape)} dims")
    for dim, begin, length in zip(shape, begins, lengths, strict=True):
        if 0 <= dim < begin + max(length, 0):
            raise ShapeError(f"{length} elements from {begin} on do not lie within {dim}")
    spans = zip(begins, lengths, strict=True)
    return [slice(begin, None if length < 0 else begin + length) for begin, length in spans]


def _strided_subscript(site: Site) -> list[Index]:
    rank, begins, ends = len(site.shape()), site.required("begin", 1), site.required("end", 2)
    steps = site.ints("strides", at=3, default=(1,) * len(begins))
    if not len(begins) == len(ends) == len(steps) or 0 in steps:
        raise ShapeError("it needs one begin, one end and one non-zero stride for each axis")
    masks = [site.number(name, at=4 + place, default=0) for place, name in enumerate(_MASKS)]
    entries: list[Index] = []
    gap = len(begins)
    for place, (begin, end, step) in enumerate(zip(begins, ends, steps, strict=True)):
        from_start, to_end, is_gap, is_new, shrinks = (mask >> place & 1 for mask in masks)
        if is_gap:
            gap = len(entries)
        elif is_new or shrinks:
            entries.append(None if is_new else _known(begin))
        elif (begin is None and not from_start) or (end is None and not to_end):
            entries.append(...)
        else:
            entries.append(slice(None if from_start else begin, None if to_end else end, step))
    if (missing := rank - len(entries) + entries.count(None)) < 0:
        raise ShapeError(f"it slices more axes than the {rank} that there are")
    return [*entries[:gap], *[_WHOLE] * missing, *entries[gap:]]


def _known(index: int | None) -> int:
    if index is None:
        raise Undecidable
    return index


def _subscripted(shape: Shape, entries: list[Index]) -> Shape:
    dims, result = iter(shape), []
    for entry in entries:
        dim = 1 if entry is None else next(dims)
        if isinstance(entry, int):
            if dim >= 0 and not -dim <= entry < dim:
                raise ShapeError(f"index {entry} is out of range for a dim of {dim}")
        elif entry is ... or dim < 0:
            result.append(UNKNOWN_DIM)
        else:
            result.append(len(range(dim)[entry or _WHOLE]))
    return tuple(result)


@shape_rule("Slice")
def slice_(site: Site) -> list[Port]:
    if site.dialect == "onnx":
        return [shaped(site.input(), _subscripted(site.shape(), subscript(site)))]
    dims = sizes(site.required("size", at=2))
    if None not in site.required("offsets begin", 1) + site.required("size", 2):
        dims = tuple(map(max, dims, _subscripted(site.shape(), subscript(site))))
    return [resized(site.input(), dims)]


@shape_rule("StridedSlice StridedSliceV2")
def strided_slice(site: Site) -> list[Port]:
    return [resized(site.input(), _subscripted(site.shape(), subscript(site)))]


@shape_rule("StridedSliceGrad")
def strided_slice_grad(site: Site) -> list[Port]:
    """GE takes the shape first and the gradient last; MindSpore starts with the gradient."""
    is_ge = site.dialect == "ge"
    gradient = site.input(len(site.inputs) - 1 if is_ge else 0)
    return [shaped(gradient, sizes(site.required("shape shapex", at=0 if is_ge else 1)))]


@shape_rule("UnsortedSegmentSum")
def segment_sum(site: Site) -> list[Port]:
    segments = sizes(site.required("num_segments", at=2))[:1]
    return [shaped(site.input(), [*segments, *site.shape()[len(site.shape(1)) :]])]


@shape_rule("NonZero")
def non_zero(site: Site) -> list[Port]:
    rank = len(shape) if has_rank(shape := site.input().shape) else UNKNOWN_DIM
    has_row_per_element = site.dialect == "mindspore" or site.flag("transpose")
    dims = (UNKNOWN_DIM, rank) if has_row_per_element else (rank, UNKNOWN_DIM)
    return [Port(dtype="int64", shape=dims)]


@shape_rule("Unique")
def unique(site: Site) -> list[Port]:
    positions = Port(stated_dtype(site, "int32", 1), site.input().shape)
    return [shaped(site.input(), [UNKNOWN_DIM]), positions]


@shape_rule("TopK")
def top_k(site: Site) -> list[Port]:
    shape = site.shape()
    axis = axis_index(site.number("dim axis", default=-1), len(shape))
    dims = with_dim(shape, axis, *sizes(site.required("k", at=1))[:1])
    return [shaped(site.input(), dims), Port("int32", dims)]


@shape_rule("BatchMultiClassNonMaxSuppression")
def non_max_suppression(site: Site) -> list[Port]:
    boxes, batch, kept = site.input(), site.shape()[:1], site.number("max_total_size")
    corners = (4, kept) if site.flag("transpose_box") else (kept, 4)
    per_box = shaped(boxes, [*batch, kept])
    return [shaped(boxes, [*batch, *corners]), per_box, per_box]
