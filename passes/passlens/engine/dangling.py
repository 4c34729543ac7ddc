"""Refusing a step that leaves an edge dangling, as no later step could be trusted."""

from collections.abc import Iterable

from passlens.engine.failure_reasons import broken_graph
from passlens.engine.pass_error import PassError
from passlens.ir import Graph, Node, Ref


def check_unread(graph: Graph, before: Node, after: Node | None) -> None:
    """Check that nothing depends on a node that is gone, or on the outputs that it lost."""
    for index in range(len(after.outputs) if after else 0, len(before.outputs)):
        if uses := graph._uses.get(Ref(before.id, index)):
            raise _still_read(before, graph[min(uses).node])
    if after is None and (followers := graph._followers.get(before.id)):
        raise _still_read(before, graph[min(followers)])


def check_sources(graph: Graph, node: Node, indices: Iterable[int]) -> None:
    """Check that these inputs of a node, if it still has them, read outputs that exist."""
    for index in indices:
        if index < len(node.inputs) and (source := node.inputs[index].source):
            producer = graph._nodes.get(source.node)
            if producer is None or not 0 <= source.index < len(producer.outputs):
                raise PassError(node, broken_graph(problem="no-such-output", node=node.name))


def check_predecessors(graph: Graph, node: Node) -> None:
    if not all(key in graph for key in node.after):
        raise PassError(node, broken_graph(problem="no-such-predecessor", node=node.name))


def _still_read(node: Node, reader: Node) -> PassError:
    return PassError(node, broken_graph(problem="still-read", node=node.name, reader=reader.name))
