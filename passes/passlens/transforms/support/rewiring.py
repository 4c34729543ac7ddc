"""Following and moving edges."""

from collections.abc import Callable, Mapping

from passlens.engine import Rewriter
from passlens.ir import Graph, Input, Node, Ref
from passlens.ops.plumbing import real_source


def follow_back(graph: Graph, source: Ref, looks_through: Callable[[Node], bool]) -> Ref:
    """The output behind `source`, past plumbing and the first input of the chosen nodes."""
    seen = set()
    while (source := real_source(graph, source)) not in seen:
        seen.add(source)
        producer = graph[source.node]
        if producer.inputs and looks_through(producer):
            source = producer.inputs[0].source or source
    return source


def redirect_all(rewriter: Rewriter, heirs: Mapping[Ref, Ref]) -> None:
    """Make the readers of each key read its value, editing a reader once however wide it is."""
    graph = rewriter.graph
    readers = dict.fromkeys(use.node for old in heirs for use in graph.uses(old))
    for reader in graph.current(readers):
        inputs = []
        for edge in reader.inputs:
            heir = edge.source and heirs.get(edge.source)
            inputs.append(Input(heir, edge.port) if heir and heir.node != reader.id else edge)
        rewriter.update(reader, inputs=inputs)
