"""Finding the nodes of some ops, without looking at every node."""

from collections.abc import Callable, Collection, Iterator

from passlens.ir import Graph
from passlens.ops.definition import OpDef, definition_of


def ids_where(graph: Graph, wanted: Callable[[OpDef], object]) -> set[int]:
    """Return the ids of the nodes whose definitions are wanted."""
    return set().union(*[ids for definition, ids in _groups(graph) if wanted(definition)])


def definition_names(graph: Graph) -> set[str]:
    """Return the names of the definitions that the graph's nodes have."""
    return {definition.name for definition, _ in _groups(graph)}


def _groups(graph: Graph) -> Iterator[tuple[OpDef, Collection[int]]]:
    for ids in filter(None, graph._by_op.values()):
        sample = graph[next(iter(ids))]
        if sample.domain or sample.op == "FrameworkOp":  # one op, but many definitions
            yield from ((definition_of(node), [node.id]) for node in graph.current(ids))
        else:
            yield definition_of(sample), ids
