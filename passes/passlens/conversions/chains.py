"""GE's chains of conversions: which ops change a layout, and at which end the Cast goes."""

from collections.abc import Sequence

from passlens.conversions.agreement import needs_transdata, same_memory_layout
from passlens.conversions.hops import Hop, make_hop, plain_sides, tensor_of, transdata_hop
from passlens.ir import Port, Shape, formats
from passlens.ir.device_shapes import default_c0, named_dims
from passlens.ir.dtypes import bit_width, is_float
from passlens.ir.shapes import element_count, has_rank, is_static

FP32_CUBE_C0 = 8

_AXIS_ORDERS = frozenset({"NCHW", "NHWC", "HWCN", "CHWN"})
_FILTERS = ("FRACTAL_Z", "FRACTAL_Z_C04")
_DETOURS = {
    ("NHWC", "FRACTAL_Z"): "HWCN",
    ("HWCN", "NC1HWC0"): "NCHW",
    ("NCHW", "C1HWNCoC0"): "HWCN",
    ("NHWC", "C1HWNCoC0"): "HWCN",
}
"""For a plain and a packed format, the axis order that a Transpose reaches in between."""


def casts_first(have: Port, want: Port) -> bool:
    """Whether the Cast goes before the change of layout. The first of five rules decides."""
    source, target = have.physical, want.physical
    source_c0, target_c0 = (side.c0 or default_c0(side.dtype) for side in (source, target))
    source_bits, target_bits = bit_width(source.dtype) or 0, bit_width(target.dtype) or 0
    writes_packed, reads_packed = source.format in formats.PACKED, target.format in formats.PACKED
    if target_c0 == FP32_CUBE_C0 != source_c0:
        return True
    if source_c0 != target_c0 and writes_packed != reads_packed:
        return reads_packed
    if target_bits < source_bits and source_c0 != FP32_CUBE_C0:
        return True
    return target_bits == source_bits and reads_packed


def layout_chain(have: Port, want: Port, dtype: str | None) -> tuple[Hop, ...]:
    """Plan the change of layout of a `dtype` tensor: directly, or through the origin formats."""
    if same_memory_layout(have, want):
        return ()
    have, want = (tensor_of(end.with_device_dtype(dtype)) for end in (have, want))
    if direct := _direct(have, want):
        return direct
    leave = _path(_from_origin(have)[::-1]) if needs_transdata(have) else ()
    enter = _path(_from_origin(want)) if needs_transdata(want) else ()
    if not leave or not enter or have.shape != want.shape:
        return *leave, *enter
    if leave[-1].op == "SqueezeV2" and leave[-1].have == enter[0].want:
        return *leave[:-1], *enter[1:]
    return tuple(hop for hop in (*leave, *enter) if hop.op != "ReFormat")


def permutation(source: str, target: str) -> tuple[int, ...] | None:
    """The Transpose from one order of the four axes to another; None for other formats."""
    if source == target or not {source, target} <= _AXIS_ORDERS:
        return None
    return tuple(map(source.index, target))


def moves_only_ones(shape: Shape | None, perm: Sequence[int]) -> bool:
    """Whether a Transpose leaves every element in place, as all that it moves are dims of 1."""
    if not is_static(shape) or sorted(perm) != list(range(len(shape))):
        return False
    wide = [axis for axis in perm if shape[axis] != 1]
    return wide == sorted(wide)


def reshapes_in_place(have: Port, want: Port) -> bool:
    """Whether GE sees that a Reshape from one packed tensor to another would move nothing."""
    one, other = have.physical, want.physical
    if not is_static(have.shape) or not is_static(want.shape):
        return False
    if (one.dtype, one.format, one.c0) != (other.dtype, other.format, other.c0):
        return False
    if (have.shape, have.logical_format, one) == (want.shape, want.logical_format, other):
        return True
    if one.format != "NC1HWC0" or not {have.logical_format, want.logical_format} <= {"NCHW", "ND"}:
        return False
    old, new = (
        named_dims(end.shape or (), "NCHW", one.format, end.physical.reshape_type)
        for end in (have, want)
    )
    c0 = one.c0 or default_c0(one.dtype)
    keeps_blocks = old["C"] == new["C"] or old["C"] % c0 == new["C"] % c0 == 0
    keeps_area = old["H"] * old["W"] == new["H"] * new["W"]
    return keeps_blocks and keeps_area and element_count(have.shape) == element_count(want.shape)


def _direct(have: Port, want: Port) -> tuple[Hop, ...]:
    """Plan between two layouts of one tensor that need not pass through its origin format."""
    is_same_tensor = (have.shape, have.logical_format) == (want.shape, want.logical_format)
    if not is_same_tensor or len(have.shape or ()) != 4 or have.is_default or want.is_default:
        return ()
    source, target = have.physical.format, want.physical.format
    if "FRACTAL_NZ" in (source, target):
        return ()
    if source in _AXIS_ORDERS:
        return _path([have, *_detour(have, want), want])
    return _path([have, *_detour(want, have), want]) if target in _AXIS_ORDERS else ()


def _from_origin(end: Port) -> list[Port]:
    """The forms that a tensor takes from its origin format to the layout of `end`."""
    plain, padded = plain_sides(end)
    forms = [plain] if plain is padded else [plain, padded]
    return [*forms, *_detour(padded, end), end]


def _detour(plain: Port, packed: Port) -> list[Port]:
    """The form from which a TransData reaches `packed`, if it cannot start from `plain`."""
    source, side = plain.physical.format, packed.physical
    if side.format == "FRACTAL_NZ":
        return [] if source == "ND" else [plain.laid_out("ND", side.dtype)]
    if len(plain.shape or ()) != 4:
        return []
    is_depthwise = side.format in _FILTERS and source == "NCHW" and _is_depthwise(packed)
    between = "HWCN" if is_depthwise else _DETOURS.get((source, side.format))
    return [plain.laid_out(between, side.dtype)] if between else []


def _is_depthwise(filters: Port) -> bool:
    side, shape = filters.physical, filters.shape or ()
    return is_float(side.dtype) and side.groups > 1 and shape[:2] == (side.groups, 1)


def _path(forms: Sequence[Port]) -> tuple[Hop, ...]:
    return tuple(map(_step, forms, forms[1:]))


def _step(have: Port, want: Port) -> Hop:
    """The one op that leads from a form to the next."""
    if have.shape != want.shape and have.is_default and want.is_default:
        return _rank_change(have, want)
    if have.is_default and want.is_default:
        return make_hop("ReFormat", have, want, {})
    perm = permutation(have.physical.format, want.physical.format)
    if perm and have.shape == want.shape and len(have.shape or ()) == len(perm):
        return make_hop("Transpose", have, want, {"perm": perm})
    return transdata_hop(have, want)


def _rank_change(have: Port, want: Port) -> Hop:
    """Add or drop dims of 1. A reshape type that also reorders the dims takes a Reshape."""
    assert has_rank(have.shape) and has_rank(want.shape)
    short, long = sorted((have.shape, want.shape), key=len)
    ones: list[int] = []
    for axis, dim in enumerate(long):
        if short[axis - len(ones) : axis - len(ones) + 1] != (dim,):
            ones.append(axis)
    if len(ones) != len(long) - len(short):
        return make_hop("Reshape", have, want, {"shape": want.shape})
    op = "UnsqueezeV2" if short == have.shape else "SqueezeV2"
    return make_hop(op, have, want, {"axis": tuple(ones)})
