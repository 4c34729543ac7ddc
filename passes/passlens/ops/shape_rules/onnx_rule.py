"""The shape rule of every ONNX operator: the onnx package's inference, on one node."""

import re
from collections.abc import Mapping, Sequence
from contextlib import suppress
from functools import lru_cache
from typing import Any

import numpy as np
import onnx
from msgspec import Struct
from msgspec.structs import replace
from onnx import AttributeProto, NodeProto, TensorProto, TypeProto, helper, numpy_helper
from onnx.defs import OpSchema

from passlens.ir import Port
from passlens.ir.dtypes import numpy_dtype
from passlens.ir.shapes import is_static
from passlens.ops.definition import lookup
from passlens.ops.onnx_types import CODES, OMITTED, port_from, port_of, type_proto
from passlens.ops.shape_rules.convolution import resize_all_axes
from passlens.ops.shape_rules.onnx_gaps import (
    first_opset_attrs,
    inferable_schema,
    is_function,
    strict_inputs,
)
from passlens.ops.shape_rules.onnx_operands import check_operands
from passlens.ops.shape_rules.onnx_sizes import OUTPUT_SHAPES
from passlens.ops.site import ShapeError, Site, Undecidable

# onnx can use an argument only if all of it is known, and lets a Reshape lose elements.
_OWN_RULE_FIRST = frozenset({"Reshape", "Expand", "ConstantOfShape", "Slice", "Tile", "Range"})
_ERRORS = (onnx.shape_inference.InferenceError, onnx.checker.ValidationError)
_JARGON = re.compile(r"\[\w+Error\]|\(op_type:[^)]*\):?|Inference error\(s\):")
_Kind = OpSchema.AttrType


class OnnxRule(Struct, frozen=True):
    """The rule of one version of one operator."""

    op: str
    domain: str
    version: int

    def __call__(self, site: Site) -> Sequence[Port]:
        own_rule = None if self.domain else lookup(self.op).shape_rule
        if own_rule and self.op in _OWN_RULE_FIRST and (self.op, self.version) != ("Tile", 1):
            with suppress(Undecidable):
                return own_rule(site)
        if own_rule and self.version == 1:
            site = replace(site, attrs=site.attrs.updated(first_opset_attrs(site)))
        if not self.domain:
            check_operands(site, self.version)
        ports = _infer(inferable_schema(self.op, self.domain, self.version), site)
        if not self.domain and self.op in OUTPUT_SHAPES:
            ports = _as_produced(ports, site)
        if self.op == "Resize" and not is_static(ports[0].shape):
            ports[0] = _completed(ports[0], site)
        if self.op == "Dropout" and len(ports) > 1:
            ports[1] = Port("bool" if self.version >= 10 else ports[0].dtype, ports[0].shape)
        elif self.op == "BatchNormalization" and self.version < 14:
            ports[1:] = [Port(site.input(3).dtype, site.input(3).shape)] * (len(ports) - 1)
        return ports


@lru_cache(maxsize=4096)
def onnx_rule(op: str, domain: str, opset: int | None, attrs: frozenset[str]) -> OnnxRule | None:
    """Find an op's rule, if onnx has one. With no opset, take the newest that has `attrs`."""
    versions = []
    ceiling = min(max(opset, 0), 2**31 - 1) if opset is not None else 2**31 - 1
    while ceiling > 0 and onnx.defs.has(op, ceiling, domain):
        versions.append(schema := onnx.defs.get_schema(op, ceiling, domain))
        ceiling = schema.since_version - 1 if opset is None else 0
    if not versions:
        return None
    best = max(versions, key=lambda schema: len(attrs & schema.attributes.keys()))
    return OnnxRule(op, domain, best.since_version)


def _as_produced(ports: list[Port], site: Site) -> list[Port]:
    """Correct the sizes. A dim that only onnx knows stays."""
    try:
        shape = OUTPUT_SHAPES[site.op](site)
    except Undecidable:
        return ports
    if len(inferred := ports[0].shape or ()) == len(shape):
        shape = tuple([old if new < 0 else new for old, new in zip(inferred, shape, strict=True)])
    return [port.replace(shape=shape) if port.dtype else port for port in ports]


def _completed(port: Port, site: Site) -> Port:
    """onnx makes nothing of a Resize whose sizes are only partly known."""
    with suppress(Undecidable, ShapeError):
        if "keep_aspect_ratio_policy" not in site.attrs:
            return resize_all_axes(site)[0]
    return port


