"""Orders in which to walk a graph. None recurses, and each copes with cycles."""

from passlens.ir.graph import Graph
from passlens.ir.node import Node, Ref


def predecessors(node: Node) -> list[int]:
    """Producers by input, then control predecessors. May repeat an id."""
    return [*[edge.source.node for edge in node.inputs if edge.source is not None], *node.after]


def execution_order(graph: Graph) -> tuple[int, ...]:
    """Every node after what it reads, and a subgraph's nodes just before their owner.

    It stays as close to graph order as it can: a node that a pass inserted comes right before
    its first consumer. The edge that closes a cycle is ignored.
    """
    if graph._order is None:
        graph._order = tuple(_depth_first(graph))
    return graph._order


def _depth_first(graph: Graph) -> list[int]:
    order: list[int] = []
    unseen = graph._nodes.copy()
    # An id is still to be entered; a node is done once it is on top again.
    stack: list[int | Node] = [*sorted(unseen, reverse=True)]
    while stack:
        top = stack.pop()
        if not isinstance(top, int):
            order.append(top.id)
        elif (node := unseen.pop(top, None)) is not None:
            stack.append(node)
            if node.after or node.subgraphs:
                stack += reversed([*node.after, *_held(graph, node)])
            for edge in reversed(node.inputs):
                if edge.source is not None and edge.source.node in unseen:
                    stack.append(edge.source.node)
    return order


def _held(graph: Graph, node: Node) -> list[int]:
    slots = (Ref(node.id, index) for index in range(len(node.subgraphs)))
    return [member.id for slot in slots for member in graph.members(slot)]
