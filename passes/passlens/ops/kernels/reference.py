"""Running one operator of `onnx.reference` on arrays."""

from functools import lru_cache
from typing import Any

import numpy as np
import onnx
from onnx import AttributeProto, helper, numpy_helper
from onnx.defs import OpSchema

from passlens.ir import Attrs, freeze
from passlens.ir.constant import Array
from passlens.ir.dtypes import numpy_dtype
from passlens.ops.kernels.common import NoKernel
from passlens.ops.shape_rules.onnx_rule import OnnxRule, onnx_attribute

_OPSET = 22


def reference(op: str, *arrays: Array | None, **attrs: Any) -> Array:
    """The first output of an ONNX op, for the kernels that map other ops onto it."""
    return run_reference(OnnxRule(op, "", _OPSET), arrays, freeze(attrs), 1)[0]


def run_reference(
    rule: OnnxRule, arrays: tuple[Array | None, ...], attrs: Attrs, outputs: int
) -> list[Array]:
    types = tuple([None if each is None else (each.dtype, each.ndim) for each in arrays])
    feeds = {f"input{at}": array for at, array in enumerate(arrays) if array is not None}
    results: list[Array] = _evaluator(rule, types, attrs, outputs).run(None, feeds)
    return results


@lru_cache(maxsize=4096)
def _evaluator(
    rule: OnnxRule, types: tuple[tuple[np.dtype[Any], int] | None, ...], attrs: Attrs, outputs: int
) -> Any:
    """Build an evaluator for one op. It needs the input types to expand a function op."""
    from onnx.reference import ReferenceEvaluator  # Slow to import, and few runs need it.

    names = [f"input{at}" if kind else "" for at, kind in enumerate(types)]
    results = [f"output{at}" for at in range(outputs)]
    node = helper.make_node(rule.op, names, results, domain=rule.domain)
    for name, formal in onnx.defs.get_schema(rule.op, rule.version, rule.domain).attributes.items():
        if attrs.get(name) is not None:
            node.attribute.append(_valued_attribute(name, formal.type, attrs[name]))
    inputs = [
        helper.make_tensor_value_info(
            name, helper.np_dtype_to_tensor_dtype(kind[0]), [None] * kind[1]
        )
        for name, kind in zip(names, types, strict=True)
        if kind
    ]
    untyped = [helper.make_empty_tensor_value_info(name) for name in results]
    opsets = {"": _OPSET, rule.domain: rule.version}
    try:
        return ReferenceEvaluator(helper.make_graph([node], "op", inputs, untyped), opsets=opsets)
    except (NotImplementedError, RuntimeError):
        raise NoKernel(f"version {rule.version}") from None


def _valued_attribute(name: str, kind: OpSchema.AttrType, value: Any) -> AttributeProto:
    if kind != OpSchema.AttrType.TENSOR:
        return onnx_attribute(name, kind, value)
    if "value" not in value:
        raise NoKernel(f"a large tensor in its attribute {name}")
    array = np.array(value["value"], numpy_dtype(value["dtype"])).reshape(value["shape"])
    return helper.make_attribute(name, numpy_helper.from_array(array))
