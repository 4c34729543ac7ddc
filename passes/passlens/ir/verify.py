"""The verifier: what must hold of any graph, at any step.

That the two ends of an edge agree is not among it; see the pass `check-consistency`.
"""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

from passlens.ir.graph import Graph
from passlens.ir.node import Node, Ref
from passlens.ir.shapes import UNKNOWN_RANK, Shape, shape_text


class Fault(NamedTuple):
    node: Node
    message: str


def verify(graph: Graph, nodes: Iterable[Node] | None = None) -> Iterator[Fault]:
    """Check the given nodes, or all of them."""
    for node in graph if nodes is None else nodes:
        for message in _faults(graph, node):
            yield Fault(node, message)


def _faults(graph: Graph, node: Node) -> Iterator[str]:
    if graph[node.name].id != node.id:
        yield "another node has the same name"
    owner = node.owner
    if owner and (owner.node not in graph or owner.index >= len(graph[owner.node].subgraphs)):
        yield "it lives in a subgraph that does not exist"
        return
    for index, edge in enumerate(node.inputs):
        if edge.source is not None and (fault := _edge_fault(graph, node, edge.source)):
            yield f"input {index} {fault}"
    for earlier in node.after:
        if earlier not in graph:
            yield "it runs after a node that is not in the graph"
    for port in node.ports:
        for shape in (port.shape, port.device and port.device.shape):
            if shape and not _is_valid(shape):
                yield f"{shape_text(shape)} is no shape: an unknown dim is -1, an unknown rank [-2]"


def _edge_fault(graph: Graph, node: Node, source: Ref) -> str | None:
    if source.node not in graph:
        return "reads a node that is not in the graph"
    producer = graph[source.node]
    if not 0 <= source.index < len(producer.outputs):
        return (
            f"reads output {source.index} of '{producer.name}', which has {len(producer.outputs)}"
        )
    scope = node.owner
    while scope != producer.owner:
        if scope is None or scope.node not in graph:
            return f"reads '{producer.name}', which is inside a subgraph that it cannot see"
        scope = graph[scope.node].owner
    return None


def _is_valid(shape: Shape) -> bool:
    return min(shape) >= -1 or shape == UNKNOWN_RANK
