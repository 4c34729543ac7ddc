"""Writing a graph's constants as initializers, or as nodes where those cannot hold them."""

from typing import Any

import numpy as np
from onnx import FunctionProto, GraphProto, NodeProto, TensorProto, helper, numpy_helper

from passlens.errors import UsageError
from passlens.io.onnx.tensor_names import TensorNames
from passlens.io.onnx.tensor_writer import TensorWriter
from passlens.io.onnx.weights import Tensor
from passlens.ir import Node
from passlens.ir.constant import Operand
from passlens.ir.dtypes import is_float
from passlens.ir.shapes import is_static
from passlens.ops.onnx_types import CODES

Body = GraphProto | FunctionProto
_FIRST_IR_WITH_FREE_INITIALIZERS = 4
_ARITHMETIC = {op.lower(): op for op in ("Add", "Sub", "Mul", "Div", "Sqrt", "Round", "MatMul")}


class ConstantWriter:
    """Writes the constants of one graph or function."""

    def __init__(
        self, body: Body, names: TensorNames, tensors: TensorWriter, ir_version: int, is_root: bool
    ) -> None:
        self._body, self._names, self._tensors = body, names, tensors
        self._needs_inputs = ir_version < _FIRST_IR_WITH_FREE_INITIALIZERS
        self._is_root = is_root
        self._absent: dict[str | None, str] = {}
        """The tensors that stand for weights without values, by the weight's key."""

    def write(self, node: Node, operand: Operand, name: str) -> None:
        tensor = self._tensors.stored(operand) or self._tensors.computed(operand)
        if tensor is not None:
            self.add(tensor, name)
        elif operand.constant.derive and is_static(operand.shape):
            self._spell_recipe(node, operand)
            self._body.node[-1].output[0] = name
        else:
            raise no_values(node)

    def add(self, tensor: Tensor, name: str) -> None:
        body = self._body
        added: Tensor | NodeProto
        if isinstance(body, FunctionProto) or (self._needs_inputs and not self._is_root):
            key = "value" if isinstance(tensor, TensorProto) else "sparse_value"
            added = body.node.add(op_type="Constant", output=[name])
            added.attribute.append(helper.make_attribute(key, tensor))
        elif isinstance(tensor, TensorProto):
            (added := body.initializer.add()).CopyFrom(tensor)
            added.name = name
        else:
            (added := body.sparse_initializer.add()).CopyFrom(tensor)
            added.values.name = name
        self._tensors.place_all(added)

    def declare_as_inputs(self) -> None:
        """Before IR version 4, each initializer must also be an input."""
        if self._needs_inputs and isinstance(body := self._body, GraphProto):
            declared = {info.name for info in body.input}
            body.input.extend(
                helper.make_tensor_value_info(tensor.name, tensor.data_type, tensor.dims)
                for tensor in body.initializer
                if tensor.name not in declared
            )

    def _spell_recipe(self, node: Node, recipe: Operand) -> None:
        """Write a recipe over absent weights as the ops that compute it once they are there."""
        how, operands = str(recipe.constant.derive), recipe.constant.operands
        dtype = working = recipe.dtype or "float32"
        if how in _ARITHMETIC and (is_float(dtype) or how == "round"):
            is_wide = "float64" in [dtype, *(each.dtype for each in operands)]
            working = "float64" if is_wide else "float32"

        def op(op_type: str, *inputs: str, **attrs: Any) -> str:
            name = self._names.new(f"{node.name}/{op_type}")
            self._body.node.append(helper.make_node(op_type, inputs, [name], name, **attrs))
            return name

        def number(value: object, dtype: str) -> str:
            name = self._names.new(f"{node.name}/value")
            self.add(numpy_helper.from_array(np.array(value, dtype)), name)
            return name

        def data(operand: Operand) -> str:
            name = self._operand(node, operand)
            return name if operand.dtype == working else op("Cast", name, to=CODES[working])

        match how, operands:
            case "reshape", [x]:
                result = data(x)
            case "transpose", [x, perm]:
                result = op("Transpose", data(x), perm=perm.constant.value)
            case "concat", [*parts, axis]:
                result = op("Concat", *map(data, parts), axis=axis.constant.value)
            case "take", [x, indices, axis]:
                positions = self._operand(node, indices)
                result = op("Gather", data(x), positions, axis=axis.constant.value)
            case _:
                result = op(_ARITHMETIC[how], *map(data, operands))
        if how == "round" and not is_float(dtype):
            limits = np.iinfo(dtype)
            result = op("Clip", result, number(limits.min, working), number(limits.max, working))
        if working != dtype:
            result = op("Cast", result, to=CODES[dtype])
        op("Reshape", result, number(recipe.shape, "int64"))

    def _operand(self, node: Node, operand: Operand) -> str:
        if (key := operand.constant.stored) in self._absent:
            return self._absent[key]
        name = self._names.new(key or f"{node.name}/operand")
        self.write(node, operand, name)
        if key:
            self._absent[key] = name
        return name


def no_values(node: Node) -> UsageError:
    return UsageError(
        f"cannot write ONNX: the values of {node.name} are not known. "
        "Graph JSON, the text form and trace files leave weights out; start from the ONNX file."
    )
