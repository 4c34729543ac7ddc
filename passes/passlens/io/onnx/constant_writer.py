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
from passlens.ops.onnx_types import CODES

Body = GraphProto | FunctionProto
_FIRST_IR_WITH_FREE_INITIALIZERS = 4
_RECIPE_OPS = {
    "add": "Add",
    "sub": "Sub",
    "mul": "Mul",
    "div": "Div",
    "sqrt": "Sqrt",
    "matmul": "MatMul",
}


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
        elif operand.constant.derive:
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

    def _spell_recipe(self, node: Node, recipe: Operand) -> str:
        """Write a recipe over absent weights as the ops that compute it once they are there."""
        how, dtype = recipe.constant.derive, recipe.dtype or "float32"

        def op(op_type: str, *inputs: str, **attrs: Any) -> str:
            name = self._names.new(f"{node.name}/{op_type}")
            self._body.node.append(helper.make_node(op_type, inputs, [name], name, **attrs))
            return name

        def number(value: object, dtype: str | None) -> str:
            name = self._names.new(f"{node.name}/value")
            self.add(numpy_helper.from_array(np.array(value, dtype)), name)
            return name

        operands = recipe.constant.operands
        if how in ("transpose", "concat", "take"):
            # These move elements and keep the dtype. The last operand holds the axis or the axes.
            *parts, axes = operands
            moved = [self._operand(node, part) for part in parts]
            if how == "transpose":
                return op("Transpose", *moved, perm=axes.constant.value)
            return op("Concat" if how == "concat" else "Gather", *moved, axis=axes.constant.value)
        inputs = [self._operand(node, operand) for operand in operands]
        working = "float64" if "float64" in [dtype, *(x.dtype for x in operands)] else "float32"
        if how == "reshape" or (not is_float(dtype) and how != "round"):
            working = dtype
        pairs = zip(inputs, operands, strict=True)
        inputs = [x if of.dtype == working else op("Cast", x, to=CODES[working]) for x, of in pairs]
        if how == "reshape":
            return op("Reshape", inputs[0], number(recipe.shape, "int64"))
        result = op("Round" if how == "round" else _RECIPE_OPS[how or ""], *inputs)
        if how == "round" and not is_float(dtype):
            limits = np.iinfo(dtype)
            result = op("Clip", result, number(limits.min, working), number(limits.max, working))
        return result if working == dtype else op("Cast", result, to=CODES[dtype])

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
