"""Orders in which to walk a graph. None recurses, and each copes with cycles."""

from collections.abc import Iterator

from passlens.ir.graph import Graph
from passlens.ir.node import Node, Ref


def predecessors(node: Node) -> list[int]:
    """Producers by input, then control predecessors. May repeat an id."""
    return [*[edge.source.node for edge in node.inputs if edge.source is not None], *node.after]


def execution_order(graph: Graph) -> list[int]:
    """Every node after what it reads, and a subgraph's nodes just before their owner.

    It stays as close to graph order as it can: a node that a pass inserted comes right before
    its first consumer. The edge that closes a cycle is ignored.
    """
    order: list[int] = []
    seen: set[int] = set()
    for root in graph:
        if root.id in seen:
            continue
        seen.add(root.id)
        stack = [(root.id, _needs(graph, root))]
        while stack:
            for earlier in stack[-1][1]:
                if earlier not in seen:
                    seen.add(earlier)
                    stack.append((earlier, _needs(graph, graph[earlier])))
                    break
            else:
                order.append(stack.pop()[0])
    return order


def _needs(graph: Graph, node: Node) -> Iterator[int]:
    needed = predecessors(node)
    for index in range(len(node.subgraphs)):
        needed += [member.id for member in graph.members(Ref(node.id, index))]
    return iter(needed)
