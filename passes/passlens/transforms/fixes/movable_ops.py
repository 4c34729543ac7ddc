"""The ops that compute the same in any layout, once their axes and operands are adapted."""

from typing import Any

from passlens.engine import Rewriter
from passlens.ir import Graph, Input, Node
from passlens.transforms.fixes import edits
from passlens.transforms.fixes.layouts import Layout
from passlens.transforms.support.onnx_nodes import axes_for, integers, opset_of, rank_of
from passlens.transforms.support.recipes import add_value

ACTIVATIONS = (
    *("Relu", "LeakyRelu", "Elu", "Selu", "Celu", "ThresholdedRelu", "Clip", "Gelu", "Mish"),
    *("Sigmoid", "HardSigmoid", "HardSwish", "Swish", "Tanh", "Softplus", "Softsign", "Erf"),
    *("Abs", "Neg", "Sin", "Cos", "Sign", "Floor", "Ceil", "Round", "Identity", "Cast"),
)
"""Element-wise ops on their first input, whose result is finite wherever that is."""
BROADCASTING = ("Add", "Sub", "Mul", "Div", "Pow", "Max", "Min", "Sum", "Mean", "PRelu")
ELEMENTWISE = (*ACTIVATIONS, *BROADCASTING, "Exp", "Log", "Sqrt", "Reciprocal")

ONE_AXIS_SOFTMAX_SINCE = 13
"""An earlier Softmax covers all the axes from its own to the last."""
_SOFTMAXES = ("Softmax", "LogSoftmax")
_REDUCTIONS = ("ReduceMean", "ReduceSum", "ReduceMax", "ReduceMin", "ReduceL2")


def data_inputs(node: Node) -> range:
    """The positions of the inputs whose layout follows that of the result."""
    return range(len(node.inputs) if node.op in (*BROADCASTING, "Concat") else 1)


def is_movable(graph: Graph, node: Node, rank: int) -> bool:
    """Whether `moved_arguments` can adapt a node whose results have this rank."""
    if not edits.is_op(node, node.op) or any(rank_of(port) != rank for port in node.outputs):
        return False
    if any(rank_of(node.inputs[index].port) is None for index in data_inputs(node)):
        return False
    if node.op in _SOFTMAXES:
        return opset_of(graph) >= ONE_AXIS_SOFTMAX_SINCE
    if node.op in _REDUCTIONS:
        return bool(node.attrs.get("keepdims", 1) and integers(graph, node, "axes", 1))
    if node.op == "Pad":
        return len(integers(graph, node, "pads", 1) or ()) == 2 * rank and len(node.inputs) < 4
    return node.op in (*ELEMENTWISE, "Concat", "Split")


def moved_arguments(
    rewriter: Rewriter, node: Node, layout: Layout
) -> tuple[list[Input], dict[str, Any]]:
    """The inputs and attributes of a movable node, with its axes in the new layout."""
    graph, inputs, attrs = rewriter.graph, list(node.inputs), dict(node.attrs)
    if node.op in (*_SOFTMAXES, "Concat", "Split"):
        attrs["axis"] = layout.axis(attrs.get("axis", -1 if node.op in _SOFTMAXES else 0))
    elif node.op in _REDUCTIONS:
        axes = sorted(map(layout.axis, integers(graph, node, "axes", 1) or ()))
        inputs[1:], more = axes_for(rewriter, node, node.op, tuple(axes))
        attrs |= more
    elif node.op == "Pad":
        given, rank = integers(graph, node, "pads", 1) or (), len(layout.shape((1,) * layout.rank))
        pads = [0] * 2 * rank
        for at, pad in enumerate(given):
            side, axis = divmod(at, layout.rank)
            pads[side * rank + layout.axis(axis)] = pad
        if "pads" in attrs:
            attrs["pads"] = tuple(pads)
        else:
            inputs[1] = add_value(rewriter, node, "pads", tuple(pads), "int64")
    return inputs, attrs
