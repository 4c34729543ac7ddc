"""remove-reshape-pairs, after MindSpore's RemoveReshapePair."""

from collections.abc import Iterator

from passlens.engine import Pass, Reason, Rewriter, Step, register
from passlens.ir import Graph, Node
from passlens.ir.shapes import is_static, shape_text
from passlens.ops import definition_of
from passlens.transforms.mindspore import reasons
from passlens.transforms.support.editing import describe_downstream, is_fixed_weight, remove_unread


@register
class RemoveReshapePairs(Pass):
    """Remove a Reshape that undoes the one before it, so that padded TransData pairs can cancel."""

    name = "remove-reshape-pairs"

    def run(self, rewriter: Rewriter) -> Iterator[Step]:
        for node in rewriter.nodes(lambda op: op.name == "Reshape"):
            first = rewriter.graph.producer(node) if node.outputs else None
            if first and _is_reshape(first) and (step := cancel_pair(rewriter, first, node)):
                yield step


def cancel_pair(rewriter: Rewriter, first: Node, second: Node) -> Step | None:
    graph, source = rewriter.graph, first.inputs[0].source
    if source is None or source.node in (first.id, second.id) or first.owner != second.owner:
        return None
    if obstacle := _obstacle(graph, first, second):
        rewriter.decline(second, obstacle)
        return None
    shape_input = graph.producer(second, 1)
    rewriter.order_after(second, first.after)
    rewriter.bypass(second, [source])
    remove_unread(
        rewriter, [first, shape_input if shape_input and is_fixed_weight(shape_input) else None]
    )
    describe_downstream(rewriter, source)
    shape = shape_text(second.outputs[0].physical.shape)
    reason = reasons.reshape_pair(first=first.name, second=second.name, shape=shape)
    return rewriter.commit(second, reason)


def _obstacle(graph: Graph, first: Node, second: Node) -> Reason | None:
    before, after = first.inputs[0].port.physical.shape, second.outputs[0].physical.shape
    if not all(map(is_static, (before, first.outputs[0].shape, after))):
        return reasons.dynamic_shape(first=first.name, second=second.name)
    if before != after:
        return reasons.shapes_differ(
            first=first.name, second=second.name, before=shape_text(before), after=shape_text(after)
        )
    for node in (first, second):
        if (readers := graph.use_count(node.out())) != 1:
            return reasons.several_readers(node=node.name, readers=readers)
    return None


def _is_reshape(node: Node) -> bool:
    return definition_of(node).name == "Reshape" and bool(node.inputs and node.outputs)
