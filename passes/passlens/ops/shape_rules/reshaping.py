"""Ops that rearrange, repeat, join or split whole tensors."""

from passlens.ir import UNKNOWN_DIM, Port, Shape
from passlens.ir.port import Ranges
from passlens.ir.shapes import element_count, has_rank, is_static, shape_text
from passlens.ops.shape_rules.common import (
    axis_index,
    broadcast,
    product,
    resized,
    same_dim,
    shape_rule,
    shaped,
    sizes,
    total,
    with_dim,
)
from passlens.ops.shape_rules.plumbing import UNBOUNDED, dim_ranges
from passlens.ops.site import ShapeError, Site, Undecidable, Values


@shape_rule("Reshape")
def reshape(site: Site) -> list[Port]:
    if "padded" in site.attrs:
        return [shaped(site.input(), site.attrs["padded"])]
    data, wanted = site.input(), site.required("shape", at=1)
    if site.dialect != "mindspore" and not site.flag("allowzero"):
        wanted = _with_zeros_copied(wanted, data.shape)
    if site.attr("axis", 0) != 0 or site.attr("num_axes", -1) != -1:
        wanted = _with_outer_axes(site, wanted)
    if wanted.count(-1) > 1 and site.dialect != "mindspore":
        raise ShapeError(f"only one dim of the new shape {shape_text(wanted)} may be -1")
    dims, count = sizes(wanted), element_count(data.shape)
    rest = product(tuple([dim for dim in dims if dim >= 0]))
    if count is not None and dims.count(UNKNOWN_DIM) == 1 and rest and count % rest == 0:
        dims = with_dim(dims, dims.index(UNKNOWN_DIM), count // rest)
    elif count is not None and (count != rest if is_static(dims) else rest and count % rest):
        raise ShapeError(f"{count:,} elements do not fill the shape {shape_text(dims)}")
    return [Port(data.dtype, dims, shape_range=_range_from_values(site, dims))]


def _range_from_values(site: Site, dims: Shape) -> Ranges | None:
    """What `infer-value-ranges` found out about the new shape."""
    ranges = site.input(1).value_range if site.has(1) and not is_static(dims) else None
    if not ranges or len(ranges) != len(dims):
        return None
    spans = [span if span[0] > 0 else UNBOUNDED for span in ranges]
    return dim_ranges(Port(shape=dims, shape_range=tuple(spans)))


def _with_zeros_copied(wanted: Values, shape: Shape | None) -> Values:
    """A 0 stands for the input's dim on that axis."""
    known = [dim if dim >= 0 else None for dim in shape] if has_rank(shape) else []
    known += [0 if has_rank(shape) else None] * len(wanted)
    return tuple([known[axis] if dim == 0 else dim for axis, dim in enumerate(wanted)])


def _with_outer_axes(site: Site, wanted: Values) -> Values:
    """Caffe's Reshape replaces only `num_axes` axes, from `axis` on."""
    shape = tuple([dim if dim >= 0 else None for dim in site.shape()])
    start = axis_index(site.number("axis", default=0), len(shape) + 1)
    count = site.number("num_axes", default=-1)
    return (*shape[:start], *wanted, *(shape[start + count :] if count >= 0 else ()))


@shape_rule("Flatten")
def flatten(site: Site) -> list[Port]:
    shape = site.shape()
    axis = site.number("axis", default=1)
    if site.op != "FlattenV2":
        return [shaped(site.input(), [product(shape[:axis]), product(shape[axis:])])]
    start = axis_index(axis, len(shape))
    end = axis_index(site.number("end_axis", default=-1), len(shape)) + 1
    return [shaped(site.input(), [*shape[:start], product(shape[start:end]), *shape[end:]])]


@shape_rule("Squeeze")
def squeeze(site: Site) -> list[Port]:
    shape = site.shape()
    axes = {axis_index(axis, len(shape)) for axis in site.ints("axis axes", at=1, default=())}
    if not axes and not is_static(shape):
        raise Undecidable
    if wide := [axis for axis in sorted(axes) if shape[axis] not in (1, UNKNOWN_DIM)]:
        raise ShapeError(f"axis {wide[0]} has size {shape[wide[0]]}, so it cannot be squeezed")
    kept = [dim for axis, dim in enumerate(shape) if (axis not in axes if axes else dim != 1)]
    return [shaped(site.input(), kept)]


@shape_rule("Unsqueeze")
def unsqueeze(site: Site) -> list[Port]:
    dims, axes = list(site.shape()), site.ints("axes axis", at=1)
    for axis in sorted(axis_index(axis, len(dims) + len(axes)) for axis in axes):
        dims.insert(axis, 1)
    return [shaped(site.input(), dims)]


def permutation(site: Site) -> Shape:
    rank = len(site.shape())
    perm = site.ints("perm order", at=1, default=tuple(reversed(range(rank))))
    if sorted(axes := tuple([axis_index(axis, rank) for axis in perm])) != list(range(rank)):
        raise ShapeError(f"{shape_text(perm)} is no order of {rank} axes")
    return axes


@shape_rule("Transpose")
def transpose(site: Site) -> list[Port]:
    return [shaped(site.input(), [site.shape()[axis] for axis in permutation(site)])]


@shape_rule("ConfusionTransposeD")
def reshape_and_transpose(site: Site) -> list[Port]:
    dims = sizes(site.required("shape"))
    if not site.flag("transpose_first"):
        dims = tuple([dims[axis_index(axis, len(dims))] for axis in site.ints("perm")])
    return [shaped(site.input(), dims)]


@shape_rule("Expand")
def expand(site: Site) -> list[Port]:
    shape, wanted = site.shape(), site.required("shape", at=1)
    # MindSpore writes -1 for a dim that stays.
    dims = sizes(tuple([1 if dim == -1 else dim for dim in wanted]))
    return [shaped(site.input(), broadcast([shape, dims]))]


@shape_rule("Tile")
def tile(site: Site) -> list[Port]:
    shape, times = site.shape(), sizes(site.required("multiples dims", at=1))
    rank = max(len(shape), len(times))
    pairs = zip(*[(1,) * (rank - len(dims)) + dims for dims in (shape, times)], strict=True)
    return [shaped(site.input(), map(product, pairs))]


@shape_rule("Pad")
def pad(site: Site) -> list[Port]:
    shape, given = site.shape(), site.required("paddings pads", at=1)
    pads = [pad for item in given for pad in (item if isinstance(item, tuple) else (item,))]
    half = len(pads) // 2
    if site.attr("paddings_contiguous", "pads" not in site.attrs):
        pairs = list(zip(pads[::2], pads[1::2], strict=False))
    else:
        pairs = list(zip(pads[:half], pads[half:], strict=False))
    if site.dialect == "mindspore" and site.op == "PadV3":
        # It lists the last axis first, and may leave the outer ones out.
        pairs = [(0, 0)] * (len(shape) - half) + pairs[::-1]
    if len(pairs) != len(shape):
        raise ShapeError(f"{len(shape)} dims need {2 * len(shape)} paddings, not {len(pads)}")
    padded = zip(shape, pairs, strict=True)
    dims = [None if dim < 0 or None in pair else dim + sum(pair) for dim, pair in padded]
    return [resized(site.input(), sizes(tuple(dims)))]


def joined_inputs(site: Site) -> tuple[range, int]:
    """Which inputs a Concat or Pack joins, and along which axis."""
    count = len(site.inputs)
    if site.attr("concat_dim axis") is not None or site.base == "Pack" or count < 2:
        return range(count), site.number("concat_dim axis", default=0)
    if site.op == "ConcatV2" or (site.dialect == "mindspore" and site.input(count - 1).shape == ()):
        return range(count - 1), site.number("axis", at=count - 1)
    if site.input(0).shape == ():
        return range(1, count), site.number("axis", at=0)
    raise Undecidable


def _common_shape(shapes: list[Shape], free_axis: int | None = None) -> Shape:
    dims = list(shapes[0])
    for shape in dict.fromkeys(shapes):
        if len(shape) != len(dims):
            raise ShapeError(f"its inputs have {len(dims)} and {len(shape)} dims")
        for axis, dim in enumerate(shape):
            if axis != free_axis:
                dims[axis] = same_dim(dims[axis], dim, f"the inputs' sizes on axis {axis}")
    return tuple(dims)


@shape_rule("Concat")
def concat(site: Site) -> list[Port]:
    indices, axis = joined_inputs(site)
    shapes = [site.shape(index) for index in indices] or [site.shape()]
    common = _common_shape(shapes, axis := axis_index(axis, len(shapes[0])))
    length = total(tuple([shape[axis] for shape in shapes]))
    return [resized(site.input(indices[0]), with_dim(common, axis, length))]


@shape_rule("Pack")
def pack(site: Site) -> list[Port]:
    indices, axis = joined_inputs(site)
    common = _common_shape([site.shape(index) for index in indices] or [site.shape()])
    axis = axis_index(axis, len(common) + 1)
    return [shaped(site.input(), [*common[:axis], len(indices), *common[axis:]])]


@shape_rule("Unpack")
def unpack(site: Site) -> list[Port]:
    shape = site.shape()
    axis = axis_index(site.number("axis", default=0), len(shape))
    return [shaped(site.input(), with_dim(shape, axis))] * len(site.outputs)


@shape_rule("Split")
def split(site: Site) -> list[Port]:
    # GE's Split takes the axis first.
    is_axis_first = site.dialect == "ge" and site.has(1) and site.input(0).shape == ()
    data, shape = site.input(int(is_axis_first)), site.shape(int(is_axis_first))
    axis = site.number("split_dim axis", at=int(not is_axis_first), default=0)
    axis = axis_index(axis, len(shape))
    count = site.number("num_split output_num", at=2, default=len(site.outputs))
    if count < 1 or (shape[axis] > 0 and shape[axis] % count):
        raise ShapeError(f"{shape[axis]} does not split into {count} equal parts")
    return [resized(data, with_dim(shape, axis, shape[axis] // count))] * max(len(site.outputs), 1)


@shape_rule("SplitV")
def split_into_sizes(site: Site) -> list[Port]:
    shape, parts = site.shape(), site.ints("size_splits", at=1)
    axis = axis_index(site.number("split_dim axis", at=2, default=0), len(shape))
    if shape[axis] >= 0:
        rest = shape[axis] - sum(part for part in parts if part >= 0)
        if rest < 0 or (rest and -1 not in parts):
            raise ShapeError(f"the parts {shape_text(parts)} do not add up to {shape[axis]}")
        parts = tuple([rest if part < 0 else part for part in parts])
    return [resized(site.input(), with_dim(shape, axis, part)) for part in sizes(parts)]
