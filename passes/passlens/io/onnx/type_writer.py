"""Declaring the types of a graph's inputs, outputs and other tensors."""

from collections.abc import Sequence

from onnx import ValueInfoProto

from passlens.ir import Port
from passlens.ir.shapes import has_rank
from passlens.ops.onnx_types import CODES, type_proto


def value_info(
    name: str,
    port: Port,
    declared: ValueInfoProto | None,
    *,
    sets_dims: bool,
    dim_names: Sequence[str] = (),
) -> ValueInfoProto:
    """The model's own declaration, changed only where the port contradicts it.

    With `sets_dims`, a symbolic dim becomes the port's number, if it has one.
    """
    info = ValueInfoProto()
    if declared is not None:
        info.CopyFrom(declared)
    info.name = name
    if declared is None:
        info.type.CopyFrom(type_proto(port))
        for dim, dim_name in zip(info.type.tensor_type.shape.dim, dim_names, strict=False):
            if dim_name and not dim.HasField("dim_value"):
                dim.dim_param = dim_name
    elif info.type.HasField("tensor_type") and port.dtype in CODES:
        tensor = info.type.tensor_type
        tensor.elem_type = CODES[port.dtype]
        if not has_rank(port.shape) or not (sets_dims or tensor.HasField("shape")):
            return info
        if len(port.shape) != len(tensor.shape.dim) or not tensor.HasField("shape"):
            tensor.CopyFrom(type_proto(port).tensor_type)
        for dim, size in zip(tensor.shape.dim, port.shape, strict=True):
            if size >= 0 and (sets_dims or dim.HasField("dim_value")):
                dim.dim_value = size
            elif size < 0 <= dim.dim_value and dim.HasField("dim_value"):
                dim.ClearField("dim_value")
    return info
