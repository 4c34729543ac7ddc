"""plan-int8: a model in QDQ form gets int8 convolutions and products.

No real compile of such a model was available. The plan follows one of a model that the vendor's
own tool quantised: AscendQuant, an int8 op with an int32 bias, and AscendDequant.
"""

from collections.abc import Iterator

import numpy as np

from passlens.engine import Match, Pass, Pattern, Rewriter, Role, Step, reason, register
from passlens.ir import Constant, Input, Node, Port
from passlens.ir.constant import Operand
from passlens.ir.shapes import element_count, is_static
from passlens.transforms.ge.fusions.quantized_weights import fold_weights, quantization_axis
from passlens.transforms.support.editing import remove_unread
from passlens.transforms.support.onnx_nodes import (
    add_part,
    hand_over,
    input_value,
    onnx_nodes,
    output_of,
    rank_of,
)
from passlens.transforms.support.recipes import Recipes, add_constant, add_value, content

_UINT8_SHIFT = 128


def _zero_point(match: Match, name: str) -> int | None:
    """The one zero point of a DequantizeLinear, if it is known."""
    if match.graph.producer(match[name], 2) is None:
        return 0
    array = input_value(match.graph, match[name], 2)
    return int(array.flat[0]) if array is not None and len(np.unique(array)) == 1 else None


def _output_axis(node: Node) -> int:
    """The axis of the weight along which the output channels lie."""
    return 0 if node.op == "Conv" or node.attrs.get("transB") else -1


def _scales_output_channels(match: Match) -> bool:
    rank = rank_of(match.port("weight")) or 1
    is_single = element_count(match.port("weight scale").shape) == 1
    return is_single or quantization_axis(match["weights"]) == _output_axis(match.root) % rank


def _has_int8_form(match: Match) -> bool:
    node, shape = match.root, match.port("weight").shape
    if not is_static(shape) or (rank_of(match.port("x")) or 0) < 2:
        return False
    bias = match.graph.producer(node, 2)
    is_vector = bias is None or node.inputs[2].port.shape == (shape[_output_axis(node)],)
    is_unscaled = node.attrs.get("alpha", 1) == node.attrs.get("beta", 1) == 1
    return len(shape) == (4 if node.op == "Conv" else 2) and is_vector and is_unscaled


_DATA = (
    Pattern("DequantizeLinear", "x", Pattern.constant("scale"), ..., name="data")
    .shared()
    .where("reads int8", lambda match: match.port("x").dtype == "int8")
    .where(
        "has one scale and one known zero point",
        lambda match: (
            element_count(match.port("scale").shape) == 1 and _zero_point(match, "data") is not None
        ),
    )
)
_WEIGHT = Pattern.constant("weight"), Pattern.constant("weight scale")
_WEIGHTS = (
    Pattern("DequantizeLinear", *_WEIGHT, ..., name="weights")
    .shared()
    .where("reads int8", lambda match: match.port("weight").dtype == "int8")
    .where("is known to have zero points of 0", lambda match: _zero_point(match, "weights") == 0)
    .where("has one scale, or one for each output channel", _scales_output_channels)
)
_BIAS_PARTS = Pattern.constant("int bias"), Pattern.constant("bias scale")
_BIAS = Pattern.constant("float bias") | (
    Pattern("DequantizeLinear", *_BIAS_PARTS, ..., name="bias")
    .shared()
    .where("is known to have zero points of 0", lambda match: _zero_point(match, "bias") == 0)
)
_CUBE_OP = (
    Pattern("Conv|MatMul", _DATA, _WEIGHTS, _BIAS) | Pattern("Conv|MatMul", _DATA, _WEIGHTS)
).where("is a 2-D convolution or a product with a matrix, with at most a bias", _has_int8_form)


@register
class PlanInt8(Pass):
    """Run the convolutions and products of a QDQ model in int8. The plan is an assumption."""

    name = "plan-int8"
    roles = (Role.NEEDS_SOURCE_OPS,)

    def run(self, rewriter: Rewriter) -> Iterator[Step]:
        if (first := next(onnx_nodes(rewriter, "DequantizeLinear"), None)) is None:
            return
        rewriter.warn(first, "assumed-int8", _ASSUMED)
        yield from fold_weights(rewriter, "QuantizeLinear")
        for node in onnx_nodes(rewriter, "QuantizeLinear"):
            if node.outputs[0].dtype == "uint8" and (step := make_signed(rewriter, node)):
                yield step
        for match in _CUBE_OP.matches(rewriter):
            is_read = rewriter.graph.use_count(match.root.out())
            if is_read and not any(port.device for port in match.root.ports):
                yield compute_in_int8(rewriter, match)
        yield from fold_weights(rewriter, "DequantizeLinear")


