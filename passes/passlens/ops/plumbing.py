"""Looking through the nodes that only forward a tensor: tuples, Depend, Load and the like."""

from collections.abc import Iterator

from passlens.ir import Graph, Node, Ref
from passlens.ops.definition import definition_of


def hands_on(node: Node) -> bool:
    """Whether the node's output is its first input, or an element of it."""
    return "forwards" in definition_of(node).traits and bool(node.inputs)


def tuple_index(graph: Graph, getitem: Node) -> int | None:
    """The element that a TupleGetItem picks: its `index`, or its constant second input."""
    index = getitem.attrs.get("index")
    if index is None and (second := graph.producer(getitem, 1)) and second.constant:
        index = second.constant.value
    return index if isinstance(index, int) else None


def trace_back(graph: Graph, source: Ref) -> tuple[Ref, list[Ref]]:
    """The output that really makes a tensor, and the inputs that it passes, nearest first.

    A TupleGetItem of an op with several outputs is wired to the output that it picks, so only
    a MakeTuple needs an index.
    """
    path: list[Ref] = []
    picks: list[int | None] = []
    last_tensor = source, 0
    while len(path) <= len(graph):
        node = graph[source.node]
        definition = definition_of(node)
        if definition.name == "MakeTuple" and picks:
            index = picks.pop()
        elif "forwards" in definition.traits:
            index = 0
            if definition.name == "TupleGetItem":
                picks.append(tuple_index(graph, node))
        else:
            if not picks or graph.port(source).is_tensor:
                return source, path
            break
        if index is None or not -len(node.inputs) <= index < len(node.inputs):
            break
        index %= len(node.inputs)
        if (earlier := node.inputs[index].source) is None:
            break
        path.append(Ref(node.id, index))
        source = earlier
        if not picks:
            last_tensor = source, len(path)
    return last_tensor[0], path[: last_tensor[1]]


def real_source(graph: Graph, source: Ref) -> Ref:
    """The output that really makes the tensor which `source` carries."""
    is_forwarded = "forwards" in definition_of(graph._nodes[source.node]).traits
    return trace_back(graph, source)[0] if is_forwarded else source


def real_uses(graph: Graph, output: Ref) -> Iterator[Ref]:
    """The inputs that read an output, looking through nodes that forward it, but not MakeTuple."""
    pending, seen = [output], {output}
    while pending:
        for use in graph.uses(pending.pop()):
            reader = graph[use.node]
            if use.index or not hands_on(reader):
                yield use
            elif reader.out() not in seen:
                seen.add(reader.out())
                pending.append(reader.out())


def is_ordering_input(node: Node, index: int) -> bool:
    """Whether an input only orders its node after the producer, and carries no data."""
    name = definition_of(node).name
    return name == "UpdateState" or (index > 0 and name in ("Depend", "Load"))


def data_inputs(node: Node) -> list[tuple[int, Ref]]:
    """The index and source of each input whose tensor the node itself reads."""
    definition = definition_of(node)
    if definition.family == "plumbing" and definition.name != "MakeTuple":
        return []
    edges = enumerate(node.inputs)
    return [(index, edge.source) for index, edge in edges if edge.source and edge.port.is_tensor]
