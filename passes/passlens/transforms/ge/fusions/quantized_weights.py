"""Folding the QuantizeLinear or DequantizeLinear of a weight into a recipe."""

from collections.abc import Iterator

from passlens.engine import Rewriter, Step, reason
from passlens.ir import NO_ATTRS, Constant, Node
from passlens.ir.constant import Operand
from passlens.ir.shapes import element_count, is_static
from passlens.transforms.support.editing import remove_unread
from passlens.transforms.support.onnx_nodes import onnx_nodes, rank_of
from passlens.transforms.support.recipes import Recipes, content

_INTEGERS = ("int8", "uint8", "int16", "uint16", "int32")


def quantization_axis(node: Node) -> int | None:
    """The axis along which its scales lie; None if they are for blocks."""
    rank = rank_of(node.inputs[0].port)
    return (
        int(node.attrs.get("axis", 1)) % rank if rank and not node.attrs.get("block_size") else None
    )


def fold_weights(rewriter: Rewriter, op: str) -> Iterator[Step]:
    graph = rewriter.graph
    for node in onnx_nodes(rewriter, op):
        weights = [graph[edge.source.node] for edge in node.inputs if edge.source]
        if len(weights) < 2 or not all(weight.is_fixed for weight in weights):
            continue
        if (constant := _recipe(node, [content(weight) for weight in weights])) is None:
            rewriter.decline(node, quantized_weight_kept(node=node.name))
            continue
        fields = {"attrs": NO_ATTRS, "inputs": (), "constant": constant, "synthetic": True}
        rewriter.update(node, op="Const", **fields)
        remove_unread(rewriter, weights)
        why = quantized_weight_folded(node=node.name, op=op)
        yield rewriter.commit(node, why, exactness="reassociating")


def _recipe(node: Node, operands: list[Operand]) -> Constant | None:
    (weight, scale, *_), port, derived = operands, node.outputs[0], Recipes("float32")
    quantizes, shape, axis = node.op == "QuantizeLinear", port.shape, quantization_axis(node)
    if not is_static(shape) or (port.dtype if quantizes else weight.dtype) not in _INTEGERS:
        return None
    if element_count(scale.shape) == 1:
        along: tuple[int, ...] = ()
    elif axis is not None:
        along = tuple([size if at == axis else 1 for at, size in enumerate(shape)])
    else:
        return None
    scale, *points = (derived("reshape", along, each) for each in operands[1:])
    point = points[0] if points else derived.filled(0.0, ())
    if not quantizes:
        return derived("mul", shape, derived("sub", shape, weight, point), scale).constant
    steps = derived("round", shape, derived("div", shape, weight, scale))
    return derived("round", shape, derived("add", shape, steps, point)).constant


@reason("quantized-weight-folded")
def quantized_weight_folded(*, node: str, op: str) -> str:
    return f"{node} ({op}) reads only constants, so it is computed once, before the model runs."


@reason("quantized-weight-kept")
def quantized_weight_kept(*, node: str) -> str:
    return f"{node} is not folded: it works on blocks, or on other than 8- to 32-bit integers."