def _infer(schema: OpSchema, site: Site) -> list[Port]:
    ports = _typed_inputs(schema, site)
    names = _input_names(site)
    inputs = {names[index]: port for index, port in (ports | strict_inputs(site, ports)).items()}
    types = {name: type_proto(port) for name, port in inputs.items()}
    data = {
        name: tensor
        for name, values in zip(names, site.values, strict=True)
        if values is not None and (tensor := _known_tensor(inputs[name], values)) is not None
    }
    node = _node(schema, site)
    try:
        if schema.has_type_and_shape_inference_function or not is_function(schema):
            opsets = [helper.make_opsetid(schema.domain, schema.since_version)]
            infer = onnx.shape_inference.infer_node_outputs
            found = infer(schema, node, types, data, opset_imports=opsets)
        else:
            found = _infer_from_body(schema, node, types)
    except (*_ERRORS, ValueError, RuntimeError, IndexError) as error:
        raise ShapeError(" ".join(_JARGON.sub("", str(error)).split()).rstrip(".")) from None
    return [_checked(found[name]) if name in found else Port() for name in node.output]


def _infer_from_body(
    schema: OpSchema, node: NodeProto, types: dict[str, TypeProto]
) -> dict[str, TypeProto]:
    """An op that is defined as a function of others is expanded only within a whole model."""
    inputs = [helper.make_value_info(name, kind) for name, kind in types.items()]
    opsets = {"": onnx.defs.onnx_opset_version(), schema.domain: schema.since_version}
    model = helper.make_model(
        helper.make_graph([node], "node", inputs, []),
        opset_imports=[helper.make_opsetid(*opset) for opset in opsets.items()],
    )
    graph = onnx.shape_inference.infer_shapes(model, strict_mode=True).graph
    return {info.name: info.type for info in graph.value_info}


def _checked(proto: TypeProto) -> Port:
    """onnx answers a window that is larger than its image with a negative dim."""
    if negative := [dim.dim_value for dim in proto.tensor_type.shape.dim if dim.dim_value < 0]:
        raise ShapeError(f"a dim of its output would be {negative[0]}")
    return port_of(proto)


def _input_names(site: Site) -> list[str]:
    return ["" if port is None else f"input{index}" for index, port in enumerate(site.inputs)]


def _typed_inputs(schema: OpSchema, site: Site) -> dict[int, Port]:
    """By index. An input with no dtype takes that of another which must have the same."""
    kinds = [formal.type_str for formal in schema.inputs]
    kinds += (kinds[-1:] or [""]) * (len(site.inputs) - len(kinds))
    given = [(index, kinds[index], port) for index, port in enumerate(site.inputs) if port]
    dtypes = {kind: port.dtype for _, kind, port in given if port.dtype}
    ports = {at: port.replace(dtype=port.dtype or dtypes.get(kind)) for at, kind, port in given}
    if any(type_proto(port).WhichOneof("value") is None for port in ports.values()):
        raise Undecidable
    return ports


def _node(schema: OpSchema, site: Site) -> NodeProto:
    outputs = [f"output{index}" * (port != OMITTED) for index, port in enumerate(site.outputs)]
    node = helper.make_node(site.op, _input_names(site), outputs or ["output0"])
    node.domain = schema.domain
    for name, formal in schema.attributes.items():
        if (value := site.attrs.get(name)) is not None:
            try:
                node.attribute.append(onnx_attribute(name, formal.type, value))
            except (ValueError, TypeError, KeyError, AttributeError, OverflowError):
                kind = _kind_name(formal.type).lower()
                raise ShapeError(f"its attribute {name} must be of the kind {kind}") from None
    return node


def onnx_attribute(name: str, kind: OpSchema.AttrType, value: Any) -> AttributeProto:
    if kind == _Kind.INT:
        value = CODES.get(value, value)
    elif kind == _Kind.FLOAT:
        value = float(value)
    elif kind == _Kind.FLOATS:
        value = [float(item) for item in value]
    elif kind == _Kind.TYPE_PROTO:
        value = type_proto(port_from(value))
    elif kind == _Kind.TENSOR:
        value = _tensor_attribute(value)
    return helper.make_attribute(
        name, value, attr_type=AttributeProto.AttributeType.Value(_kind_name(kind))
    )


def _tensor_attribute(value: Mapping[str, Any]) -> TensorProto:
    """Inference reads only its type."""
    return TensorProto(data_type=CODES[value["dtype"]], dims=value["shape"])


def _known_tensor(port: Port, values: tuple[Any, ...]) -> TensorProto | None:
    dtype, shape = numpy_dtype(port.dtype or ""), port.shape
    if dtype is None or None in values or not is_static(shape):
        return None
    return numpy_helper.from_array(np.array(values, dtype).reshape(shape))


def _kind_name(kind: OpSchema.AttrType) -> str:
    return str(kind).removeprefix("AttrType.")
