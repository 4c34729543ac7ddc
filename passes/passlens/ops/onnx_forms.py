"""How each op that a fusion makes is spelled in standard ONNX, at a given opset."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from onnx import NodeProto, helper, numpy_helper

from passlens.ir import Node
from passlens.ir.dtypes import numpy_dtype
from passlens.ops.definition import amend, definition_of
from passlens.ops.onnx_types import CODES

AXES_INPUT_SINCE = {
    **dict.fromkeys(["Squeeze", "Unsqueeze", "ReduceSum"], 13),
    **dict.fromkeys(["ReduceMean", "ReduceMax", "ReduceMin", "ReduceL2"], 18),
}
"""The opset from which an op takes its axes as an input, and no longer as an attribute."""
_WINDOW = ("auto_pad", "dilations", "kernel_shape", "pads", "strides")


def standard_nodes(
    node: Node, inputs: Sequence[str], output: str, opset: int
) -> list[NodeProto] | None:
    """Spell a node of an ONNX graph as standard nodes; None if it can be written as it is.

    `inputs` and `output` are tensor names. The last node has the node's name, and the other
    nodes and tensors have names that begin with it. The opset must be 7 or later.
    """
    form = definition_of(node).onnx_form
    spelling = Spelling(node, opset)
    if form is None or form(spelling, *filter(None, inputs)) is None:
        return None
    spelling.nodes[-1].name, spelling.nodes[-1].output[0] = node.name, output
    return spelling.nodes


class Spelling:
    """Collects the standard nodes that stand for `node`. Calls return tensor names."""

    def __init__(self, node: Node, opset: int) -> None:
        self.node, self.attrs, self.opset = node, node.attrs, opset
        self.nodes: list[NodeProto] = []

    def __call__(self, op: str, *inputs: str, **attrs: Any) -> str:
        name = f"{self.node.name}/{op}_{len(self.nodes)}"
        self.nodes.append(helper.make_node(op, inputs, [name], name, **attrs))
        return name

    def constant(self, value: Any, dtype: str | None = None) -> str:
        """By default in the dtype of the node's output."""
        array = np.array(value, numpy_dtype(dtype or self.node.outputs[0].dtype or "float32"))
        return self("Constant", value=numpy_helper.from_array(array))

    def rank(self, index: int) -> int:
        return len(self.node.inputs[index].port.shape or ())

    def chosen(self, *keys: str) -> dict[str, Any]:
        return {key: self.attrs[key] for key in keys if key in self.attrs}

    def mean(self, x: str) -> str:
        """Over the axes from the node's `axis` on."""
        axes = list(range(self.attrs["axis"], 0))
        if self.opset >= AXES_INPUT_SINCE["ReduceMean"]:
            return self("ReduceMean", x, self.constant(axes, "int64"))
        return self("ReduceMean", x, axes=axes)


Form = Callable[..., str | None]
"""Takes a `Spelling` and the inputs. Gives its last tensor, or None if the node is standard."""


def _form(names: str, op: str | None = None) -> Callable[[Form], Form]:
    """Attach a form to its definitions. With `op`, it is only for nodes with that spelling."""

    def attach(form: Form) -> Form:
        def if_spelled(onnx: Spelling, *inputs: str) -> str | None:
            return form(onnx, *inputs) if op in (None, onnx.node.op) else None

        amend(names, onnx_form=if_spelled)
        return form

    return attach


@_form("Muls Adds")
def _with_scalar(onnx: Spelling, x: str) -> str:
    return onnx("Mul" if onnx.node.op == "Muls" else "Add", x, onnx.constant(onnx.attrs["value"]))


@_form("MatMulV2 BatchMatMulV2")
def _product(onnx: Spelling, left: str, right: str, *bias: str) -> str:
    operands = [left, right]
    for index, keys in enumerate([("adj_x1", "transA"), ("adj_x2", "transB")]):
        if any(map(onnx.attrs.get, keys)):
            rank = onnx.rank(index)
            perm = [*range(rank - 2), rank - 1, rank - 2]
            operands[index] = onnx("Transpose", operands[index], perm=perm)
    if (point := onnx.attrs.get("x_zero_point")) is None:
        result = onnx("MatMul", *operands)
    else:
        result = onnx("MatMulInteger", *operands, onnx.constant(point, "int8"))
    return onnx("Add", result, *bias) if bias else result


@_form("Conv2D", op="Conv2D")
def _int8_convolution(onnx: Spelling, x: str, weight: str, *bias: str) -> str:
    point = onnx.constant(onnx.attrs["x_zero_point"], "int8")
    sums = onnx("ConvInteger", x, weight, point, **onnx.chosen(*_WINDOW, "group"))
    return onnx("Add", sums, _along_axis(onnx, *bias, trailing=2)) if bias else sums


@_form("AscendDequant")
def _dequantize(onnx: Spelling, sums: str, scale: str) -> str:
    rank = onnx.rank(0)
    factor = _along_axis(onnx, scale, trailing=rank - 1 - onnx.attrs["axis"] % rank)
    result = onnx("Mul", onnx("Cast", sums, to=CODES["float32"]), factor)
    dtype = onnx.node.outputs[0].dtype or "float32"
    return result if dtype == "float32" else onnx("Cast", result, to=CODES[dtype])


def _along_axis(onnx: Spelling, vector: str, *, trailing: int) -> str:
    return onnx("Reshape", vector, onnx.constant([-1, *[1] * trailing], "int64"))


@_form("BNInference")
def _inference_norm(onnx: Spelling, x: str, mean: str, variance: str, *weights: str) -> str:
    return onnx("BatchNormalization", x, *weights, mean, variance, **onnx.chosen("epsilon"))


@_form("MaxPool", op="MaxPoolV3")
def _max_pool_channels_last(onnx: Spelling, x: str) -> str:
    attrs = onnx.chosen(*_WINDOW, "ceil_mode")
    pooled = onnx("MaxPool", onnx("Transpose", x, perm=[0, 3, 1, 2]), **attrs)
    return onnx("Transpose", pooled, perm=[0, 2, 3, 1])


@_form("GeLU")
def _gelu(onnx: Spelling, x: str) -> str | None:
    if onnx.opset >= 20:
        return None
    number = onnx.constant
    if onnx.attrs.get("approximate") == "tanh":
        cubic = onnx("Add", x, onnx("Mul", onnx("Mul", x, onnx("Mul", x, x)), number(0.044715)))
        curve = onnx("Tanh", onnx("Mul", cubic, number(np.sqrt(2 / np.pi))))
    else:
        curve = onnx("Erf", onnx("Div", x, number(np.sqrt(2))))
    return onnx("Mul", onnx("Mul", x, onnx("Add", curve, number(1))), number(0.5))


@_form("RmsNorm")
def _rms_norm(onnx: Spelling, x: str, scale: str) -> str | None:
    return None if onnx.opset >= 23 else _over_root_mean_square(onnx, x, scale)


@_form("LayerNorm")
def _layer_norm(onnx: Spelling, x: str, *weights: str) -> str | None:
    if onnx.opset >= 17:
        return None
    scale, offset = weights
    return onnx("Add", _over_root_mean_square(onnx, onnx("Sub", x, onnx.mean(x)), scale), offset)


def _over_root_mean_square(onnx: Spelling, x: str, scale: str) -> str:
    mean = onnx.mean(onnx("Pow", x, onnx.constant(2)))
    root = onnx("Sqrt", onnx("Add", mean, onnx.constant(onnx.attrs["epsilon"])))
    return onnx("Mul", onnx("Div", x, root), scale)
