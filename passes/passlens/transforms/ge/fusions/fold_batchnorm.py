"""fold-batchnorm, after GE's fusion of a convolution with the BatchNorm behind it."""

from collections.abc import Iterator

from passlens.engine import Pass, Rewriter, Role, Step, register
from passlens.engine.step import Reason
from passlens.ir import Constant, Graph, Input, Node, Port, Shape
from passlens.ir.constant import Derivation, Operand
from passlens.ir.dtypes import is_float
from passlens.ir.shapes import is_static
from passlens.ops import definition_of
from passlens.transforms.ge import reasons
from passlens.transforms.support.editing import is_fixed_weight, remove_unread

_DEFAULT_EPSILON = {"onnx": 1e-5, "mindspore": 1e-5, "ge": 1e-4}


@register
class FoldBatchNorm(Pass):
    """Fold an inference BatchNorm into the weights and bias of the convolution before it."""

    name = "fold-batchnorm"
    roles = (Role.NEEDS_SOURCE_OPS,)

    def run(self, rewriter: Rewriter) -> Iterator[Step]:
        for node in rewriter.nodes():
            if definition_of(node).name not in ("BatchNorm", "BNInfer"):
                continue
            conv = rewriter.graph.producer(node)
            if conv is None or definition_of(conv).name not in ("Conv2D", "Conv3D"):
                rewriter.decline(node, reasons.no_convolution(norm=node.name))
            elif obstacle := _obstacle(rewriter.graph, conv, node):
                rewriter.decline(node, obstacle)
            else:
                yield fold(rewriter, conv, node)


def fold(rewriter: Rewriter, conv: Node, norm: Node) -> Step:
    """With k = scale / sqrt(variance + epsilon): w' = w k, and b' = (b - mean) k + offset."""
    graph = rewriter.graph
    weights = _weights(graph, conv, norm)
    filters, scale, offset, mean, variance, *bias = (_operand(weight) for weight in weights)
    port = conv.inputs[1].port
    assert port.shape is not None
    axis, vector = _filter_axis(port), scale.shape
    wide = "float64" if port.dtype == "float64" else "float32"

    def derived(how: Derivation, *operands: Operand, shape: Shape | None = vector) -> Operand:
        return Operand(Constant(derive=how, operands=operands), wide, shape)

    epsilon = float(norm.attrs.get("epsilon", _DEFAULT_EPSILON[graph.dialect]))
    spread = derived("add", variance, Operand(Constant(value=epsilon), wide, ()))
    factor = derived("div", scale, derived("sqrt", spread))
    along_filters = tuple(size if at == axis else 1 for at, size in enumerate(port.shape))
    new_filters = derived("mul", filters, derived("reshape", factor, shape=along_filters))
    shift = derived("mul", derived("sub", mean, *bias) if bias else mean, factor)
    new_bias = derived("sub", offset, shift)

    def weight_input(name: str, content: Operand, port: Port) -> Input:
        node = rewriter.add(
            "Const",
            (),
            [port],
            origin=conv,
            name=f"{conv.name}/{name}",
            constant=content.constant,
            synthetic=weights[0].synthetic,
        )
        return Input(node.out(), port)

    inputs = [
        conv.inputs[0],
        weight_input("folded_filter", new_filters, port),
        weight_input("folded_bias", new_bias, Port(port.dtype, vector, "ND")),
        *conv.inputs[3:],
    ]
    rewriter.update(conv, inputs=inputs, original_names=(conv.name, norm.name))
    rewriter.bypass(norm, [conv.out()])
    remove_unread(rewriter, weights)
    why = reasons.batchnorm_folded(conv=conv.name, norm=norm.name)
    return rewriter.commit(conv, why, exactness="reassociating")


def _obstacle(graph: Graph, conv: Node, norm: Node) -> Reason | None:
    is_training = norm.attrs.get("is_training", graph.dialect == "ge" and norm.op == "BatchNorm")
    statistics = (graph.use_count(norm.out(index)) for index in range(1, len(norm.outputs)))
    is_onnx_training = graph.dialect == "onnx" and len(norm.outputs) > 1
    if is_training or is_onnx_training or norm.attrs.get("training_mode") or any(statistics):
        return reasons.training(norm=norm.name)
    if graph.use_count(conv.out()) != 1 or conv.owner != norm.owner:
        return reasons.shared_output(conv=conv.name, norm=norm.name)
    if len(conv.original_names) > 1 or any(port.device for port in (*conv.ports, *norm.ports)):
        return reasons.already_compiled(conv=conv.name)
    weights = _weights(graph, conv, norm)
    if len(weights) < 5 or not all(map(is_fixed_weight, weights)):
        return reasons.not_constant(conv=conv.name, norm=norm.name)
    port = conv.inputs[1].port
    count = (port.shape[_filter_axis(port)],) if is_static(port.shape) and port.shape else None
    shapes = {weight.outputs[0].shape for weight in weights[1:]}
    if count is None or not is_float(port.dtype) or shapes != {count}:
        return reasons.not_per_channel(conv=conv.name, norm=norm.name)
    return None


def _weights(graph: Graph, conv: Node, norm: Node) -> list[Node]:
    """The filter; scale, offset, mean and variance; and the bias if there is one."""
    needed = [graph.producer(conv, 1), *(graph.producer(norm, index) for index in range(1, 5))]
    found = [node for node in (*needed, graph.producer(conv, 2)) if node]
    return found if all(needed) else []


def _operand(weight: Node) -> Operand:
    assert weight.operand is not None
    return weight.operand


def _filter_axis(port: Port) -> int:
    format = port.logical_format
    return format.index("N") if "N" in format and len(format) == len(port.shape or ()) else 0
