"""Which nodes a value depends on, also across the boundaries of subgraphs."""

from collections.abc import Iterator

from passlens.ir import Graph, Node, Ref
from passlens.ops import definition_of
from passlens.ops.plumbing import hands_on, is_ordering_input


def carries_data(node: Node, index: int) -> bool:
    edge = node.inputs[index]
    if edge.source is None or edge.port.dtype == "monad" or is_ordering_input(node, index):
        return False
    return index == 0 or not hands_on(node)


def data_readers(graph: Graph, node: Node) -> Iterator[Ref]:
    for index in range(len(node.outputs)):
        for use in graph.uses(node.out(index)):
            if carries_data(graph[use.node], use.index):
                yield use


def data_producers(node: Node) -> list[int]:
    edges = enumerate(node.inputs)
    return [edge.source.node for at, edge in edges if edge.source and carries_data(node, at)]


def returned_tensors(graph: Graph) -> list[tuple[Ref, Ref | None]]:
    """The tensors that a graph returns, each with the NetOutput's input that reads it.

    A model that was never compiled has no NetOutput: it returns what nothing reads.
    """
    nodes = graph.members(None)
    if ends := [node for node in nodes if definition_of(node).name == "NetOutput"]:
        return [
            (edge.source, Ref(node.id, index))
            for node in ends
            for index, edge in enumerate(node.inputs)
            if edge.source and carries_data(node, index)
        ]
    unread = (node for node in nodes if not any(data_readers(graph, node)))
    return [(node.out(0), None) for node in unread if node.inputs and node.outputs]


def needed_by(graph: Graph, node: Node) -> list[int]:
    """Its producers, and the nodes outside it that its subgraphs read."""
    if not node.subgraphs:
        return data_producers(node)
    inside = [node]
    for each in inside:
        for index in range(len(each.subgraphs)):
            inside += graph.members(Ref(each.id, index))
    ids = {each.id for each in inside}
    return [key for each in inside for key in data_producers(each) if key not in ids]


def parents_of(graph: Graph, node: Node, below: Ref | None = None) -> Iterator[int]:
    """The nodes whose subgraphs hold it, from the innermost out to the subgraph `below`."""
    while node.owner and node.owner != below and node.owner.node in graph:
        yield (node := graph[node.owner.node]).id
