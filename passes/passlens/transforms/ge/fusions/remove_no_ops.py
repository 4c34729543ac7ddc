"""remove-no-ops, after the last part of GE's graph preparation."""

from collections.abc import Callable, Iterator

from passlens.engine import Pass, Rewriter, Role, Step, reason, register
from passlens.ir import Graph, Node
from passlens.ir.shapes import has_rank, is_static
from passlens.transforms.support.editing import remove_unread
from passlens.transforms.support.onnx_nodes import input_value, onnx_nodes


def _is_inference_dropout(graph: Graph, node: Node) -> bool:
    if len(node.outputs) > 1 and graph.use_count(node.out(1)):
        return False
    is_training = input_value(graph, node, 2)
    return graph.producer(node, 2) is None or (is_training is not None and not is_training.any())


def _keeps_shape(graph: Graph, node: Node) -> bool:
    shape = node.outputs[0].shape
    if node.op == "Reshape" and has_rank(shape) and sum(dim < 0 for dim in shape) == 1:
        # The number of elements fixes one unknown dim, unless there are none.
        return shape == node.inputs[0].port.shape and 0 not in shape
    return is_static(shape) and shape == node.inputs[0].port.shape


def _keeps_order(graph: Graph, node: Node) -> bool:
    perm = node.attrs.get("perm")
    return isinstance(perm, tuple) and bool(perm) and perm == tuple(range(len(perm)))


def _keeps_dtype(graph: Graph, node: Node) -> bool:
    dtype = node.outputs[0].dtype
    return dtype is not None and dtype == node.inputs[0].port.dtype


_IS_NO_OP: dict[str, Callable[[Graph, Node], bool]] = {
    "Identity": lambda graph, node: True,
    "Dropout": _is_inference_dropout,
    "Transpose": _keeps_order,
    **dict.fromkeys(["Reshape", "Flatten", "Expand"], _keeps_shape),
    **dict.fromkeys(["Cast", "CastLike"], _keeps_dtype),
    **dict.fromkeys(["Concat", "Sum"], lambda graph, node: len(node.inputs) == 1),
}


@register
class RemoveNoOps(Pass):
    """Remove the ONNX nodes that return their input: Identity, inference Dropout and the like."""

    name = "remove-no-ops"
    roles = (Role.NEEDS_SOURCE_OPS,)

    def run(self, rewriter: Rewriter) -> Iterator[Step]:
        graph = rewriter.graph
        for node in onnx_nodes(rewriter, *_IS_NO_OP):
            if not _IS_NO_OP[node.op](graph, node):
                continue
            if _joins_boundaries(graph, node):
                rewriter.decline(node, no_op_kept(node=node.name))
                continue
            producers = [graph.producer(node, index) for index in range(len(node.inputs))]
            rewriter.bypass(node, [node.inputs[0].source])
            remove_unread(rewriter, [each for each in producers if each and each.is_fixed])
            yield rewriter.commit(node, no_op_removed(node=node.name, op=node.op))


def _joins_boundaries(graph: Graph, node: Node) -> bool:
    """Whether it is all that lies between a tensor from outside its graph and an output."""
    producer = graph.producer(node)
    assert producer is not None
    is_from_outside = producer.op == "Data" or producer.owner != node.owner
    return is_from_outside and any(each.op == "NetOutput" for each in graph.consumers(node))


@reason("no-op-removed")
def no_op_removed(*, node: str, op: str) -> str:
    return f"{node} ({op}) returns its input unchanged."


@reason("no-op-kept")
def no_op_kept(*, node: str) -> str:
    return f"{node} stays: it copies a tensor from outside its graph to an output."
