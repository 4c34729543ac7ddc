"""Folding a factor or an offset for each channel into a convolution's weights."""

from passlens.engine import Rewriter
from passlens.ir import Graph, Input, Node, Port
from passlens.ir.constant import Operand
from passlens.ir.dtypes import is_float
from passlens.ir.shapes import is_static
from passlens.ops import definition_of
from passlens.transforms.ge.fusions.recipes import Recipes, add_constant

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
        return port.shape[1] * _groups(conv) if port.shape[0] % _groups(conv) == 0 else None
    return port.shape[_filter_axis(port)]


def scaled_filter(rewriter: Rewriter, conv: Node, filters: Operand, factor: Operand) -> Input:
    """Add the filter in which each output channel is multiplied by its element of `factor`."""
    port = conv.inputs[1].port
    assert port.shape is not None
    shape, derived = port.shape, Recipes(port.dtype)
    if _is_transposed(conv):
        # Its filter is [inputs, outputs of one group, ...], with the groups along the inputs.
        groups = _groups(conv)
        shape = (groups, shape[0] // groups, *shape[1:])
        along = (groups, 1, shape[2], *[1] * (len(shape) - 3))
        filters = derived("reshape", shape, filters)
    else:
        along = tuple([size if at == _filter_axis(port) else 1 for at, size in enumerate(shape)])
    scaled = derived("mul", shape, filters, derived("reshape", along, factor))
    return add_constant(rewriter, conv, "folded_filter", scaled.constant, port)


def new_bias(rewriter: Rewriter, conv: Node, bias: Operand) -> Input:
    port = Port(conv.inputs[1].port.dtype, bias.shape, "ND")
    return add_constant(rewriter, conv, "folded_bias", bias.constant, port)


def _is_transposed(conv: Node) -> bool:
    return conv.op == "ConvTranspose"


def _groups(conv: Node) -> int:
    return max(int(conv.attrs.get("group", 1)), 1)


def _filter_axis(port: Port) -> int:
    format = port.logical_format
    return format.index("N") if "N" in format and len(format) == len(port.shape or ()) else 0
