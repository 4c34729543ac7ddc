"""align-broadcasts: giving a broadcast operand the shape with which its op can stay packed."""

from collections.abc import Iterator

from passlens.engine import Fix, Match, Rewriter, Step, reason, register
from passlens.ir import Graph, Node
from passlens.ir.dtypes import is_float
from passlens.ir.shapes import element_count, shape_text
from passlens.transforms.fixes import edits
from passlens.transforms.fixes.linear_maps import CONVOLUTIONS
from passlens.transforms.fixes.movable_ops import is_movable
from passlens.transforms.fixes.regions import reached_from
from passlens.transforms.support.onnx_nodes import rank_of
from passlens.transforms.support.recipes import Recipes, add_value

_OPS = ("Add", "Sub", "Mul", "Div", "Pow", "Max", "Min")
_WITH_SCALAR_KERNELS = ("Add", "Mul", "Div")
_PACKED = (*CONVOLUTIONS, "MaxPool", "AveragePool", "BatchNormalization")
_RANK = 4
_LARGEST_WEIGHT = 1 << 20
"""In elements: the most that repeating a constant for each channel may add to the file."""


@register
class AlignBroadcasts(Fix):
    """Give a broadcast operand the rank and channels of its feature map, to keep its op packed."""

    name = "align-broadcasts"

    def matches(self, rewriter: Rewriter) -> Iterator[Match]:
        graph = rewriter.graph
        for node in graph.current(sorted(_near_packed_ops(rewriter))):
            if node.op in _OPS and _misfit(rewriter, node) is not None:
                yield Match(graph, {}, [node])

    def rewrite(self, rewriter: Rewriter, match: Match) -> Step | None:
        node, index = match.root, _misfit(rewriter, match.root)
        assert index is not None
        edge, count = node.inputs[index], edits.channel_count(node.outputs[0])
        missing = tuple(range(_RANK - len(edits.shape_of(edge))))
        full = edits.with_unit_axes(edits.shape_of(edge), missing)
        shape = (full[0], count, *full[2:])
        if weight := edits.weight_of(match.graph, edge):
            if shape != full and (element_count(shape) or 0) > _LARGEST_WEIGHT:
                rewriter.decline(node, operand_too_large(node=node.name, shape=list(shape)))
                return None
            weight, derived = edits.reshaped_weight(weight, full), Recipes(weight.dtype)
            if shape != full:
                weight = derived("mul", shape, weight, derived.filled(1, (1, count, 1, 1)))
            aligned = edits.add_weight(rewriter, node, "operand", weight, edge.port.dtype)
        elif shape == full:
            aligned = edits.add_unsqueeze(rewriter, node, edge, missing)
        else:
            sizes = add_value(rewriter, node, "channels", (1, count, 1, 1), "int64")
            aligned = edits.add_op(rewriter, node, "Expand", [edge, sizes], shape)
        inputs = [aligned if at == index else each for at, each in enumerate(node.inputs)]
        edits.update_node(rewriter, node, inputs=inputs)
        why = operand_aligned(node=node.name, old=list(edits.shape_of(edge)), new=list(shape))
        return rewriter.commit(node, why, exactness="reassociating")


def _near_packed_ops(rewriter: Rewriter) -> set[int]:
    """The nodes behind a convolution or the like, and those that one reads."""
    graph = rewriter.graph
    seeds = [x for x in edits.main_nodes(rewriter, *_PACKED) if rank_of(x.outputs[0]) == _RANK]
    before = [node for node in map(graph.producer, seeds) if node and _is_movable(graph, node)]
    return reached_from(graph, [*seeds, *before], lambda node: _is_movable(graph, node))


def _is_movable(graph: Graph, node: Node) -> bool:
    return is_movable(graph, node, _RANK)


def _misfit(rewriter: Rewriter, node: Node) -> int | None:
    """The operand for which the broadcast selector refuses NC1HWC0, if the other one is fit."""
    count = edits.channel_count(node.outputs[0])
    fits = [
        rank_of(edge.port) == _RANK and edits.channel_count(edge.port) == count
        for edge in node.inputs
    ]
    if sorted(fits) != [False, True] or count < 1:
        return None
    edge = node.inputs[index := fits.index(False)]
    if not is_float(edge.port.dtype) or edits.channel_count(edge.port) < 1:
        return None
    if edge.port.shape in ((), (1,)):
        # A scalar stays plain, and is refused only where it would reach the padding.
        has_kernel = node.op in _WITH_SCALAR_KERNELS and edits.weight_of(rewriter.graph, edge)
        return None if has_kernel or count % rewriter.target.c0("float16") == 0 else index
    return index


@reason("operand-aligned")
def operand_aligned(*, node: str, old: list[int], new: list[int]) -> str:
    return (
        f"An operand of {node} goes from {shape_text(tuple(old))} to {shape_text(tuple(new))}. "
        "With the same rank and channels on both sides, the op can run packed."
    )


@reason("operand-too-large")
def operand_too_large(*, node: str, shape: list[int]) -> str:
    return (
        f"{node} stays: with a copy for each channel, its constant would grow to "
        f"{shape_text(tuple(shape))}."
    )
