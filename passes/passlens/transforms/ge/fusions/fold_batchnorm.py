"""fold-batchnorm, after GE's fusion of a convolution with the BatchNorm behind it."""

from collections.abc import Iterator

from passlens.engine import Match, Pass, Pattern, Rewriter, Role, Step, reason, register
from passlens.engine.anchors import ids_of
from passlens.engine.step import Reason
from passlens.ir import Constant, Graph, Node
from passlens.ir.constant import Operand
from passlens.transforms.ge import reasons
from passlens.transforms.ge.fusions.base import OnnxFusion, switched_off
from passlens.transforms.support.editing import is_fixed_weight, remove_unread
from passlens.transforms.support.filters import (
    MOST_FOLDS,
    filter_count,
    is_convolution,
    new_bias,
    scaled_filter,
)
from passlens.transforms.support.recipes import Recipes, content

_DEFAULT_EPSILON = {"onnx": 1e-5, "mindspore": 1e-5, "ge": 1e-4}


@register
class FoldBatchNorm(Pass):
    """Fold an inference BatchNorm into the weights and bias of the convolution before it."""

    name = "fold-batchnorm"
    roles = (Role.NEEDS_SOURCE_OPS,)

    def run(self, rewriter: Rewriter) -> Iterator[Step]:
        graph = rewriter.graph
        for node in graph.current(ids_of(graph, ("BatchNorm", "BNInfer"))):
            rewriter.visiting, conv = node, graph.producer(node)
            if conv is None or not is_convolution(graph, conv):
                rewriter.decline(node, reasons.no_convolution(norm=node.name))
            elif obstacle := _obstacle(graph, conv, node) or _switched_off(rewriter, conv):
                rewriter.decline(node, obstacle)
            else:
                yield fold(rewriter, conv, node)


def fold(rewriter: Rewriter, conv: Node, norm: Node) -> Step:
    """With k = scale / sqrt(variance + epsilon): w' = w k, and b' = (b - mean) k + offset."""
    graph = rewriter.graph
    weights = _weights(graph, conv, norm)
    filters, scale, offset, mean, variance, *bias = map(content, weights)
    derived, vector = Recipes(conv.inputs[1].port.dtype), scale.shape
    epsilon = float(norm.attrs.get("epsilon", _DEFAULT_EPSILON[graph.dialect]))
    spread = derived("add", vector, variance, Operand(Constant(value=epsilon), derived.dtype, ()))
    factor = derived("div", vector, scale, derived("sqrt", vector, spread))
    shift = derived("mul", vector, derived("sub", vector, mean, *bias) if bias else mean, factor)
    inputs = [
        conv.inputs[0],
        scaled_filter(rewriter, conv, filters, factor),
        new_bias(rewriter, conv, derived("sub", vector, offset, shift)),
        *conv.inputs[3:],
    ]
    names = (*(conv.original_names or (conv.name,)), norm.name)
    rewriter.update(conv, inputs=inputs, original_names=names)
    rewriter.bypass(norm, [conv.out()])
    remove_unread(rewriter, weights)
    why = reasons.batchnorm_folded(conv=conv.name, norm=norm.name)
    return rewriter.commit(conv, why, exactness="reassociating")


@register
class FuseBatchNorm(OnnxFusion):
    """Turn an inference BatchNorm that no convolution took into BNInference."""

    name = "fuse-batchnorm-inference"
    vendor_name = "BatchNormBnInferFusionPass"
    pattern = Pattern("BatchNorm", "x", "scale", "offset", "mean", "variance").where(
        "works with stored statistics, one for each channel",
        lambda match: (
            not _is_training(match.graph, match.root) and match.root.attrs.get("spatial", 1)
        ),
    )

    def rewrite(self, rewriter: Rewriter, match: Match) -> Step:
        norm, inputs = match.root, ["x", "mean", "variance", "scale", "offset"]
        attrs = {"epsilon": norm.attrs.get("epsilon", _DEFAULT_EPSILON["onnx"])}
        match.fuse(rewriter, "BNInference", inputs, attrs)
        return rewriter.commit(norm, inference_norm(norm=norm.name), exactness="reassociating")


def _switched_off(rewriter: Rewriter, conv: Node) -> Reason | None:
    kind = "Conv2DTranspose" if conv.op == "ConvTranspose" else "Conv"
    return switched_off(rewriter, f"{kind}BatchnormFusionPass")


def _is_training(graph: Graph, norm: Node) -> bool:
    is_training = norm.attrs.get("is_training", graph.dialect == "ge" and norm.op == "BatchNorm")
    statistics = (graph.use_count(norm.out(index)) for index in range(1, len(norm.outputs)))
    is_onnx_training = graph.dialect == "onnx" and len(norm.outputs) > 1
    return any([is_training, is_onnx_training, norm.attrs.get("training_mode"), *statistics])


def _obstacle(graph: Graph, conv: Node, norm: Node) -> Reason | None:
    if _is_training(graph, norm):
        return reasons.training(norm=norm.name)
    if graph.use_count(conv.out()) != 1 or conv.owner != norm.owner:
        return reasons.shared_output(conv=conv.name, norm=norm.name)
    # In a compiler's graph, a fused convolution may end in an activation.
    is_fused = len(conv.original_names) > (MOST_FOLDS if graph.dialect == "onnx" else 1)
    if is_fused or any(port.device for port in (*conv.ports, *norm.ports)):
        return reasons.already_compiled(conv=conv.name)
    weights = _weights(graph, conv, norm)
    if len(weights) < 5 or not all(map(is_fixed_weight, weights)):
        return reasons.not_constant(conv=conv.name, norm=norm.name)
    if {weight.outputs[0].shape for weight in weights[1:]} != {(filter_count(conv),)}:
        return reasons.not_per_channel(conv=conv.name, norm=norm.name)
    return None


def _weights(graph: Graph, conv: Node, norm: Node) -> list[Node]:
    """The filter; scale, offset, mean and variance; and the bias if there is one."""
    needed = [graph.producer(conv, 1), *(graph.producer(norm, index) for index in range(1, 5))]
    found = [node for node in (*needed, graph.producer(conv, 2)) if node]
    return found if all(needed) else []


@reason("inference-norm")
def inference_norm(*, norm: str) -> str:
    return f"{norm} only scales and shifts each channel, which BNInference does."
