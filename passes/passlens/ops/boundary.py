"""The boundary of a graph: the nodes by which data enters and leaves it."""

from passlens.ir import Graph, Node
from passlens.ops.definition import definition_of

MODEL_INPUT = "model_input"
"""On an Aipp that a pass inserted, the name of the model's input whose value it gives."""


def graph_inputs(graph: Graph) -> list[Node]:
    nodes = graph.members(None)
    return [node for node in nodes if definition_of(node).name == "Data" and node.outputs]


def net_output(graph: Graph) -> Node | None:
    """The node whose inputs the graph returns. A GE model that was never compiled has none."""
    nodes = reversed(graph.members(None))
    return next((node for node in nodes if definition_of(node).name == "NetOutput"), None)
