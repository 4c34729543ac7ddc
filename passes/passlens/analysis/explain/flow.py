"""A graph as its model's ops see it: inserted conversions and plumbing are looked through."""

from collections import defaultdict
from collections.abc import Iterator
from typing import Literal, NamedTuple

from passlens.conversions.chains import permutation
from passlens.conversions.kinds import is_conversion, is_transdata, run_time_nodes
from passlens.engine.passes import declared_roles, registered_passes
from passlens.engine.roles import Role
from passlens.ir import Graph, Node, Port, Ref
from passlens.ir.order import execution_order
from passlens.ops import definition_of
from passlens.ops.plumbing import data_inputs, real_source

MAX_READERS = 8

Direction = Literal["up", "down"]


class Edge(NamedTuple):
    """From one op to another, whatever converts the tensor on its way."""

    source: Ref
    reader: Ref
    have: Port
    want: Port

    def far(self, direction: Direction) -> tuple[int, Port]:
        """The node and the port at which one arrives, going that way."""
        return (
            (self.reader.node, self.want) if direction == "down" else (self.source.node, self.have)
        )

    def near(self, direction: Direction) -> tuple[int, Port]:
        return self.far(opposite(direction))


def opposite(direction: Direction) -> Direction:
    return "up" if direction == "down" else "down"


class Flow:
    def __init__(self, graph: Graph) -> None:
        self.graph = graph
        self.at_run_time = run_time_nodes(graph)
        in_order = list(graph.current(execution_order(graph)))
        self.helpers = _helpers(graph, in_order)
        """For a Reshape or Transpose that was inserted with a TransData, that TransData."""
        self.conversions = [node for node in in_order if self._is_listed(node)]
        self.sources: dict[int, Ref] = {}
        """For each inserted conversion, the op's output that it converts."""
        for node in self.conversions:
            if self._is_inserted(node) and (source := self.feed(node)):
                self.sources[node.id] = self.sources.get(source.node, source)
        self.ops = [node for node in in_order if node.id not in self.sources]
        self.edges: dict[Direction, defaultdict[int, list[Edge]]] = {
            "up": defaultdict(list),
            "down": defaultdict(list),
        }
        self.through: defaultdict[int, list[Edge]] = defaultdict(list)
        """For each inserted conversion, the first `MAX_READERS` edges that it lies on."""
        self._connect()

    def feed(self, node: Node) -> Ref | None:
        """The output that a conversion reads, which may be another conversion's."""
        source = node.inputs[0].source
        return source and real_source(self.graph, source)

    def boundary_at(self, edges: list[Edge], direction: Direction) -> Node | None:
        """The whole graph's input or output, if an edge leads to it past nothing but plumbing."""
        pending = [edge.far(direction)[0] for edge in edges]
        seen = set(pending)
        while pending:
            node = self.graph[pending.pop()]
            family = definition_of(node).family
            if family == "io" and node.owner is None and node.id in self.at_run_time:
                return node
            for edge in self.edges[direction][node.id] if family == "plumbing" else ():
                if (far := edge.far(direction)[0]) not in seen:
                    seen.add(far)
                    pending.append(far)
        return None

    def is_only_way(self, start: Node, end: Node, direction: Direction) -> bool:
        """Whether one path of ops leads from `start` to `end`, which nothing joins or leaves."""
        node = start
        for _ in self.ops:
            if node.id == end.id:
                return True
            ahead = self._neighbours(node, direction)
            behind = self._neighbours(node, opposite(direction))
            if len(ahead) != 1 or len(behind) != 1:
                return False
            node = self.graph[ahead.pop()]
        return False

    def _neighbours(self, node: Node, direction: Direction) -> set[int]:
        edges = self.edges[direction][node.id]
        return {edge.far(direction)[0] for edge in edges if edge.source.node in self.at_run_time}

    def _connect(self) -> None:
        graph = self.graph
        for node in self.ops:
            for index, given in data_inputs(node):
                feed = real_source(graph, given)
                source = self.sources.get(feed.node, feed)
                edge = Edge(
                    source, Ref(node.id, index), graph.port(source), node.inputs[index].port
                )
                self.edges["up"][node.id].append(edge)
                self.edges["down"][source.node].append(edge)
                if feed.node in self.sources:
                    self._lay(feed.node, [edge])
            for edge in self._tuple_edges(node):
                self.edges["up"][node.id].append(edge)
                self.edges["down"][edge.source.node].append(edge)
        for node in reversed(self.conversions):
            if node.id in self.sources and (earlier := self.feed(node)):
                self._lay(earlier.node, self.through[node.id])

    def _tuple_edges(self, node: Node) -> Iterator[Edge]:
        """An op that reads a MakeTuple is taken to read its first element."""
        if definition_of(node).family == "plumbing" and definition_of(node).name != "MakeTuple":
            return
        for index, edge in enumerate(node.inputs):
            if edge.source and not edge.port.is_tensor:
                source = real_source(self.graph, edge.source)
                maker = self.graph[source.node]
                if definition_of(maker).name == "MakeTuple" and maker.inputs:
                    element = maker.inputs[0].port
                    yield Edge(source, Ref(node.id, index), element, element)

    def _lay(self, conversion: int, edges: list[Edge]) -> None:
        if conversion in self.sources:
            known = self.through[conversion]
            known += edges[: MAX_READERS - len(known)]

    def _is_listed(self, node: Node) -> bool:
        is_whole = is_conversion(node) and bool(node.inputs and node.outputs)
        return is_whole and (not _is_helper(node) or node.id in self.helpers or _reorders(node))

    def _is_inserted(self, node: Node) -> bool:
        """Whether a compiler put it on an edge, unlike a Cast that the model's meaning needs."""
        if definition_of(node).name != "Cast":
            return True
        have, want = node.inputs[0].port, node.outputs[0]
        is_on_device = have.dtype == want.dtype and have.physical.dtype != want.physical.dtype
        return is_on_device or (bool(node.inserted_by) and not is_promotion(node))


def is_promotion(cast: Node) -> bool:
    """Whether a pass inserted the Cast to give an op's operands one dtype."""
    maker = registered_passes().get(cast.inserted_by)
    return maker is not None and Role.PROMOTES_DTYPES in declared_roles(maker)


def _is_helper(node: Node) -> bool:
    return is_conversion(node) and definition_of(node).family != "conversion"


def _reorders(node: Node) -> bool:
    """Whether it is an inserted Transpose from one plain format to another."""
    have, want = node.inputs[0].port.physical, node.outputs[0].physical
    return definition_of(node).name == "Transpose" and bool(permutation(have.format, want.format))


def _helpers(graph: Graph, nodes: list[Node]) -> dict[int, int]:
    found: dict[int, int] = {}
    pending = [
        (node, node.id) for node in nodes if is_transdata(node) and node.inputs and node.outputs
    ]
    for node, transdata in pending:
        for other in (graph.producer(node), *graph.consumers(node)):
            if other and other.id not in found and _is_helper(other):
                found[other.id] = transdata
                pending.append((other, transdata))
    return found
