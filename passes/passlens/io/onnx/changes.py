"""What passes changed in a graph, as far as that outdates parts of the model that was read."""

from collections.abc import Iterable

from passlens.io.onnx.original import OnnxFile
from passlens.ir import Graph, Node


def has_new_input_shapes(graph: Graph, file: OnnxFile) -> bool:
    inputs = (node for node in graph.members(None) if node.op == "Data")
    pairs = ((file.as_read(node), node) for node in inputs)
    return any(was and was.outputs[0].shape != node.outputs[0].shape for was, node in pairs)


def has_moved_axes(graph: Graph, file: OnnxFile) -> bool:
    """Whether two symbolic dims of a tensor may have changed places, which no port would show."""

    def transposes(nodes: Iterable[Node]) -> dict[int, object]:
        return {node.id: _meaning(node) for node in nodes if node.op == "Transpose"}

    return transposes(graph) != transposes(file.nodes)


def is_call_as_read(call: Node, graph: Graph, file: OnnxFile) -> bool:
    """Whether the model's function still computes what the body of this call does."""
    was = file.as_read(call)
    pending = [call.replace(inputs=was.inputs) if was else call]
    for node in pending:
        if (was := file.as_read(node)) is None or _meaning(was) != _meaning(node):
            return False
        for index in range(len(node.subgraphs)):
            pending += graph.members(node.out(index))
    return True


def _meaning(node: Node) -> tuple[object, ...]:
    """What a node computes, without the types that inference fills in."""
    return node.op, node.domain, node.attrs, node.constant, [edge.source for edge in node.inputs]
