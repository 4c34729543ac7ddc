"""Evaluating a graph on demand, in its device formats and dtypes."""

from collections import Counter
from collections.abc import Callable, Container, Iterable, Iterator, Sequence
from typing import NamedTuple

import numpy as np

from passlens.analysis.numerics.operations import Result, gap_of, missing_kernel, run_node
from passlens.analysis.numerics.sources import Sources
from passlens.analysis.numerics.tensors import Gap, Tensor, Value, read
from passlens.ir import Graph, Node, Ref
from passlens.ops import definition_of
from passlens.ops.plumbing import hands_on, is_ordering_input

CACHE_BYTES = 1 << 30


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


def _returned(graph: Graph) -> list[tuple[Ref, Ref | None]]:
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


class Output(NamedTuple):
    name: str
    """Of the node that makes it."""
    value: Value
    """A `Gap` if anything on the way to it could not be computed."""


class Evaluator:
    """Computes a node when it is first asked for, and keeps the result."""

    def __init__(self, graph: Graph, sources: Sources) -> None:
        self.graph, self.sources = graph, sources
        self.results: dict[int, Result] = {}
        self.unconverted: Container[Ref] = ()
        """The inputs that take the raw bytes, whatever the producer's port says."""

    def result(self, node_id: int) -> Result:
        stack, waiting = [node_id], set()
        while stack:
            if (key := stack[-1]) in self.results or self._borrow(key):
                stack.pop()
                continue
            node = self.graph[key]
            indices = () if missing_kernel(self.graph, node) else range(len(node.inputs))
            if key not in waiting:
                waiting.add(key)
                edges = (node.inputs[at].source for at in indices if carries_data(node, at))
                stack += [edge.node for edge in edges if edge and edge.node not in waiting]
                continue
            inputs = [self._arrived(node, index) for index in indices]
            self._keep(key, run_node(self.graph, node, inputs, self.sources))
        return self.results[node_id]

    def input(self, node: Node, index: int) -> Value:
        """What the node reads on one input, as its port describes it."""
        if carries_data(node, index) and (source := node.inputs[index].source):
            self.result(source.node)
        return self._arrived(node, index)

    def outputs(self) -> Iterator[tuple[str, Value]]:
        """What the graph returns, each with the name of the node that makes it."""
        for source, reader in _returned(self.graph):
            yield self.graph[source.node].name, self._at(source, reader)

    def _at(self, source: Ref, reader: Ref | None) -> Value:
        value = self.result(source.node).outputs[source.index]
        return self._arrived(self.graph[reader.node], reader.index) if reader else value

    def _arrived(self, node: Node, index: int) -> Value:
        edge = node.inputs[index]
        if edge.source is None or not carries_data(node, index):
            return None
        if (result := self.results.get(edge.source.node)) is None:
            return Gap("the graph has a cycle")
        value = result.outputs[edge.source.index]
        if not isinstance(value, Tensor) or hands_on(node) or not edge.port.is_tensor:
            return value
        try:
            return read(value, edge.port, Ref(node.id, index) not in self.unconverted)
        except Exception as error:
            return gap_of(node, error)

    def _borrow(self, node_id: int) -> bool:
        return False

    def _keep(self, node_id: int, result: Result) -> None:
        self.results[node_id] = result


class StreamingEvaluator(Evaluator):
    """Computes a graph's outputs once, and drops each result when its last reader has run."""

    def __init__(self, graph: Graph, sources: Sources) -> None:
        super().__init__(graph, sources)
        self._readers = Counter(key for node in graph for key in data_producers(node))
        self._gaps: dict[int, Gap] = {}

    def returned(self, chosen: Sequence[Ref] = ()) -> list[Output]:
        """The graph's outputs, or else the `chosen` tensors."""
        ends: Sequence[tuple[Ref, Ref | None]] = [(each, None) for each in chosen]
        ends = ends or _returned(self.graph)
        self._readers.update(source.node for source, _ in ends)
        with np.errstate(all="ignore"):
            values = [self._at(*end) for end in ends]
        return [
            Output(self.graph[source.node].name, self._gaps.get(source.node) or value)
            for (source, _), value in zip(ends, values, strict=True)
        ]

    def _keep(self, node_id: int, result: Result) -> None:
        self.results[node_id] = result
        producers = data_producers(self.graph[node_id])
        if gap := next((self._gaps[key] for key in producers if key in self._gaps), result.gap):
            self._gaps[node_id] = gap
        for key in producers:
            self._readers[key] -= 1
            if not self._readers[key]:
                self.results.pop(key, None)


class PartEvaluator(Evaluator):
    """Computes only the nodes of `part`, and asks `outside` for the others."""

    def __init__(
        self,
        graph: Graph,
        sources: Sources,
        part: Container[int],
        outside: Callable[[int], Result],
    ) -> None:
        super().__init__(graph, sources)
        self.part, self._outside = part, outside

    def borrowed(self) -> list[int]:
        return [key for key in self.results if key not in self.part]

    def _borrow(self, node_id: int) -> bool:
        if node_id not in self.part:
            self.results[node_id] = self._outside(node_id)
        return node_id not in self.part


class RunningEvaluator(Evaluator):
    """Follows a graph through a run. What it holds is always true of the graph as it is now."""

    def __init__(self, graph: Graph, sources: Sources) -> None:
        super().__init__(graph, sources)
        self._reached: set[int] = set()
        """The nodes on which a kept result may depend, whether or not their own is still kept."""
        self._bytes = 0

    def forget(self, node_ids: Iterable[int], *, with_readers: bool) -> None:
        """Drop these nodes' results. Each is dropped once per computation, so this is cheap."""
        pending = list(node_ids)
        if not with_readers:
            self._reached.update(pending)
        for key in pending:
            self._bytes -= _size(self.results.pop(key, None))
            if with_readers and key in self._reached:
                self._reached.remove(key)
                if key in self.graph:
                    pending += [use.node for use in data_readers(self.graph, self.graph[key])]

    def adopt(self, part: PartEvaluator) -> None:
        """Take over what was computed for a step, unless it rests on a result since forgotten."""
        if self._reached.issuperset(part.borrowed()):
            for key, result in part.results.items():
                if key not in self.results:
                    self._keep(key, result)

    def trim(self) -> None:
        """Drop the oldest results once they take too much memory; they can be computed again."""
        if self._bytes > CACHE_BYTES:
            for key in list(self.results):
                self._bytes -= _size(self.results.pop(key))
                if self._bytes <= CACHE_BYTES * 3 // 4:
                    break

    def _keep(self, node_id: int, result: Result) -> None:
        self.results[node_id] = result
        self._reached.add(node_id)
        self._bytes += _size(result)


def _size(result: Result | None) -> int:
    outputs = result.outputs if result else ()
    return sum(value.data.nbytes for value in outputs if isinstance(value, Tensor))
