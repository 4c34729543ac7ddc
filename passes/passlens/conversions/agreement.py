"""Whether the two ends of an edge agree. The page follows the same rules, through `cases.json`."""

from enum import StrEnum
from functools import lru_cache

from passlens.ir import Port, formats
from passlens.ir.device_shapes import CUBE
from passlens.ir.shapes import is_static

_ACCEPTED_BESIDE_DEFAULT = formats.COMMON | {"NHWC", "HWCN"}


class Mismatch(StrEnum):
    """The first thing in which two ends differ."""

    DTYPE = "dtype"
    FORMAT = "format"
    GROUPS = "number of groups"
    C0 = "block size C0"
    DEVICE_SHAPE = "device shape"


class Mode(StrEnum):
    """Which differences count. Each mode finds nothing on an edge where EXACT finds nothing."""

    EXACT = "exact"
    """Whatever takes a Cast or a TransData to bridge."""
    LAYOUT = "layout"
    """Whatever takes a TransData: the dtypes are ignored."""
    MINDSPORE_CHECK = "mindspore-check"
    """As lenient as MindSpore's CheckConsistency, which never compares shapes."""


@lru_cache(maxsize=8192)
def mismatch(have: Port, want: Port, mode: Mode = Mode.EXACT) -> Mismatch | None:
    """What differs between the producer's end of an edge and the reader's; None if they agree.

    What is not known, such as a missing dtype or a dynamic dim, is no difference.
    """
    if not have.is_tensor or not want.is_tensor:
        return None
    source, target = have.physical.dtype, want.physical.dtype
    if mode != Mode.LAYOUT and source and target and source != target:
        return Mismatch.DTYPE
    found = _layout_mismatch(have, want)
    if found and mode == Mode.MINDSPORE_CHECK and _mindspore_accepts(found, have, want):
        return None
    return found


def same_memory_layout(have: Port, want: Port) -> bool:
    """Whether two ends put the elements in the same order. A plain reshape between them is free."""
    return mismatch(have, want, Mode.LAYOUT) is None


@lru_cache(maxsize=8192)
def needs_transdata(port: Port) -> bool:
    """Whether the port's layout differs from the default in memory, not only in name."""
    if port.is_default or not port.is_tensor:
        return False
    return port.physical.format == "ND_RNN_BIAS" or not is_layout_free(port)


def is_layout_free(port: Port) -> bool:
    """Whether the tensor is the same in every format: a scalar, or a vector of whole blocks."""
    shape = port.shape
    return shape is not None and (not shape or (len(shape) == 1 and shape[0] % CUBE == 0))


def _layout_mismatch(have: Port, want: Port) -> Mismatch | None:
    if not needs_transdata(have) and not needs_transdata(want):
        return None
    one, other = have.physical, want.physical
    if one.format != other.format:
        return Mismatch.FORMAT
    if one.groups != other.groups:
        return Mismatch.GROUPS
    if one.c0 and other.c0 and one.c0 != other.c0:
        return Mismatch.C0
    if not is_static(one.shape) or not is_static(other.shape):
        return None
    is_same = [dim for dim in one.shape if dim != 1] == [dim for dim in other.shape if dim != 1]
    return None if is_same else Mismatch.DEVICE_SHAPE


def _mindspore_accepts(found: Mismatch, have: Port, want: Port) -> bool:
    match found:
        case Mismatch.FORMAT:
            return have.shape == () or any(
                end.is_default
                and (other.physical.format in _ACCEPTED_BESIDE_DEFAULT or is_layout_free(have))
                for end, other in ((have, want), (want, have))
            )
        case Mismatch.C0:
            return is_layout_free(have)
    return found == Mismatch.DEVICE_SHAPE
