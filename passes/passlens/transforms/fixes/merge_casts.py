"""merge-casts: dropping a Cast that loses nothing, where another Cast follows it."""

from collections.abc import Iterator

from passlens.engine import Fix, Match, Rewriter, Step, reason, register
from passlens.ir import Graph, Input, Node
from passlens.ir.dtypes import bit_width, holds_exactly, is_float, is_integer
from passlens.transforms.fixes import edits

_MOVES = (*edits.RESHAPES, "Transpose", "Slice", "Gather")
"""The ops that only move the elements of their first input, in any dtype."""


@register
class MergeCasts(Fix):
    """Sink a Cast that loses nothing to the next Cast, and merge or cancel the two."""

    name = "merge-casts"

    def matches(self, rewriter: Rewriter) -> Iterator[Match]:
        graph = rewriter.graph
        for second in edits.main_nodes(rewriter, "Cast"):
            chain = [second]
            while (node := graph.producer(chain[-1])) and _only_moves(graph, node):
                chain.append(node)
            if node and edits.is_op(node, "Cast"):
                yield Match(graph, {}, [node, *reversed(chain)])

    def rewrite(self, rewriter: Rewriter, match: Match) -> Step | None:
        first, *between, second = match.nodes
        edge = first.inputs[0]
        given, middle, last = edge.port.dtype, first.outputs[0].dtype, second.outputs[0].dtype
        if not (given and middle and last):
            return None
        if not _can_skip(given, middle, last):
            why = cast_matters(first=first.name, second=second.name, given=given, middle=middle)
            rewriter.decline(second, why)
            return None
        for node in between:
            port = node.outputs[0].replace(dtype=given)
            edits.update_node(rewriter, node, inputs=[edge, *node.inputs[1:]], outputs=[port])
            edge = Input(node.out(), port)
        if given == last:
            edits.replace_result(rewriter, second, edge)
        else:
            edits.update_node(rewriter, second, inputs=[edge])
        why = cast_skipped(first=first.name, second=second.name, given=given, middle=middle)
        return rewriter.commit(second, why)


def _only_moves(graph: Graph, node: Node) -> bool:
    return edits.is_op(node, *_MOVES) and graph.use_count(node.out()) == 1


def _can_skip(given: str, middle: str, last: str) -> bool:
    """Whether a Cast from `given` to `last` equals one by way of `middle`."""
    if not all(map(_is_ordinary, (given, middle, last))) or not holds_exactly(given, middle):
        return False
    # An integer that is out of range wraps around, and a float does not.
    return not (is_integer(given) and is_float(middle) and is_integer(last)) or holds_exactly(
        given, last
    )


def _is_ordinary(dtype: str) -> bool:
    """The narrowest types saturate or lack infinities, each in its own way."""
    bits = bit_width(dtype) or 0
    return dtype == "bool" or (is_integer(dtype) and bits >= 8) or (is_float(dtype) and bits >= 16)


@reason("cast-skipped")
def cast_skipped(*, first: str, second: str, given: str, middle: str) -> str:
    return f"{middle} holds every {given}, so {second} does not need {first} before it."


@reason("cast-matters")
def cast_matters(*, first: str, second: str, given: str, middle: str) -> str:
    return f"{first} stays: going from {given} by way of {middle} can change what {second} gives."
