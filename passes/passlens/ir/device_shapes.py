"""The shape that a logical tensor takes in each device format.

A device dim is unknown when any logical dim that it is computed from is unknown.
"""

import math
from collections.abc import Callable
from functools import lru_cache
from typing import NamedTuple

from passlens.errors import PassLensError
from passlens.ir import formats
from passlens.ir.dtypes import bit_width
from passlens.ir.shapes import UNKNOWN_DIM, Shape, has_rank, shape_text

CUBE = 16
"""The side of the matrix unit's tile."""


class FormatError(PassLensError):
    """A tensor cannot be laid out in the format asked for."""


class Blocking(NamedTuple):
    """What a packed format needs to know besides the tensor's shape."""

    c0: int = CUBE
    groups: int = 1
    input_size: int = CUBE
    hidden_size: int = CUBE


def default_c0(dtype: str | None) -> int:
    """Channels per block where no target says otherwise."""
    return 32 if bit_width(dtype) == 8 else CUBE


def needs_padding(device_format: str, rank: int) -> bool:
    return 0 < rank < 4 and device_format not in formats.UNPADDED


def pad_shape(shape: Shape, device_format: str, reshape_type: str = "") -> Shape:
    """Lift a short shape to NCHW, or to NCDHW for a 3D format.

    `reshape_type` names the axis that each dim goes to; without it they start at C.
    """
    axes = "NCDHW" if device_format in formats.THREE_D else "NCHW"
    if len(shape) > len(axes) == 4:
        raise FormatError(f"{device_format} takes at most 4 dims, not {shape_text(shape)}")
    if len(shape) >= len(axes):
        return shape
    if len(reshape_type) != len(shape):
        reshape_type = axes[1 : len(shape) + 1]
    if not set(reshape_type) <= set(axes) or len(set(reshape_type)) != len(shape):
        raise FormatError(f"reshape type '{reshape_type}' must name distinct axes of {axes}")
    dims = dict(zip(reshape_type, shape, strict=True))
    return tuple(dims.get(axis, 1) for axis in axes)


def named_dims(
    shape: Shape, logical_format: str | None, device_format: str, reshape_type: str = ""
) -> dict[str, int]:
    """The size of each of N, C, (D,) H and W, reading the shape by its logical format."""
    axes = "NCDHW" if device_format in formats.THREE_D else "NCHW"
    if logical_format and len(shape) == len(axes) and sorted(logical_format) == sorted(axes):
        return dict(zip(logical_format, shape, strict=True))
    padded = pad_shape(shape, device_format, reshape_type)
    if len(padded) != len(axes):
        raise FormatError(f"{device_format} takes at most 5 dims, not {shape_text(shape)}")
    return dict(zip(axes, padded, strict=True))


@lru_cache(maxsize=8192)
def device_shape(
    shape: Shape | None,
    logical_format: str | None,
    device_format: str,
    blocking: Blocking,
    reshape_type: str = "",
) -> Shape | None:
    """The device shape, or None for a format whose rule we do not know."""
    if not has_rank(shape) or not shape or device_format in (logical_format, "ND", "ChannelFirst"):
        return shape
    if device_format in formats.COMMON and (logical_format or "ND") in formats.COMMON:
        return shape
    if device_format in _BY_POSITION:
        return _BY_POSITION[device_format](shape, blocking)
    if device_format in _BY_AXIS:
        dims = named_dims(shape, logical_format, device_format, reshape_type)
        return _BY_AXIS[device_format](dims, blocking)
    if device_format in formats.PLAIN and len(device_format) >= 4:
        dims = named_dims(shape, logical_format, device_format, reshape_type)
        return tuple(dims[axis] for axis in device_format)
    return None


def group_factor(filters: int, channels: int, blocking: Blocking) -> int:
    """How many groups of a grouped filter share one FRACTAL_Z block, on its diagonal."""
    if filters % blocking.groups:
        raise FormatError(f"{filters} filters do not divide into {blocking.groups} groups")
    to_fill_c0 = blocking.c0 // math.gcd(channels, blocking.c0)
    to_fill_cube = CUBE // math.gcd(filters // blocking.groups, CUBE)
    return min(blocking.groups, math.lcm(to_fill_c0, to_fill_cube))


