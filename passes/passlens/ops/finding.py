"""Finding the nodes of some ops, without looking at every node."""

from collections.abc import Callable

from passlens.ir import Graph
from passlens.ops.definition import OpDef, definition_of


def ids_where(graph: Graph, wanted: Callable[[OpDef], object]) -> set[int]:
    """Return the ids of the nodes whose definitions are wanted."""
    found: set[int] = set()
    for ids in filter(None, graph._by_op.values()):
        sample = graph[next(iter(ids))]
        if sample.domain or sample.op == "FrameworkOp":  # one op, but many definitions
            found.update(node.id for node in graph.current(ids) if wanted(definition_of(node)))
        elif wanted(definition_of(sample)):
            found |= ids
    return found
