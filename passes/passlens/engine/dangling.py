"""Refusing a step that leaves an edge dangling, as no later step could be trusted."""

from collections.abc import Iterable, Mapping

from passlens.engine.failure_reasons import broken_graph
from passlens.engine.pass_error import PassError
from passlens.engine.step import Edit
from passlens.ir import Graph, Node, Ref


def check_edges(graph: Graph, edits: Iterable[Edit], rewired: Mapping[int, Iterable[int]]) -> None:
    """Check the edits of the nodes in `rewired`, which has the inputs that got a new source."""
    for edit in edits:
        before, after = edit.before, edit.after
        if before is not None and (after is None or len(after.outputs) < len(before.outputs)):
            _check_unread(graph, before, after)
        if after is not None and after.id in rewired:
            inputs = after.inputs
            for index in rewired[after.id]:
                if index < len(inputs) and (source := inputs[index].source) is not None:
                    producer = graph._nodes.get(source.node)
                    if producer is None or not 0 <= source.index < len(producer.outputs):
                        raise _broken(after, "no-such-output")
            if after.after and not all(key in graph for key in after.after):
                raise _broken(after, "no-such-predecessor")


def _check_unread(graph: Graph, before: Node, after: Node | None) -> None:
    """Check that nothing depends on a node that is gone, or on the outputs that it lost."""
    for index in range(len(after.outputs) if after else 0, len(before.outputs)):
        if uses := graph._uses.get(Ref(before.id, index)):
            raise _broken(before, "still-read", reader=graph[min(uses).node].name)
    if after is None and (followers := graph._followers.get(before.id)):
        raise _broken(before, "still-read", reader=graph[min(followers)].name)


def _broken(node: Node, problem: str, **details: str) -> PassError:
    return PassError(node, broken_graph(problem=problem, node=node.name, **details))