def _up(dim: int, block: int) -> int:
    return UNKNOWN_DIM if dim < 0 else -(-dim // block)


def _times(*dims: int) -> int:
    return UNKNOWN_DIM if min(dims) < 0 else math.prod(dims)


def _fractal_z(d: dict[str, int], b: Blocking) -> Shape:
    area = _times(d.get("D", 1), d["H"], d["W"])
    if b.groups <= 1:
        return _times(_up(d["C"], b.c0), area), _up(d["N"], CUBE), CUBE, b.c0
    if d["N"] < 0 or d["C"] < 0:
        return UNKNOWN_DIM, UNKNOWN_DIM, CUBE, b.c0
    shared = group_factor(d["N"], d["C"], b)
    rows = _times(_up(b.groups, shared), _up(shared * d["C"], b.c0), area)
    return rows, _up(shared * d["N"] // b.groups, CUBE), CUBE, b.c0


def _fractal_zn_lstm(d: dict[str, int], b: Blocking) -> Shape:
    if d["N"] < 0:
        return UNKNOWN_DIM, UNKNOWN_DIM, CUBE, CUBE
    hidden = d["N"] // 4
    if 0 <= d["C"] < hidden:
        raise FormatError(f"FRACTAL_ZN_LSTM needs C of at least N/4, not C={d['C']}, N={d['N']}")
    rows = UNKNOWN_DIM if d["C"] < 0 else _up(d["C"] - hidden, CUBE) + _up(hidden, CUBE)
    return rows, 4 * _up(hidden, CUBE), CUBE, CUBE


def _fractal_nz(shape: Shape, b: Blocking) -> Shape:
    if len(shape) == 1 and (shape[0] == 1 or shape[0] % CUBE == 0):
        return shape
    *batch, rows, columns = shape if len(shape) > 1 else (1, *shape)
    return (*batch, _up(columns, b.c0), _up(rows, CUBE), CUBE, b.c0)


def _fractal_zz(shape: Shape, b: Blocking) -> Shape:
    *batch, rows, columns = shape if len(shape) > 1 else (1, *shape)
    return (*batch, _up(rows, b.c0), _up(columns, b.c0), b.c0, b.c0)


def _gate_blocks(length: int, b: Blocking) -> int:
    if length < 0:
        return UNKNOWN_DIM
    if b.hidden_size <= 0 or length % b.hidden_size:
        raise FormatError(f"the last dim, {length}, is no multiple of hidden_size {b.hidden_size}")
    return length // b.hidden_size * _up(b.hidden_size, CUBE)


def _fractal_zn_rnn(shape: Shape, b: Blocking) -> Shape:
    if len(shape) < 2:
        raise FormatError(f"FRACTAL_ZN_RNN takes at least 2 dims, not {shape_text(shape)}")
    *batch, rows, length = shape
    if rows < 0 or rows in (b.input_size, b.hidden_size):
        blocks = _up(rows, CUBE)
    elif rows == b.input_size + b.hidden_size:
        blocks = _up(b.input_size, CUBE) + _up(b.hidden_size, CUBE)
    else:
        sizes = f"input_size {b.input_size}, hidden_size {b.hidden_size}"
        raise FormatError(f"FRACTAL_ZN_RNN needs as many rows as {sizes} or their sum, not {rows}")
    return (*batch, blocks, _gate_blocks(length, b), CUBE, CUBE)


_BY_AXIS: dict[str, Callable[[dict[str, int], Blocking], Shape]] = {
    "NC1HWC0": lambda d, b: (d["N"], _up(d["C"], b.c0), d["H"], d["W"], b.c0),
    "NDC1HWC0": lambda d, b: (d["N"], d["D"], _up(d["C"], b.c0), d["H"], d["W"], b.c0),
    "NC1HWC0_C04": lambda d, b: (d["N"], _up(d["C"], 4), d["H"], d["W"], 4),
    "C1HWNCoC0": lambda d, b: (_up(d["C"], b.c0), d["H"], d["W"], d["N"], b.c0, b.c0),
    "FRACTAL_Z": _fractal_z,
    "FRACTAL_Z_3D": _fractal_z,
    "FRACTAL_Z_C04": lambda d, b: (
        _up(_times(4, d["H"], d["W"]), CUBE),
        _up(d["N"], CUBE),
        CUBE,
        CUBE,
    ),
    "FRACTAL_ZN_LSTM": _fractal_zn_lstm,
}
_BY_POSITION: dict[str, Callable[[Shape, Blocking], Shape]] = {
    "FRACTAL_NZ": _fractal_nz,
    "FRACTAL_ZZ": _fractal_zz,
    "FRACTAL_ZN_RNN": _fractal_zn_rnn,
    "ND_RNN_BIAS": lambda s, b: (*s[:-1], _times(_gate_blocks(s[-1], b), CUBE)),
    "ChannelLast": lambda s, b: (*s[:1], *s[2:], *s[1:2]),
}
