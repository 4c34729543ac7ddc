"""Handing a graph to networkx."""

from typing import TYPE_CHECKING

from passlens.ir import Graph

if TYPE_CHECKING:
    import networkx


def to_networkx(graph: Graph) -> "networkx.MultiDiGraph[str]":
    """Nodes are names, with `op` and `node`; subgraphs' nodes are among them.

    A data edge's key is the input's index; it has `output`, and its ends as `gives` and `reads`.
    A control edge's key is "after".
    """
    import networkx

    result: networkx.MultiDiGraph[str] = networkx.MultiDiGraph(name=graph.name)
    result.add_nodes_from((node.name, {"op": node.op, "node": node}) for node in graph)
    for node in graph:
        for index, edge in enumerate(node.inputs):
            if source := edge.source:
                ends = {"output": source.index, "gives": graph.port(source), "reads": edge.port}
                result.add_edge(graph[source.node].name, node.name, index, **ends)
        for earlier in node.after:
            result.add_edge(graph[earlier].name, node.name, "after")
    return result
