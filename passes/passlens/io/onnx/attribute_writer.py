"""Writing the attributes that a pass set, in the types that the op's schema asks for."""

from collections.abc import Mapping
from functools import lru_cache
from typing import Any, cast

from onnx import AttributeProto, defs, helper

from passlens.errors import UsageError
from passlens.io.onnx.constant_writer import no_values
from passlens.io.onnx.tensor_writer import TensorWriter
from passlens.ir import Constant, Node
from passlens.ir.constant import Operand
from passlens.ops.onnx_types import port_from, type_proto


@lru_cache(maxsize=1024)
def attribute_kinds(op: str, domain: str, opset: int) -> Mapping[str, int] | None:
    """The type of each attribute of an op; None if ONNX does not define the op at this opset."""
    try:
        schema = defs.get_schema(op, opset, domain)
    except defs.SchemaError:
        return None
    # The stubs do not know that a schema's types are AttributeProto's numbers.
    return {name: int(cast(int, each.type)) for name, each in schema.attributes.items()}


def attribute_proto(
    node: Node, key: str, value: Any, kind: int | None, tensors: TensorWriter
) -> AttributeProto:
    """The inverse of `attribute_value`. Without a `kind`, the value's own type decides."""

    def converted(item: Any) -> Any:
        if kind in (AttributeProto.FLOAT, AttributeProto.FLOATS):
            return float(item)
        if not isinstance(item, Mapping):
            return item
        if "value" not in item and "stored" not in item:
            return type_proto(port_from(item))
        constant = Constant(value=item.get("value"), stored=item.get("stored"))
        operand = Operand(constant, item.get("dtype"), item.get("shape"))
        if (tensor := tensors.stored(operand) or tensors.computed(operand)) is None:
            raise no_values(node)
        return tensor

    try:
        content = [*map(converted, value)] if isinstance(value, tuple) else converted(value)
        if content == [] and kind is None:
            kind = AttributeProto.INTS
        return helper.make_attribute(key, content, attr_type=kind)
    except (TypeError, ValueError):
        problem = f"the attribute '{key}' of {node.name} ({node.op}) cannot be {value!r}"
        raise UsageError(f"cannot write ONNX: {problem}") from None
