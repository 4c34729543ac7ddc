"""A model with the shapes and dtypes of its inner tensors, which most ONNX files leave out."""

from passlens.api import start
from passlens.engine.settings import Settings
from passlens.ir import Graph, Input, Node, Port

_INFERENCE = Settings(passes=("infer-shapes+fold-constants",))


def with_inner_shapes(graph: Graph) -> Graph:
    """Copy the graph with the types that inference finds, as far as it gets. No node is folded."""
    types = {node.id: node.outputs for node in graph}
    for step in start(graph, _INFERENCE):
        for edit in step.edits:
            node = edit.after
            if node and len(node.outputs) == len(types.get(node.id, ())):
                types[node.id] = node.outputs
    described = {node.id: tuple(map(_described, node.outputs, types[node.id])) for node in graph}

    def typed(node: Node) -> Node:
        inputs = (
            Input(edge.source, _described(edge.port, described[ref.node][ref.index]))
            if (ref := edge.source)
            else edge
            for edge in node.inputs
        )
        return node.replace(inputs=tuple(inputs), outputs=described[node.id])

    return Graph(map(typed, graph), name=graph.name, dialect=graph.dialect, attrs=graph.attrs)


def _described(port: Port, inferred: Port) -> Port:
    return port.replace(dtype=inferred.dtype, shape=inferred.shape)
