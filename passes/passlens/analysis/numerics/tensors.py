"""The values that flow along edges while a graph is evaluated."""

import math
from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np
from msgspec.structs import replace

from passlens.analysis.numerics.elements import Elements
from passlens.conversions.agreement import same_memory_layout
from passlens.errors import PassLensError
from passlens.ir import Device, Port, Shape, formats
from passlens.ir.constant import Array
from passlens.ir.dtypes import numpy_dtype
from passlens.ir.packing import pack, packed_shape, unpack
from passlens.ir.shapes import element_count, has_rank, is_static, shape_text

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
    """A tensor whose `data` is what the device holds: packed, padded, and in the device's dtype.

    Unpacking undoes packing, so `data` is made only for a reader that takes the raw bytes.
    """

    def __init__(self, elements: Elements, port: Port, data: Array | None = None) -> None:
        assert port.shape is not None
        self.elements, self.port, self.shape, self._data = elements, port, port.shape, data

    @classmethod
    def of_data(cls, data: Array, port: Port) -> "Tensor":
        return cls(Elements(unpack(data, port, port.shape or ()), data.dtype), port, data)

    @property
    def data(self) -> Array:
        return pack(self.logical(), self.port) if self._data is None else self._data

    def logical(self) -> Array:
        return self.widened().astype(self.elements.dtype, copy=False)

    def widened(self) -> Array:
        """The logical tensor, with half floats as float32."""
        return self.elements.array.reshape(self.shape)

    @property
    def is_finite(self) -> bool:
        return self.elements.is_finite

    @property
    def is_zero_padded(self) -> bool:
        """Whether `data` surely follows from the elements. Raw bytes may have any padding."""
        return self._data is None


Value = Tensor | Gap | list[Any] | str | None
"""A list is a tuple of values, a str a dtype's name, and None whatever carries no data."""


def write(array: Array, port: Port, order: str | None = None) -> Tensor:
    """Round and pack a logical tensor as the port says.

    `order` is the tensor's logical format, for a port that states only a packed one.
    """
    if array.size > MAX_ELEMENTS:
        raise Unsupported(f"a tensor has more than {MAX_ELEMENTS:,} elements")
    dtype = dtype_named(port.physical.dtype or array.dtype.name)
    return placed(Elements(array, dtype), array.shape, port, order)


def placed(elements: Elements, shape: Shape, port: Port, order: str | None = None) -> Tensor:
    """Like `write`, for elements that are already there."""
    name = port.physical.dtype or elements.dtype.name
    if _states_shape(port) and element_count(port.shape) == math.prod(shape):
        shape = port.shape or ()
    actual = _actual(storage(port), shape, name, order)
    dims = actual.physical.shape or ()
    is_current = port.format in formats.PACKED or (port.shape == shape and len(dims) > 1)
    stated = port.physical.shape if is_current and not actual.is_default else None
    if is_static(stated) and _squeezed(stated) != _squeezed(dims):
        sizes = f"{shape_text(dims)} in {actual.physical.format}"
        raise Misfit(f"{shape_text(shape)} is {sizes}, not {shape_text(stated)}")
    return Tensor(elements.converted(dtype_named(name)), actual)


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
        dims, held = actual.physical.shape or (), tensor.port.physical.shape or ()
        if math.prod(dims) == math.prod(held):
            if tensor.is_zero_padded and _packs_the_same(tensor.port, actual):
                return Tensor(tensor.elements, actual)
            return Tensor.of_data(tensor.data.reshape(dims), actual)
        if not converts:
            given = f"{tensor.port.physical.format} {shape_text(held)}"
            raise Misfit(f"it reads {port.physical.format} {shape_text(dims)}, but gets {given}")
    elif same_memory_layout(tensor.port, port):
        return read(_rounded(tensor, want), port)
    return placed(tensor.elements, tensor.shape, port, tensor.port.format)


def with_sizes_of(tensor: Tensor, stated: Port, port: Port) -> Port:
    """Fill in the unknown dims of `port`, if it only adds ones to `stated` or drops some.

    A conversion pads a shape in this way. `stated` is what the graph says of the tensor.
    """
    have, want = stated.shape, port.shape
    if have == want or not has_rank(have) or not has_rank(want) or is_static(want):
        return port
    if len(have) != len(tensor.shape) or _squeezed(have) != _squeezed(want):
        return port
    sizes = (size for dim, size in zip(have, tensor.shape, strict=True) if dim < 0)
    return port.replace(shape=tuple([next(sizes) if dim < 0 else dim for dim in want]))


def dtype_named(name: str | None) -> np.dtype[Any]:
    if (dtype := numpy_dtype(name or "")) is None:
        raise Unsupported(f"tensors of dtype {name} are not evaluated")
    return dtype


@lru_cache(maxsize=8192)
def storage(port: Port) -> Port:
    """All of a port that decides which elements it holds, and where."""
    return Port(port.dtype, port.shape, port.format, port.device)


def _packs_the_same(one: Port, other: Port) -> bool:
    if one.is_default and other.is_default:
        return True
    return (one.shape, one.format, one.device) == (other.shape, other.format, other.device)


def _rounded(tensor: Tensor, name: str | None) -> Tensor:
    dtype, port = dtype_named(name), tensor.port.with_device_dtype(name)
    data = None if tensor.is_zero_padded else tensor.data.astype(dtype)
    return Tensor(tensor.elements.converted(dtype), port, data)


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
