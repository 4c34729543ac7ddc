"""Nodes that runtimes execute but the onnx package cannot infer, restated so that it can."""

from functools import lru_cache
from itertools import chain
from typing import Any

import onnx
from onnx.defs import OpSchema

from passlens.ir import Port
from passlens.ir.dtypes import parse_dtype
from passlens.ir.shapes import is_static
from passlens.ops.site import Site


def is_function(schema: OpSchema) -> bool:
    """Whether onnx defines the op by other ops. Its type stubs lack this property."""
    return bool(schema.has_function)  # type: ignore[attr-defined]


@lru_cache(maxsize=4096)
def inferable_schema(op: str, domain: str, version: int) -> OpSchema:
    """The nearest version with inference: the first ones and the deprecated ones have none."""
    later = range(version, onnx.defs.onnx_opset_version() + 1)
    for ceiling in chain(later, range(version - 1, 0, -1)):
        if onnx.defs.has(op, ceiling, domain):
            schema = onnx.defs.get_schema(op, ceiling, domain)
            can_infer = schema.has_type_and_shape_inference_function or is_function(schema)
            if can_infer and not schema.deprecated:
                return schema
    return onnx.defs.get_schema(op, version, domain)


def first_opset_attrs(site: Site) -> dict[str, Any]:
    """The attributes of an op of opset 1, as its next version names them."""
    match site.op:
        case "Cast":
            return {"to": parse_dtype(str(site.attr("to")))}
        case "Concat":
            return {"axis": site.attr("axis", 1)}
        case "Pad":
            return {"pads": site.attr("paddings")}
        case "Upsample":
            return {"scales": (1, 1, site.attr("height_scale"), site.attr("width_scale"))}
    return {}


def strict_inputs(site: Site, inputs: dict[int, Port]) -> dict[int, Port]:
    """The inputs that onnx wants in another form than exporters write."""
    if site.op == "Pad" and 3 in inputs:
        return {3: inputs[3].replace(dtype="int64")}
    if site.op == "STFT" and 0 in inputs and len(signal := inputs[0].shape or ()) == 2:
        return {0: inputs[0].replace(shape=(*signal, 1))}
    if site.op == "Resize" and 3 in inputs and not is_static(inputs[3].shape):
        axes = site.ints("axes", default=()) or site.shape()
        return {3: inputs[3].replace(shape=(len(axes),))}
    return {}
