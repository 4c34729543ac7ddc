"""The tensor that a runtime allocates for an output, after MindSpore Lite's `TensorAdapter`."""

from collections.abc import Callable
from functools import lru_cache
from itertools import chain
from typing import Any

import numpy as np

from passlens.engine import PassError
from passlens.engine.step import Reason
from passlens.ir import UNKNOWN_RANK, Attrs, Constant, Device, Node, Port, Shape
from passlens.ir.constant import INLINE_LIMIT, Array
from passlens.ir.dtypes import bit_width, is_float, numpy_dtype, parse_dtype
from passlens.ir.shapes import element_count
from passlens.ir.type_numbers import MINDSPORE_TYPE_NUMBERS
from passlens.ops import definition_of
from passlens.transforms.common import tensor_reasons as reasons

TENSOR = "tensor"
"""The port attribute that holds an output's runtime tensor."""

_INT32_MAX = 2**31 - 1
_WIDTHLESS = {"int": "int32", "uint": "uint32", "float": "float32"}


class NoTensor(Exception):
    """A valid value for which the adapter makes no tensor."""

    def __init__(self, why: Callable[..., Reason], **facts: Any) -> None:
        self._why, self._facts = why, facts

    def reason_at(self, node: Node, index: int) -> Reason:
        return self._why(node=node.name, output=index, outputs=len(node.outputs), **self._facts)


def tensor_for(node: Node, index: int) -> Attrs:
    port, constant = node.outputs[index], node.constant
    name = node.name if len(node.outputs) == 1 else f"{node.name}:{index}"
    if constant is not None and constant.kind in ("scalar", "tuple", "dtype"):
        array = _immediate(node, constant, port.dtype)
        fields = _fields(Device(array.dtype.name, "ND", array.shape))
        return Attrs(name=name, **{**fields, "const": True}, **_data(array))
    if not port.is_tensor:
        raise NoTensor(reasons.not_a_tensor, dtype=port.dtype)
    side = port.physical
    if side.shape and max(side.shape) > _INT32_MAX:
        raise PassError(node, reasons.dim_overflow(tensor=name, output=index, shape=side.shape))
    if port.attrs:
        name = str(port.attrs.get("name") or name)
    if constant is None:
        return Attrs({"name": name, **_fields(side)})
    return Attrs({"name": name, **_fields(side), **_content(node, constant, port)})


def described_by(node: Node, index: int) -> Port:
    """The output, with the dtype and the shape of its runtime tensor."""
    port = node.outputs[index]
    dtype, shape = _dtype_and_shape(node, port.attrs[TENSOR])
    if (side := port.device) is None:
        return port.replace(dtype=dtype, shape=shape)
    # The logical side follows wherever it agreed with the device's.
    return port.replace(
        dtype=dtype if port.dtype == side.dtype else port.dtype,
        shape=shape if port.is_default else port.shape,
        device=Device(dtype, side.format, shape, side.c0, side.groups, side.reshape_type),
    )


@lru_cache(maxsize=8192)
def _fields(side: Device) -> dict[str, Any]:
    if side.dtype is None:
        raise NoTensor(reasons.no_dtype)
    if bit_width(side.dtype) is None:
        raise NoTensor(reasons.unsized_dtype, dtype=side.dtype)
    return {
        "dtype": side.dtype,
        "shape": UNKNOWN_RANK if side.shape is None else side.shape,
        "format": side.format,
        "const": False,
        "compression": "none",
        "byte_size": side.byte_size,
    }


def _content(node: Node, constant: Constant, port: Port) -> dict[str, Any]:
    """What a weight adds. A Variable that the file gave no value is filled at run time."""
    is_const = definition_of(node).name != "Variable" or constant != Constant(constant.kind)
    compression = port.attrs.get("compression") or node.attrs.get("compression") or "none"
    content = {"const": is_const, "compression": str(compression)}
    wanted, dtype = _storage(port)
    if (
        constant.value is not None
        and wanted is not None
        and wanted != (given := _count(constant.value))
    ):
        raise PassError(node, reasons.wrong_size(node=node.name, given=given, wanted=wanted))
    # The bytes of a compressed weight are not its elements in order.
    operand = node.operand if compression == "none" else None
    if operand and dtype is not None and (array := operand.inline_array()) is not None:
        content |= _data(array if array.dtype == dtype else _converted(array, dtype))
    return content


@lru_cache(maxsize=8192)
def _storage(port: Port) -> tuple[int | None, np.dtype[Any] | None]:
    """Return the number of elements, and their type if they lie in order, in whole bytes."""
    dtype = numpy_dtype(port.physical.dtype or "")
    is_plain = port.is_default and dtype and dtype.itemsize * 8 == bit_width(port.physical.dtype)
    return element_count(port.shape), dtype if is_plain else None


@np.errstate(all="ignore")
def _converted(array: Array, dtype: np.dtype[Any]) -> Array:
    return array.astype(dtype)


def _count(value: Any) -> int:
    """Count the numbers in nested tuples, a whole level at a time."""
    level = value if isinstance(value, tuple) else (value,)
    while (kinds := set(map(type, level))) == {tuple}:
        level = tuple(chain.from_iterable(level))
    return sum(map(_count, level)) if tuple in kinds else len(level)


def _data(array: Array) -> dict[str, str]:
    return {"data": array.tobytes().hex()} if array.size <= INLINE_LIMIT else {}


def _immediate(node: Node, constant: Constant, dtype: str | None) -> Array:
    """A scalar, a sequence or a dtype, as a vector."""
    value = constant.value
    if value is None:
        raise NoTensor(reasons.no_value)
    if constant.kind == "dtype":
        return np.array([_type_number(value)], "int32")
    if isinstance(value, bool):
        return np.array([value])
    items = value if isinstance(value, tuple) else (value,)
    is_wide = dtype in ("int32", "int64", "tuple", None)
    if not is_wide or any(type(item) is not int for item in items):
        if isinstance(value, tuple):
            raise NoTensor(reasons.unsupported_sequence)
        what = "float" if is_float(dtype) else dtype or type(value).__name__
        raise NoTensor(reasons.unsupported_scalar, dtype=what)
    dtype = "int32" if dtype == "int32" else "int64"
    try:
        return np.array(items, dtype)
    except OverflowError:
        raise PassError(node, reasons.value_overflow(node=node.name, dtype=dtype)) from None


def _type_number(name: Any) -> int:
    dtype = _WIDTHLESS.get(str(name).lower()) or parse_dtype(str(name))
    if dtype not in MINDSPORE_TYPE_NUMBERS:
        raise NoTensor(reasons.unsupported_dtype, values=str(name))
    return MINDSPORE_TYPE_NUMBERS[dtype]


def _dtype_and_shape(node: Node, tensor: Any) -> tuple[str, Shape]:
    fields = tensor if isinstance(tensor, dict) else {}
    dtype, shape = parse_dtype(str(fields.get("dtype"))), fields.get("shape")
    if dtype and isinstance(shape, tuple):
        are_dims = all(type(dim) is int and -1 <= dim <= _INT32_MAX for dim in shape)
        if are_dims or shape == UNKNOWN_RANK:
            return dtype, shape
    raise PassError(node, reasons.bad_tensor(node=node.name))
