"""Folding a factor or an offset for each channel into a convolution's weights."""

from passlens.engine import Rewriter
from passlens.ir import Graph, Input, Node, Port
from passlens.ir.constant import Operand
from passlens.ir.dtypes import is_float
from passlens.ir.shapes import is_static
from passlens.ops import definition_of
from passlens.transforms.support.recipes import Recipes, add_constant

MOST_FOLDS = 16
"""A recipe gets deeper with each node that is folded into it."""


def is_convolution(graph: Graph, node: Node) -> bool:
    """Whether it takes data, a filter and a bias. GE's transposed ones take a size first."""
    is_plain = definition_of(node).name in ("Conv2D", "Conv3D")
    return is_plain or (graph.dialect == "onnx" and _is_transposed(node))


def filter_count(conv: Node) -> int | None:
    """The number of output channels, if the filter is a float tensor of known shape."""
    port = conv.inputs[1].port
    if not is_static(port.shape) or len(port.shape) < 3 or not is_float(port.dtype):
        return None
    if _is_transposed(conv):
        return port.shape[1] * group_count(conv) if port.shape[0] % group_count(conv) == 0 else None
    return port.shape[_filter_axis(port)]


def scaled_filter(rewriter: Rewriter, conv: Node, filters: Operand, factor: Operand) -> Input:
    """Add the filter in which each output channel is multiplied by its element of `factor`."""
    port = conv.inputs[1].port
    axis = 1 if _is_transposed(conv) else _filter_axis(port)
    groups = group_count(conv) if _is_transposed(conv) else 1
    scaled = scaled_along(
        Operand(filters.constant, filters.dtype, port.shape), factor, axis, groups
    )
    return add_constant(rewriter, conv, "folded_filter", scaled.constant, port)


def scaled_along(weights: Operand, factor: Operand, axis: int, groups: int = 1) -> Operand:
    """Multiply each slice along `axis` by its element of `factor`.

    Axis 1 of a grouped filter has the channels of one group, and the groups lie along axis 0.
    """
    assert weights.shape is not None
    given, derived = weights.shape, Recipes(weights.dtype)
    along = tuple([size if at == axis else 1 for at, size in enumerate(given)])
    if groups == 1 or axis == 0:
        return derived("mul", given, weights, derived("reshape", along, factor))
    grouped = derived("reshape", (groups, given[0] // groups, *given[1:]), weights)
    scaled = derived("mul", grouped.shape, grouped, derived("reshape", (groups, *along), factor))
    return derived("reshape", given, scaled)


def new_bias(rewriter: Rewriter, conv: Node, bias: Operand) -> Input:
    port = Port(conv.inputs[1].port.dtype, bias.shape, "ND")
    return add_constant(rewriter, conv, "folded_bias", bias.constant, port)


def _is_transposed(conv: Node) -> bool:
    return conv.op == "ConvTranspose"


def group_count(conv: Node) -> int:
    return max(int(conv.attrs.get("group", 1)), 1)


def _filter_axis(port: Port) -> int:
    format = port.logical_format
    return format.index("N") if "N" in format and len(format) == len(port.shape or ()) else 0