def make_signed(rewriter: Rewriter, quantize: Node) -> Step | None:
    """Shift a uint8 tensor to int8, if only DequantizeLinear reads it."""
    graph = rewriter.graph
    readers = graph.consumers(quantize)
    nodes = [quantize, *readers]
    points = [
        input_value(graph, node, 2) if graph.producer(node, 2) else np.zeros(()) for node in nodes
    ]
    is_private = all(
        each.op == "DequantizeLinear" and graph.producer(each) == quantize for each in readers
    )
    numbers = [int(each.item()) for each in points if each is not None and each.size == 1]
    is_per_tensor = all(
        element_count(node.inputs[1].port.shape) == 1 for node in nodes if node.inputs[1:]
    )
    if not (is_private and is_per_tensor) or len(numbers) < len(nodes):
        rewriter.decline(quantize, stays_unsigned(node=quantize.name))
        return None
    signed = quantize.outputs[0].replace(dtype="int8", value_range=None)
    for node, number in zip(nodes, numbers, strict=True):
        data = node.inputs[0] if node is quantize else output_of(quantize, signed)
        point = add_value(rewriter, node, "zero_point", number - _UINT8_SHIFT, "int8")
        old_point = graph.producer(node, 2)
        attrs = node.attrs.without("output_dtype") if node is quantize else node.attrs
        rewriter.update(node, inputs=[data, node.inputs[1], point], attrs=attrs)
        remove_unread(rewriter, [old_point])
    rewriter.set_output(quantize, 0, signed)
    return rewriter.commit(quantize, made_signed(node=quantize.name))


def compute_in_int8(rewriter: Rewriter, match: Match) -> Step:
    node, weight = match.root, match.port("weight").shape
    assert weight is not None
    readers, derived = rewriter.graph.uses(node.out()), Recipes("float32")
    channels = (weight[_output_axis(node)],)
    scales = [content(match[name]) for name in ("scale", "weight scale")]
    flat = [derived("reshape", (element_count(each.shape) or 1,), each) for each in scales]
    scale = derived(
        "mul", channels, derived("mul", flat[1].shape, *flat), derived.filled(1.0, channels)
    )
    inputs, keeps_bias = [match.input("x"), match.input("weight")], _keeps_bias(match, scale)
    if old_bias := rewriter.graph.producer(node, 2):
        inputs.append(
            match.input("int bias") if keeps_bias else _rounded_bias(rewriter, match, scale)
        )
    op, attrs = "MatMulV2" if node.op == "Gemm" else "BatchMatMulV2", node.attrs
    if node.op == "Conv":
        op, attrs = "Conv2D", attrs.updated({"kernel_shape": weight[2:]})
    attrs = attrs.without("alpha", "beta").updated({"x_zero_point": _zero_point(match, "data")})
    sums = node.outputs[0].replace(dtype="int32", value_range=None)
    rewriter.update(node, op=op, inputs=inputs, outputs=[sums], attrs=attrs)
    factor = add_constant(rewriter, node, "scale", scale.constant, Port("float32", channels))
    operands, axis = [output_of(node, sums), factor], 1 if node.op == "Conv" else -1
    last = add_part(rewriter, node, "AscendDequant", operands, node.outputs[0], {"axis": axis})
    hand_over(rewriter, node, last, readers)
    remove_unread(rewriter, [*match.nodes[:-1], old_bias])
    why = int8_planned(node=node.name, rounds_bias=not keeps_bias)
    return rewriter.commit(
        node, why, exactness="reassociating" if keeps_bias else "precision-changing"
    )


def _keeps_bias(match: Match, scale: Operand) -> bool:
    """Whether there is no bias, or one that is already in the units of the int32 sums."""
    if "bias" not in match:
        return "float bias" not in match
    given, wanted = match.value("bias scale"), scale.small_array(match.graph.weights)
    if given is None or wanted is None or match.port("int bias").dtype != "int32":
        return False
    return bool(np.allclose(given, wanted, rtol=1e-6, atol=0))


def _rounded_bias(rewriter: Rewriter, match: Match, scale: Operand) -> Input:
    derived, shape = Recipes("float64"), scale.shape
    if "bias" in match:
        bias = derived("mul", shape, content(match["int bias"]), content(match["bias scale"]))
    else:
        bias = content(match["float bias"])
    constant = Constant(derive="round", operands=(derived("div", shape, bias, scale),))
    return add_constant(rewriter, match.root, "bias", constant, Port("int32", shape))


_ASSUMED = (
    "The int8 plan of this QDQ model is assumed. It follows a real compile of a model that the "
    "vendor's own tool quantised, and atc may treat QuantizeLinear and DequantizeLinear otherwise."
)


@reason("int8-planned")
def int8_planned(*, node: str, rounds_bias: bool) -> str:
    text = f"Both operands of {node} are int8, so it is assumed to run in int8."
    return f"{text} Its bias is rounded to int32." if rounds_bias else text


@reason("made-signed")
def made_signed(*, node: str) -> str:
    return f"The matrix unit reads int8, so {node} and its readers shift their zero point by 128."


@reason("stays-unsigned")
def stays_unsigned(*, node: str) -> str:
    return f"{node} stays uint8: it has another reader, or a zero point is not one known number."
