"""Telling from its readers whether a constant is a mask or an epsilon."""

from typing import Literal

import numpy as np

from passlens.ir import Graph, Node, Ref
from passlens.ir.dtypes import is_float
from passlens.transforms.fixes import edits
from passlens.transforms.support.onnx_nodes import input_value

_MOVES = (*edits.RESHAPES, "Expand", "Tile", "Transpose", "Slice", "Gather", "Concat", "Trilu")
_SELECTS = ("Where", "Max", "Min")
_COMPARISONS = ("Equal", "Less", "Greater", "LessOrEqual", "GreaterOrEqual")
_SINGULAR_INPUT = {"Div": 1, "Reciprocal": 0, "Sqrt": 0, "Pow": 0, "Log": 0}
"""The input of each op at which a 0 can lead to an infinity or a NaN."""
_SMALL = 1000

_Stage = Literal["constant", "multiplied", "added"]


def mask_blocker(graph: Graph, use: Ref, *, means_infinity: bool) -> Node | None:
    """Find a node to which the size of a large constant matters. None if it is only a mask.

    A mask ends in a Softmax. One that `means_infinity` may also leave the graph, added to scores.
    """
    pending: list[tuple[Ref, _Stage]] = [(use, "constant")]
    seen = set(pending)
    for use, stage in pending:
        node = graph[use.node]
        if edits.is_op(node, "Softmax") and (means_infinity or stage != "multiplied"):
            continue
        if node.op == "NetOutput" and node.owner is None and means_infinity and stage == "added":
            continue
        if _ignores_size(graph, node, use.index):
            continue
        if edits.is_op(node, "Add", "Sub", "Sum"):
            stage = "added"
        elif edits.is_op(node, "Mul") and not any(_shrinks(graph, node, at) for at in (0, 1)):
            stage = "multiplied"
        elif not _passes_on(node) and not edits.is_op(node, *_SELECTS):
            return node
        later = [(each, stage) for each in graph.uses(node.out()) if (each, stage) not in seen]
        seen.update(later)
        pending += later
    return None


def guards_division(graph: Graph, use: Ref) -> bool:
    """Whether a tiny constant only keeps a tensor away from 0, before a division or the like."""
    guards = [graph[each.node] for each in _real_uses(graph, [use])]
    is_guard = all(edits.is_op(node, "Add", "Max", "Clip", "Where") for node in guards)
    return bool(guards) and is_guard and all(is_kept_from_zero(graph, node) for node in guards)


def is_kept_from_zero(graph: Graph, guard: Node) -> bool:
    """Whether the result of `guard` is a divisor, or under a root or a logarithm."""
    readers = ((graph[use.node], use.index) for use in _real_uses(graph, graph.uses(guard.out())))
    return any(
        edits.is_op(x, *_SINGULAR_INPUT) and _SINGULAR_INPUT[x.op] == at for x, at in readers
    )


def _real_uses(graph: Graph, uses: list[Ref]) -> list[Ref]:
    """Follow `uses` through the ops that only pass elements on."""
    found, seen, pending = [], set[int](), list(uses)
    for use in pending:
        if not _passes_on(node := graph[use.node]):
            found.append(use)
        elif node.id not in seen:
            seen.add(node.id)
            pending += graph.uses(node.out())
    return found


def _passes_on(node: Node) -> bool:
    is_float_cast = edits.is_op(node, "Cast", "CastLike") and is_float(node.outputs[0].dtype)
    return is_float_cast or edits.is_op(node, *_MOVES)


def _shrinks(graph: Graph, product: Node, index: int) -> bool:
    """Whether an operand is a constant with fractions, which could make a mask too weak."""
    values = input_value(graph, product, index)
    return values is not None and bool(((np.abs(values) < 1) & (values != 0)).any())


def _ignores_size(graph: Graph, node: Node, index: int) -> bool:
    if edits.is_op(node, *_COMPARISONS):
        other = input_value(graph, node, 1 - index)
        return other is not None and bool((np.abs(other) < _SMALL).all())
    is_test = edits.is_op(node, "Cast") and node.outputs[0].dtype == "bool"
    return is_test or edits.is_op(node, "Shape", "Size")
