"""Orders in which to walk a graph. None recurses, and each copes with cycles."""

from passlens.ir.graph import Graph
from passlens.ir.node import Input, Node, Ref
from passlens.ir.port import Port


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
    for root in sorted(unseen):
        if (node := unseen.pop(root, None)) is None:
            continue
        if not (node.after or node.subgraphs):
            for edge in node.inputs:  # most nodes come after all that they read
                if edge.source is not None and edge.source.node in unseen:
                    break
            else:
                order.append(root)
                continue
        edges = iter(_all_edges(graph, node) if node.after or node.subgraphs else node.inputs)
        waiting = []
        while True:
            for edge in edges:
                if edge.source is not None and edge.source.node in unseen:
                    waiting.append((node, edges))
                    node = unseen.pop(edge.source.node)
                    is_plain = not (node.after or node.subgraphs)
                    edges = iter(node.inputs if is_plain else _all_edges(graph, node))
                    break
            else:
                order.append(node.id)
                if not waiting:
                    break
                node, edges = waiting.pop()
    return order


def _all_edges(graph: Graph, node: Node) -> list[Input]:
    """A node's inputs, then one for each control predecessor and each node in its subgraphs."""
    slots = (Ref(node.id, index) for index in range(len(node.subgraphs)))
    held = [member.id for slot in slots for member in graph.members(slot)]
    return [*node.inputs, *[Input(Ref(other), Port()) for other in (*node.after, *held)]]
