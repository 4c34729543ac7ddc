"""Where each tensor that a node reads is made, for passes that look at every edge."""

from passlens.ir import Graph, Node, Port
from passlens.ops.finding import ids_where
from passlens.ops.plumbing import data_inputs, real_source


class Origins:
    """Asks once for each op, and not for each edge, whether it only hands tensors on.

    It stays right while a pass adds nothing but kernels.
    """

    def __init__(self, graph: Graph) -> None:
        self._graph = graph
        self._plumbing = ids_where(
            graph, lambda op: op.family == "plumbing" or "forwards" in op.traits
        )
        self.virtual = ids_where(graph, lambda op: "virtual" in op.traits)
        """The ids of the nodes that are not kernels."""

    def of(self, node: Node) -> list[tuple[int, Port, Node, Port]]:
        """List the index and port of each data input, then its real producer and port."""
        nodes, plumbing, found = self._graph._nodes, self._plumbing, []
        if node.id in plumbing and not data_inputs(node):
            return []
        for index, edge in enumerate(node.inputs):
            if (origin := edge.source) is not None and edge.port.is_tensor:
                if origin.node in plumbing:
                    origin = real_source(self._graph, origin)
                producer = nodes[origin.node]
                found.append((index, edge.port, producer, producer.outputs[origin.index]))
        return found
