"""Packing a tensor into a device format, and unpacking it. Padding cells are zero.

A tiling is spelled as its axes from the outermost in. A small letter is the position within a
block, and its capital then counts the blocks: NC1HWC0 is `NCHWc`.
"""

import math
from typing import NamedTuple

import numpy as np

from passlens.ir import formats
from passlens.ir.constant import Array
from passlens.ir.device_shapes import (
    CUBE,
    Blocking,
    FormatError,
    default_c0,
    device_shape,
    group_factor,
    named_dims,
)
from passlens.ir.port import Port
from passlens.ir.shapes import Shape

_TILINGS = {
    "NC1HWC0": "NCHWc",
    "NDC1HWC0": "NDCHWc",
    "NC1HWC0_C04": "NCHWc",
    "FRACTAL_Z": "CHWNnc",
    "FRACTAL_Z_3D": "DCHWNnc",
    "C1HWNCoC0": "CHWNc",
    **{name: name for name in formats.PLAIN if len(name) >= 4},
}


class UnknownOrder(FormatError):
    """No source confirms the order of the elements in this format."""


def pack(array: Array, port: Port) -> Array:
    """Pack a logical tensor into the port's format. The port's shapes and dtypes are ignored."""
    layout = _layout(port, array.shape)
    return np.asarray(array if layout is None else layout.pack(array), order="C")


def unpack(buffer: Array, port: Port, shape: Shape) -> Array:
    """Unpack `buffer` into a logical tensor of this shape."""
    layout = _layout(port, shape)
    return np.asarray(
        (buffer if layout is None else layout.unpack(buffer)).reshape(shape), order="C"
    )


def packed_shape(port: Port, shape: Shape) -> Shape:
    """The shape of what `pack` gives for a tensor of this shape."""
    layout = _layout(port, shape)
    return shape if layout is None else layout.device_shape


