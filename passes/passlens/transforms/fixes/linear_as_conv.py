"""linear-as-conv: a Linear between convolutions as a 1x1 Conv, so that the data stays packed."""

from collections.abc import Iterator
from functools import partial
from typing import Any

from passlens.engine import Fix, Match, Rewriter, Step, reason, register
from passlens.ir import Graph, Node
from passlens.transforms.fixes import edits
from passlens.transforms.fixes.layouts import Permuted, Widened
from passlens.transforms.fixes.linear_maps import PRODUCTS, linear_map
from passlens.transforms.fixes.movable_ops import is_movable
from passlens.transforms.fixes.regions import Region, connected_parts, reached_from
from passlens.transforms.support.onnx_nodes import rank_of

_LAYOUTS: dict[int, Permuted | Widened] = {2: Widened((2, 3)), 4: Permuted((0, 2, 3, 1))}
"""By the rank of the data: a vector of channels for each image, or a channels-last feature map."""


@register
class LinearAsConv(Fix):
    """Compute a MatMul or Gemm over the channels of a feature map as a 1x1 Conv."""

    name = "linear-as-conv"

    def matches(self, rewriter: Rewriter) -> Iterator[Match]:
        graph = rewriter.graph
        for rank in _LAYOUTS:
            products = edits.main_nodes(rewriter, *PRODUCTS)
            seeds = [node for node in products if _is_linear(graph, node, rank)]
            members = reached_from(graph, seeds, partial(is_movable, graph, rank=rank))
            for part in connected_parts(graph, members):
                yield Match(graph, {}, list(graph.current(part)))

    def rewrite(self, rewriter: Rewriter, match: Match) -> Step | None:
        layout = _LAYOUTS[rank_of(match.root.outputs[0]) or 0]
        region = Region(match.graph, match.nodes, layout)
        products = [node for node in match.nodes if node.op in PRODUCTS]
        if not _borders_feature_map(region, layout):
            rewriter.decline(products[0], no_feature_map(node=products[0].name))
            return None
        region.move(rewriter, _as_conv)
        why = linear_as_conv(products=[node.name for node in products])
        return rewriter.commit(products[0], why, exactness="reassociating")


def _is_linear(graph: Graph, node: Node, rank: int) -> bool:
    data = node.inputs[0]
    is_map = rank_of(data.port) == rank_of(node.outputs[0]) == rank
    # Runtimes have a Conv for these dtypes only.
    return is_map and data.port.dtype in ("float32", "float16") and bool(linear_map(graph, node))


def _borders_feature_map(region: Region, layout: Permuted | Widened) -> bool:
    """Whether a Transpose or a reshape at the region's boundary would go."""
    graph = region.graph
    uses = [use for each in region.exits().values() for use in each]
    if isinstance(layout, Widened):
        return any(layout.widening(graph, use) for use in uses)
    is_entered = any(layout.is_made_by(graph[source.node]) for source in region.entries())
    return is_entered or any(layout.is_undone_by(graph[use.node]) for use in uses)


def _as_conv(rewriter: Rewriter, node: Node) -> dict[str, Any] | None:
    if (linear := linear_map(rewriter.graph, node)) is None:
        return None
    data, axis = node.inputs[0], linear.output_axis
    filters = edits.transposed_weight(linear.weights, (axis, 1 - axis))
    filters = edits.reshaped_weight(filters, (linear.output_count, linear.input_count, 1, 1))
    inputs = [data, edits.add_weight(rewriter, node, "filter", filters, data.port.dtype)]
    if linear.bias:
        inputs.append(edits.add_weight(rewriter, node, "bias", linear.bias, data.port.dtype))
    return {"op": "Conv", "inputs": inputs, "attrs": {"kernel_shape": (1, 1)}}


@reason("linear-as-conv")
def linear_as_conv(*, products: list[str]) -> str:
    return (
        f"Only the channels of a feature map are mixed by {' and '.join(products)}. "
        "A 1x1 Conv does the same, in the format of the convolutions around it."
    )


@reason("no-feature-map")
def no_feature_map(*, node: str) -> str:
    return f"{node} stays a product: no Transpose or reshape ties it to a feature map."
