"""What an ONNX node says besides its edges: attributes, a constant's content, its source."""

import re
from collections.abc import Callable
from functools import lru_cache
from typing import Any

import numpy as np
from onnx import AttributeProto, NodeProto, numpy_helper

from passlens.io.onnx.weights import OnnxWeights, Tensor, text
from passlens.ir import Constant, Port
from passlens.ops.onnx_types import port_of, tensor_port, type_attribute

_FRAME = re.compile(r'File "([^"\n]+)", line (\d+)[^\n]*(?:\n[ \t]+(?!File ")(\S[^\n]*))?')
_OLD_FRAME = re.compile(r"^(\S+\.py)\((\d+)\): ()", re.MULTILINE)
_MAX_FRAMES = 8


@lru_cache(maxsize=1024)
def _short_float(value: float) -> float:
    """The shortest decimal that is the same float32: 1e-05, not 9.999999747378752e-06."""
    return float(str(np.float32(value)))


_PLAIN: dict[int, Callable[[AttributeProto], Any]] = {
    AttributeProto.INT: lambda attribute: attribute.i,
    AttributeProto.INTS: lambda attribute: tuple(attribute.ints[:]),
    AttributeProto.FLOAT: lambda attribute: _short_float(attribute.f),
    AttributeProto.FLOATS: lambda attribute: tuple(map(_short_float, attribute.floats)),
    AttributeProto.STRING: lambda attribute: text(attribute.s),
    AttributeProto.STRINGS: lambda attribute: tuple(map(text, attribute.strings)),
    AttributeProto.TYPE_PROTO: lambda attribute: type_attribute(port_of(attribute.tp)),
    AttributeProto.TYPE_PROTOS: lambda attribute: [
        type_attribute(port_of(each)) for each in attribute.type_protos
    ],
}
_KIND_BY_FIELD = {
    "f": AttributeProto.FLOAT,
    "i": AttributeProto.INT,
    "s": AttributeProto.STRING,
    "t": AttributeProto.TENSOR,
    "g": AttributeProto.GRAPH,
    "floats": AttributeProto.FLOATS,
    "ints": AttributeProto.INTS,
    "strings": AttributeProto.STRINGS,
}
_CONSTANT_TYPES: dict[int, str] = {
    **dict.fromkeys([AttributeProto.INT, AttributeProto.INTS], "int64"),
    **dict.fromkeys([AttributeProto.FLOAT, AttributeProto.FLOATS], "float32"),
}


def kind_of(attribute: AttributeProto) -> int:
    """An attribute's type. The earliest models leave it out; then the set field tells it."""
    if attribute.type:
        return attribute.type
    kinds = (_KIND_BY_FIELD.get(field.name) for field, _ in attribute.ListFields())
    return next(filter(None, kinds), AttributeProto.INTS)


def attribute_value(attribute: AttributeProto, weights: OnnxWeights, node: str) -> Any:
    """As JSON data. A tensor is its `dtype`, `shape`, and `value` or the key it is `stored` at."""
    kind = kind_of(attribute)
    if kind in _PLAIN:
        return _PLAIN[kind](attribute)

    def described(tensor: Tensor) -> dict[str, Any]:
        constant, port = weights.constant(tensor, node)
        content = {"stored": constant.stored} if constant.stored else {"value": constant.value}
        return {**type_attribute(port), **content}

    if kind == AttributeProto.TENSOR:
        return described(attribute.t)
    if kind == AttributeProto.SPARSE_TENSOR:
        return described(attribute.sparse_tensor)
    return [*map(described, attribute.tensors), *map(described, attribute.sparse_tensors)]


def constant_content(
    attribute: AttributeProto, weights: OnnxWeights, node: str
) -> tuple[Constant, Port]:
    """What a Constant holds, whichever of its attributes says it."""
    if (kind := kind_of(attribute)) == AttributeProto.TENSOR:
        return weights.constant(attribute.t, node)
    if kind == AttributeProto.SPARSE_TENSOR:
        return weights.constant(attribute.sparse_tensor, node)
    value = attribute_value(attribute, weights, node)
    if (dtype := _CONSTANT_TYPES.get(kind)) is None:
        return Constant(value=value), tensor_port("string", np.shape(value))
    return weights.constant(numpy_helper.from_array(np.array(value, dtype)), node)


def source_lines(proto: NodeProto) -> tuple[str, ...]:
    """The model's source, innermost call first, from the stack that PyTorch's exporters record."""
    if not proto.metadata_props and not proto.doc_string:
        return ()
    stacks = [each.value for each in proto.metadata_props if "stack_trace" in text(each.key)]
    stack = text(stacks[0] if stacks else proto.doc_string)
    frames = _FRAME.findall(stack)[::-1] or _OLD_FRAME.findall(stack)
    own = [frame for frame in frames if "site-packages/torch/" not in frame[0]] or frames
    lines = (f"{file}:{line}  {code}".rstrip() for file, line, code in own)
    return tuple(lines)[:_MAX_FRAMES]
