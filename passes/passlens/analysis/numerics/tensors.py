"""The values that flow along edges while a graph is evaluated."""

import math
from functools import cached_property, lru_cache
from typing import Any, NamedTuple

import numpy as np
from msgspec.structs import replace

from passlens.conversions.agreement import same_memory_layout
from passlens.errors import PassLensError
from passlens.ir import Device, Port, Shape, formats
from passlens.ir.constant import Array
from passlens.ir.dtypes import is_float, numpy_dtype
from passlens.ir.packing import pack, packed_shape, unpack
from passlens.ir.shapes import element_count, is_static, shape_text

HALF_FLOATS = ("float16", "bfloat16")
MAX_ELEMENTS = 2**28


class Unsupported(PassLensError):
    """Beyond what the evaluator knows. The message is a clause that says what."""


class Misfit(PassLensError):
    """A tensor is not what its port says. The message is a clause that says how."""


class Gap(NamedTuple):
    """Why there is no true value. With `is_error` the graph is at fault, and not the evaluator."""

    reason: str
    is_error: bool = False


class Tensor:
    """A tensor whose `data` is what the device holds: packed, padded, and in the device's dtype."""

    def __init__(self, data: Array, port: Port) -> None:
        assert port.shape is not None
        self.data, self.port, self.shape = data, port, port.shape

    def logical(self) -> Array:
        return unpack(self.data, self.port, self.shape)

    @cached_property
    def is_finite(self) -> bool:
        return not is_float(self.port.physical.dtype) or bool(np.isfinite(self.data).all())


Value = Tensor | Gap | list[Any] | str | None
"""A list is a tuple of values, a str a dtype's name, and None whatever carries no data."""


def widened(array: Array) -> Array:
    """Widen half floats to float32, in which kernels compute. Results are rounded once."""
    return array.astype(np.float32) if array.dtype.name in HALF_FLOATS else array


def write(array: Array, port: Port, order: str | None = None) -> Tensor:
    """Round and pack a logical tensor as the port says.

    `order` is the tensor's logical format, for a port that states only a packed one.
    """
    if array.size > MAX_ELEMENTS:
        raise Unsupported(f"a tensor has more than {MAX_ELEMENTS:,} elements")
    name = port.physical.dtype or array.dtype.name
    if (dtype := numpy_dtype(name)) is None:
        raise Unsupported(f"tensors of dtype {name} are not evaluated")
    if _states_shape(port) and element_count(port.shape) == array.size:
        array = array.reshape(port.shape or ())
    actual = _actual(storage(port), array.shape, name, order)
    data = pack(array.astype(dtype, copy=False), actual)
    is_current = port.format in formats.PACKED or (port.shape == array.shape and data.ndim > 1)
    stated = port.physical.shape if is_current and not actual.is_default else None
    if is_static(stated) and _squeezed(stated) != _squeezed(data.shape):
        sizes = f"{shape_text(data.shape)} in {actual.physical.format}"
        raise Misfit(f"{shape_text(array.shape)} is {sizes}, not {shape_text(stated)}")
    return Tensor(data, actual)


def read(tensor: Tensor, port: Port, converts: bool = True) -> Tensor:
    """The tensor as a reader with this port gets it.

    Where the ends of the edge disagree it is converted, or else its raw bytes are taken.
    """
    if storage(port) == tensor.port:
        return tensor
    have, want = tensor.port.physical.dtype, port.physical.dtype or tensor.port.physical.dtype
    if not converts and have != want:
        raise Misfit(f"it reads {want}, but gets {have}")
    if not converts or (have == want and same_memory_layout(tensor.port, port)):
        shape = port.shape if _states_shape(port) and port.shape is not None else tensor.shape
        actual = _actual(storage(port), shape, want, tensor.port.format)
        if math.prod(dims := packed_shape(actual, shape)) == tensor.data.size:
            return Tensor(tensor.data.reshape(dims), actual)
        if not converts:
            given = f"{tensor.port.physical.format} {shape_text(tensor.data.shape)}"
            raise Misfit(f"it reads {port.physical.format} {shape_text(dims)}, but gets {given}")
    elif same_memory_layout(tensor.port, port):
        return read(_rounded(tensor, want), port)
    return write(tensor.logical(), port, tensor.port.format)


@lru_cache(maxsize=8192)
def storage(port: Port) -> Port:
    """All of a port that decides which elements it holds, and where."""
    return Port(port.dtype, port.shape, port.format, port.device)


def _rounded(tensor: Tensor, name: str | None) -> Tensor:
    if (dtype := numpy_dtype(name or "")) is None:
        raise Unsupported(f"tensors of dtype {name} are not evaluated")
    return Tensor(tensor.data.astype(dtype), tensor.port.with_device_dtype(name))


def _states_shape(port: Port) -> bool:
    return is_static(port.shape) and port.format not in formats.PACKED


def _squeezed(shape: Shape) -> list[int]:
    return [dim for dim in shape if dim != 1]


@lru_cache(maxsize=8192)
def _actual(port: Port, shape: Shape, dtype: str | None, order: str | None) -> Port:
    """The port with all that it leaves open filled in."""
    side = port.physical
    if port.is_default:
        device = port.device and Device(dtype, side.format, shape)
        return Port(port.dtype or dtype, shape, port.format, device)
    format = order if port.format in formats.PACKED else port.format
    port = Port(port.dtype or dtype, shape, format, replace(side, dtype=dtype))
    return port.with_device(replace(port.physical, shape=packed_shape(port, shape)))
