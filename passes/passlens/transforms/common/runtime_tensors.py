"""The tensor that a runtime allocates for an output, after MindSpore Lite's `TensorAdapter`."""

from functools import lru_cache
from typing import Any

import numpy as np

from passlens.engine import PassError
from passlens.ir import UNKNOWN_RANK, Attrs, Constant, Device, Node, Port, Shape
from passlens.ir.constant import INLINE_LIMIT, Array
from passlens.ir.dtypes import bit_width, is_float, numpy_dtype, parse_dtype
from passlens.ir.shapes import element_count, shape_text
from passlens.ir.type_numbers import MINDSPORE_TYPE_NUMBERS

TENSOR = "tensor"
"""The port attribute that holds an output's runtime tensor."""

_INT32_MAX = 2**31 - 1
_WIDTHLESS = {"int": "int32", "uint": "uint32", "float": "float32"}


class Refusal(Exception):
    """A sound value for which the adapter makes no tensor. The text follows the node's name."""

    def __init__(self, code: str, text: str) -> None:
        super().__init__(text)
        self.code = code


def tensor_for(node: Node, index: int) -> Attrs:
    port, constant = node.outputs[index], node.constant
    name = node.name if len(node.outputs) == 1 else f"{node.name}:{index}"
    if constant is not None and constant.kind in ("scalar", "tuple", "dtype"):
        array = _immediate(node, constant, port.dtype)
        fields = _fields(Device(array.dtype.name, "ND", array.shape))
        return Attrs(name=name, **{**fields, "const": True}, **_data(array))
    if not port.is_tensor:
        raise Refusal("not-a-tensor", f"gives a {port.dtype}, which is not a tensor")
    side = port.physical
    if side.shape and max(side.shape) > _INT32_MAX:
        text = f"{name} has the shape {shape_text(side.shape)}, but a dim must fit in an int32."
        raise PassError(node, "dim-overflow", text, output=index)
    fields = _fields(side) if constant is None else _fields(side) | _content(node, constant, port)
    return Attrs(name=str(port.attrs.get("name") or name), **fields)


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
        raise Refusal("no-dtype", "has no dtype yet")
    if bit_width(side.dtype) is None:
        raise Refusal("unsized-dtype", f"holds {side.dtype} elements, which have no fixed size")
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
    is_const = not node.op.startswith("Variable") or constant != Constant(constant.kind)
    compression = port.attrs.get("compression") or node.attrs.get("compression") or "none"
    content = {"const": is_const, "compression": str(compression)}
    wanted = element_count(port.shape)
    if constant.value is not None and wanted not in (None, given := _count(constant.value)):
        text = f"{node.name} holds {given} values, but its shape needs {wanted}."
        raise PassError(node, "wrong-size", text, given=given, wanted=wanted)
    # The bytes of a packed or compressed weight are not its elements in order.
    if node.operand and port.is_default and compression == "none":
        array, dtype = node.operand.inline_array(), numpy_dtype(port.physical.dtype or "")
        if array is not None and dtype and dtype.itemsize * 8 == bit_width(port.physical.dtype):
            with np.errstate(all="ignore"):
                content |= _data(array.astype(dtype))
    return content


def _count(value: Any) -> int:
    return sum(map(_count, value)) if isinstance(value, tuple) else 1


def _data(array: Array) -> dict[str, str]:
    return {"data": array.tobytes().hex()} if array.size <= INLINE_LIMIT else {}


def _immediate(node: Node, constant: Constant, dtype: str | None) -> Array:
    """A scalar, a sequence or a dtype, as a vector."""
    value = constant.value
    if value is None:
        raise Refusal("no-value", "has no value")
    if constant.kind == "dtype":
        return np.array([_type_number(value)], "int32")
    if isinstance(value, bool):
        return np.array([value])
    items = value if isinstance(value, tuple) else (value,)
    is_wide = dtype in ("int32", "int64", "tuple", None)
    if not is_wide or any(type(item) is not int for item in items):
        if isinstance(value, tuple):
            raise Refusal("unsupported-sequence", "is a sequence of other than int32 or int64")
        what = "float" if is_float(dtype) else dtype or type(value).__name__
        text = f"is a {what} scalar, and only int32, int64 and bool scalars become tensors"
        raise Refusal("unsupported-scalar", text)
    dtype = "int32" if dtype == "int32" else "int64"
    try:
        return np.array(items, dtype)
    except OverflowError:
        raise PassError(node, "value-overflow", f"{node.name} does not fit in {dtype}.") from None


def _type_number(name: Any) -> int:
    dtype = _WIDTHLESS.get(str(name).lower()) or parse_dtype(str(name))
    if dtype not in MINDSPORE_TYPE_NUMBERS:
        raise Refusal("unsupported-dtype", f"names '{name}', which is not a MindSpore number type")
    return MINDSPORE_TYPE_NUMBERS[dtype]


def _dtype_and_shape(node: Node, tensor: Any) -> tuple[str, Shape]:
    fields = tensor if isinstance(tensor, dict) else {}
    dtype, shape = parse_dtype(str(fields.get("dtype"))), fields.get("shape")
    if dtype and isinstance(shape, tuple):
        are_dims = all(type(dim) is int and -1 <= dim <= _INT32_MAX for dim in shape)
        if are_dims or shape == UNKNOWN_RANK:
            return dtype, shape
    text = f"The runtime tensor of {node.name} needs a dtype and a shape of int32 dims."
    raise PassError(node, "bad-tensor", text)
