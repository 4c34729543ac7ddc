"""lift-conv1d: a chain of 1-D convolutions as 2-D ones, so that it stays packed."""

from collections.abc import Iterator
from typing import Any

from passlens.engine import Fix, Match, Rewriter, Step, reason, register
from passlens.ir import Graph, Node
from passlens.transforms.fixes import edits
from passlens.transforms.fixes.layouts import Widened
from passlens.transforms.fixes.linear_maps import CONVOLUTIONS
from passlens.transforms.fixes.movable_ops import is_movable
from passlens.transforms.fixes.regions import Region, connected_parts, reached_from
from passlens.transforms.support.onnx_nodes import attrs_in_2d, rank_of

_LAYOUT = Widened((2,))
_WINDOWS = (*CONVOLUTIONS, "MaxPool", "AveragePool", "LpPool")
_FOR_ANY_RANK = (
    *("BatchNormalization", "InstanceNormalization", "GroupNormalization"),
    *("GlobalAveragePool", "GlobalMaxPool"),
)


@register
class LiftConv1d(Fix):
    """Lift a chain of 1-D convolutions to 4-D, with Unsqueeze and Squeeze only at its boundary."""

    name = "lift-conv1d"

    def matches(self, rewriter: Rewriter) -> Iterator[Match]:
        graph = rewriter.graph
        seeds = [node for node in edits.main_nodes(rewriter, *_WINDOWS) if _lifts(graph, node)]
        members = reached_from(graph, seeds, lambda node: _lifts(graph, node))
        for part in connected_parts(graph, members):
            nodes = list(graph.current(part))
            if len(windows := [node for node in nodes if node.op in _WINDOWS]) > 1:
                yield Match(graph, {}, nodes)
            else:
                rewriter.decline(windows[0], lone_window(node=windows[0].name))

    def rewrite(self, rewriter: Rewriter, match: Match) -> Step:
        Region(match.graph, match.nodes, _LAYOUT).move(rewriter, _lifted)
        windows = [node.name for node in match.nodes if node.op in _WINDOWS]
        why = chain_lifted(first=windows[0], last=windows[-1], windows=len(windows))
        return rewriter.commit(match.root, why, exactness="reassociating")


def _lifts(graph: Graph, node: Node) -> bool:
    if not edits.is_op(node, *_WINDOWS, *_FOR_ANY_RANK):
        return is_movable(graph, node, _LAYOUT.rank)
    tensors = node.inputs[: 2 if node.op in CONVOLUTIONS else 1]
    ports = [*(edge.port for edge in tensors), *node.outputs]
    return len(node.outputs) == 1 and all(rank_of(port) == _LAYOUT.rank for port in ports)


def _lifted(rewriter: Rewriter, node: Node) -> dict[str, Any] | None:
    if node.op not in _WINDOWS:
        return None
    inputs = list(node.inputs)
    if node.op in CONVOLUTIONS and (filters := edits.weight_of(rewriter.graph, inputs[1])):
        inputs[1] = edits.add_weight(rewriter, node, "filter", _LAYOUT.weight(filters))
    elif node.op in CONVOLUTIONS:
        inputs[1] = edits.add_unsqueeze(rewriter, node, inputs[1], _LAYOUT.new_axes)
    return {"inputs": inputs, "attrs": attrs_in_2d(node, 0)}


@reason("chain-lifted")
def chain_lifted(*, first: str, last: str, windows: int) -> str:
    return (
        f"The {windows} 1-D convolutions and poolings from {first} to {last} now work on "
        "[N,C,1,L], so the tensors between them can stay packed."
    )


@reason("lone-window")
def lone_window(*, node: str) -> str:
    return (
        f"{node} has no other 1-D convolution or pooling next to it, so there is no chain to lift."
    )