class _Tiling(NamedTuple):
    dims: dict[str, int]
    """The logical axes, in order."""
    order: str
    blocks: dict[str, int]

    def tile(self, array: Array) -> Array:
        sizes, padded = self._split_sizes(), self._padded_shape()
        array = array.reshape(tuple(self.dims.values()))
        if array.shape != padded:
            whole = np.zeros(padded, array.dtype)
            whole[tuple(map(slice, array.shape))] = array
            array = whole
        return array.reshape(tuple(sizes.values())).transpose([*map([*sizes].index, self.order)])

    def untile(self, buffer: Array) -> Array:
        sizes = self._split_sizes()
        tiles = buffer.reshape([sizes[axis] for axis in self.order])
        padded = tiles.transpose([*map(self.order.index, sizes)]).reshape(self._padded_shape())
        return padded[tuple(map(slice, self.dims.values()))]

    def _block(self, axis: str) -> int:
        return self.blocks[axis] if axis.lower() in self.order else 1

    def _padded_shape(self) -> Shape:
        return tuple([size + -size % self._block(axis) for axis, size in self.dims.items()])

    def _split_sizes(self) -> dict[str, int]:
        sizes = {}
        for axis, size in self.dims.items():
            sizes[axis] = -(-size // self._block(axis))
            if axis.lower() in self.order:
                sizes[axis.lower()] = self.blocks[axis]
        return sizes


class _Layout:
    """A format that only pads, splits and reorders axes."""

    def __init__(self, tiling: _Tiling, device_shape: Shape) -> None:
        self.tiling, self.device_shape = tiling, device_shape

    def pack(self, array: Array) -> Array:
        return self.tiling.tile(array).reshape(self.device_shape)

    def unpack(self, buffer: Array) -> Array:
        return self.tiling.untile(buffer)


class _Diagonal(_Layout):
    """C1HWNCoC0: each block of channels lies on the diagonal of a square."""

    def pack(self, array: Array) -> Array:
        buffer, at = np.zeros(self.device_shape, array.dtype), np.arange(self.device_shape[-1])
        buffer[..., at, at] = self.tiling.tile(array)
        return buffer

    def unpack(self, buffer: Array) -> Array:
        return self.tiling.untile(buffer.reshape(self.device_shape).diagonal(axis1=-2, axis2=-1))


class _FourChannelFilter(_Layout):
    """FRACTAL_Z_C04: height, width and four channels form one axis, which is then tiled."""

    def pack(self, array: Array) -> Array:
        return self._matrix().tile(self.tiling.tile(array)).reshape(self.device_shape)

    def unpack(self, buffer: Array) -> Array:
        return self.tiling.untile(self._matrix().untile(buffer))

    def _matrix(self) -> _Tiling:
        dims = self.tiling.dims
        sizes = {"N": dims["N"], "K": dims["H"] * dims["W"] * 4}
        return _Tiling(sizes, "KNnk", {"N": CUBE, "K": CUBE})


class _GroupedFilter(_Layout):
    """FRACTAL_Z with groups: several groups share a block, each on its own part of the diagonal."""

    def __init__(self, dims: dict[str, int], blocking: Blocking, device_shape: Shape) -> None:
        super().__init__(_Tiling(dims, "NCHW", {}), device_shape)
        shared = group_factor(dims["N"], dims["C"], blocking)
        self.group_shape = (dims["N"] // blocking.groups, dims["C"], dims["H"], dims["W"])
        sizes = {
            "G": -(-blocking.groups // shared),
            "N": shared * self.group_shape[0],
            "C": shared * dims["C"],
            "H": dims["H"],
            "W": dims["W"],
        }
        self.merged = _Tiling(sizes, "GCHWNnc", {"N": CUBE, "C": blocking.c0})
        self.spread_shape = (sizes["G"], shared, self.group_shape[0], shared, *self.group_shape[1:])
        block, place = np.divmod(np.arange(blocking.groups), shared)
        self.diagonal = (block, place, slice(None), place)

    def pack(self, array: Array) -> Array:
        spread = np.zeros(self.spread_shape, array.dtype)
        spread[self.diagonal] = self.tiling.tile(array).reshape(-1, *self.group_shape)
        return self.merged.tile(spread).reshape(self.device_shape)

    def unpack(self, buffer: Array) -> Array:
        spread = self.merged.untile(buffer).reshape(self.spread_shape)
        return self.tiling.untile(spread[self.diagonal])


def _layout(port: Port, shape: Shape) -> _Layout | None:
    """Find the layout of a port's elements; None if they are in their logical order."""
    if port.is_default or not shape or port.physical.format == "ChannelFirst":
        return None
    side, format = port.physical, port.physical.format
    blocking = Blocking(side.c0 or default_c0(side.dtype), side.groups)
    if format not in (*_TILINGS, "FRACTAL_NZ", "FRACTAL_Z_C04", "ChannelLast"):
        raise UnknownOrder(f"the order of the elements in {format} is unconfirmed")
    result = device_shape(shape, port.format, format, blocking, side.reshape_type)
    assert result is not None
    if format == "ChannelLast":
        dims = {"N": shape[0], "C": math.prod(shape[1:2]), "S": math.prod(shape[2:])}
        return _Layout(_Tiling(dims, "NSC", {}), result)
    if format == "FRACTAL_NZ":
        dims = {"B": math.prod(shape[:-2]), "M": math.prod(shape[-2:-1]), "K": shape[-1]}
        tiling = _Tiling(dims, "BKMmk", {"M": CUBE, "K": blocking.c0})
        return None if result == shape else _Layout(tiling, result)
    dims = named_dims(shape, port.format, format, side.reshape_type)
    return _image_layout(format, dims, blocking, result)


def _image_layout(format: str, dims: dict[str, int], blocking: Blocking, result: Shape) -> _Layout:
    if format.endswith("_C04") and dims["C"] > 4:
        raise UnknownOrder(f"the order of more than 4 channels in {format} is unconfirmed")
    if blocking.groups > 1 and format.startswith("FRACTAL_Z"):
        if format != "FRACTAL_Z":
            raise UnknownOrder(f"the order of the groups in {format} is unconfirmed")
        return _GroupedFilter(dims, blocking, result)
    blocks = {"N": CUBE, "C": 4 if format.endswith("_C04") else blocking.c0}
    if format == "FRACTAL_Z_C04":
        return _FourChannelFilter(_Tiling(dims, "NCHWc", blocks), result)
    kind = _Diagonal if format == "C1HWNCoC0" else _Layout
    return kind(_Tiling(dims, _TILINGS[format], blocks), result)
