"""ONNX's types and tensors as ports and arrays, and back."""

from collections.abc import Mapping
from functools import lru_cache
from typing import Any

import onnx
from onnx import TensorProto, TypeProto

from passlens.ir import UNKNOWN_DIM, Attrs, Port, Shape, freeze
from passlens.ir.formats import plain_format
from passlens.ir.shapes import has_rank

DTYPES: dict[int, str] = {
    code: "string"
    if code == TensorProto.STRING
    else onnx.helper.tensor_dtype_to_np_dtype(code).name
    for code in onnx.helper.get_all_tensor_dtypes()
}
CODES = {name: code for code, name in DTYPES.items()}

OMITTED = Port("none")
"""An optional output that the model does not ask for."""


def dtype_named(code: int) -> str | None:
    return DTYPES.get(code, f"unknown{code}") if code > 0 else None


@lru_cache(maxsize=8192)
def tensor_port(dtype: str | None, shape: Shape | None) -> Port:
    return Port(dtype, shape, plain_format(shape) if has_rank(shape) else None)


def port_of(proto: TypeProto) -> Port:
    """A sequence, optional or map describes what it holds in the attribute `element`."""
    match proto.WhichOneof("value"):
        case "tensor_type":
            return _tensor_of(proto.tensor_type)
        case "sparse_tensor_type":
            return _tensor_of(proto.sparse_tensor_type)
        case "sequence_type":
            return container("sequence", port_of(proto.sequence_type.elem_type))
        case "optional_type":
            return container("optional", port_of(proto.optional_type.elem_type))
        case "map_type":
            key = dtype_named(proto.map_type.key_type)
            return container("map", port_of(proto.map_type.value_type), key=key)
        case None:
            return Port()
    return Port("object")


def container(kind: str, element: Port, **more: Any) -> Port:
    return Port(kind, attrs=freeze({"element": type_attribute(element), **more}))


def type_attribute(port: Port) -> dict[str, Any]:
    """A port's type as JSON data."""
    return {"dtype": port.dtype, "shape": port.shape, **contents(port)}


def contents(port: Port) -> dict[str, Any]:
    """The attributes that belong to a container's type."""
    return {key: port.attrs[key] for key in ("element", "key") if key in port.attrs}


def port_from(attribute: Mapping[str, Any]) -> Port:
    """The inverse of `type_attribute`."""
    port = tensor_port(attribute.get("dtype"), attribute.get("shape"))
    return port.replace(attrs=Attrs(contents(Port(attrs=Attrs(attribute)))))


def element_of(port: Port) -> Port:
    return port_from(port.attrs.get("element", {}))


def type_proto(port: Port) -> TypeProto:
    proto = TypeProto()
    if port.dtype == "sequence":
        proto.sequence_type.elem_type.CopyFrom(type_proto(element_of(port)))
    elif port.dtype == "optional":
        proto.optional_type.elem_type.CopyFrom(type_proto(element_of(port)))
    elif port.dtype == "map":
        proto.map_type.key_type = CODES.get(port.attrs.get("key", ""), 0)
        proto.map_type.value_type.CopyFrom(type_proto(element_of(port)))
    elif port.dtype in CODES:
        dims = [None if dim < 0 else dim for dim in port.shape] if has_rank(port.shape) else None
        return onnx.helper.make_tensor_type_proto(CODES[port.dtype], dims)
    return proto


def _tensor_of(proto: Any) -> Port:
    shape = None
    if proto.HasField("shape"):
        sizes = (dim.dim_value if dim.HasField("dim_value") else -1 for dim in proto.shape.dim)
        shape = tuple([max(size, UNKNOWN_DIM) for size in sizes])
    return tensor_port(dtype_named(proto.elem_type), shape)
