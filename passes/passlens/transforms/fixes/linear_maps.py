"""One view of Conv, ConvTranspose, MatMul and Gemm: constant weights that map channels."""

from dataclasses import dataclass, replace

from passlens.ir import Graph, Input, Node
from passlens.ir.constant import Operand
from passlens.ir.dtypes import is_float
from passlens.ir.shapes import element_count
from passlens.transforms.fixes import edits
from passlens.transforms.support.filters import group_count
from passlens.transforms.support.onnx_nodes import rank_of
from passlens.transforms.support.recipes import Recipes

CONVOLUTIONS = ("Conv", "ConvTranspose")
PRODUCTS = ("MatMul", "Gemm")


@dataclass(frozen=True)
class LinearMap:
    node: Node
    weights: Operand
    bias: Operand | None
    """One element for each output channel. A Gemm's alpha and beta are in these two."""
    output_axis: int
    """The axis of the weights that has the output channels: 0 or 1. The other has the inputs."""

    @property
    def groups(self) -> int:
        return group_count(self.node)

    @property
    def input_count(self) -> int:
        return self._count(1 - self.output_axis)

    @property
    def output_count(self) -> int:
        return self._count(self.output_axis)

    @property
    def spatial_rank(self) -> int:
        """How many axes of the data follow its channels."""
        return len(self.weights.shape or ()) - 2

    def _count(self, axis: int) -> int:
        return (self.weights.shape or ())[axis] * (self.groups if axis else 1)


def linear_map(graph: Graph, node: Node | None) -> LinearMap | None:
    """View a node as a linear map, if its weights are constant floats."""
    if node is None or not edits.is_op(node, *CONVOLUTIONS, *PRODUCTS) or len(node.inputs) < 2:
        return None
    weights, attrs = edits.weight_of(graph, node.inputs[1]), node.attrs
    if weights is None or not is_float(weights.dtype) or not element_count(weights.shape):
        return None
    rank, data_rank = len(weights.shape or ()), rank_of(node.inputs[0].port) or 0
    has_ranks = rank == 2 if node.op in PRODUCTS else 2 < rank == data_rank
    if not has_ranks or data_rank < 2 or attrs.get("transA"):
        return None
    weights = _times(weights, attrs.get("alpha", 1))
    found = LinearMap(node, weights, None, int(node.op != "Conv" and not attrs.get("transB")))
    if graph.producer(node, 2) is None:
        return found
    bias = channel_vector(graph, node.inputs[2], found.output_count, spatial_rank=0)
    return replace(found, bias=_times(bias, attrs.get("beta", 1))) if bias else None


def channel_vector(graph: Graph, edge: Input, count: int, spatial_rank: int) -> Operand | None:
    """A constant operand as one element for each channel, if it differs along no other axis."""
    if (weight := edits.weight_of(graph, edge)) is None:
        return None
    *_, channels = (
        (1, *weight.shape[: max(len(weight.shape) - spatial_rank, 0)]) if weight.shape else (1,)
    )
    if element_count(weight.shape) != channels or channels not in (1, count):
        return None
    flat = edits.reshaped_weight(weight, (channels,))
    derived = Recipes(weight.dtype)
    return (
        flat if channels == count else derived("mul", (count,), flat, derived.filled(1, (count,)))
    )


def _times(weight: Operand, factor: float) -> Operand:
    derived = Recipes(weight.dtype)
    return (
        weight if factor == 1 else derived("mul", weight.shape, weight, derived.filled(factor, ()))
    )
