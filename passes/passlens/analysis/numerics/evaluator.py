"""Evaluating a graph on demand, in its device formats and dtypes."""

from collections import Counter
from collections.abc import Callable, Container, Iterable, Iterator, Sequence
from functools import partial
from typing import NamedTuple

import numpy as np

from passlens.analysis.numerics.dataflow import (
    carries_data,
    data_readers,
    needed_by,
    parents_of,
    returned_tensors,
)
from passlens.analysis.numerics.faults import gap_of
from passlens.analysis.numerics.held_bytes import HeldBytes
from passlens.analysis.numerics.operations import Result, as_seen_by, missing_kernel, run_node
from passlens.analysis.numerics.sources import Sources
from passlens.analysis.numerics.tensors import Gap, Tensor, Unsupported, Value, read, with_sizes_of
from passlens.ir import Graph, Node, Ref
from passlens.ops import definition_of
from passlens.ops.plumbing import hands_on
from passlens.progress import Activity, doing

CACHE_BYTES = 192 << 20
"""What a run keeps of the results; or half the size of the weights, if that is more."""
MAX_INNER_NODES = 100_000
"""How many nodes the subgraphs of one node may run, over all iterations and nested loops."""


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
        self._latest = ""
        """The name of the node that is being computed."""

    def result(self, node_id: int) -> Result:
        stack, waiting = [node_id], set()
        while stack:
            if (key := stack[-1]) in self.results or self._borrow(key):
                stack.pop()
                continue
            node = self.graph[key]
            has_no_kernel = bool(missing_kernel(self.graph, node))
            if key not in waiting:
                waiting.add(key)
                needed = () if has_no_kernel else needed_by(self.graph, node)
                stack += [each for each in needed if each not in waiting]
                continue
            self._latest = node.name
            indices = () if has_no_kernel else range(len(node.inputs))
            inputs = [self._arrived(node, index) for index in indices]
            run = partial(self._run_subgraph, node, self._allowance()) if node.subgraphs else None
            self._keep(key, run_node(self.graph, node, inputs, self.sources, run))
        self._latest = ""
        return self.results[node_id]

    def input(self, node: Node, index: int) -> Value:
        """What the node reads on one input, as its port describes it."""
        if carries_data(node, index) and (source := node.inputs[index].source):
            self.result(source.node)
        return self._arrived(node, index)

    def outputs(self) -> Iterator[tuple[str, Value]]:
        """What the graph returns, each with the name of the node that makes it."""
        for source, reader in returned_tensors(self.graph):
            yield self.graph[source.node].name, self._at(source, reader)

    def activity(self) -> Activity:
        return Activity(f"evaluating {self._latest}" if self._latest else "")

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
            port = with_sizes_of(value, self.graph.port(edge.source), edge.port)
            return read(value, port, Ref(node.id, index) not in self.unconverted)
        except Exception as error:
            return gap_of(node, error)

    def _allowance(self) -> Iterator[int]:
        return iter(range(MAX_INNER_NODES))

    def _run_subgraph(
        self, parent: Node, allowance: Iterator[int], index: int, arguments: Sequence[Value]
    ) -> list[Value]:
        return _SubgraphEvaluator(self, Ref(parent.id, index), allowance).run(arguments)

    def _borrow(self, node_id: int) -> bool:
        return False

    def _keep(self, node_id: int, result: Result) -> None:
        self.results[node_id] = result


class _SubgraphEvaluator(Evaluator):
    """One run of a branch or a body. What it reads from outside has been computed."""

    def __init__(self, outer: Evaluator, owner: Ref, allowance: Iterator[int]) -> None:
        super().__init__(outer.graph, outer.sources)
        self._outer, self._owner, self._left = outer, owner, allowance

    def run(self, arguments: Sequence[Value]) -> list[Value]:
        members = self.graph.members(self._owner)
        for node in members:
            if definition_of(node).name == "Data":
                value = as_seen_by(arguments[node.attrs["parent_index"]], node.outputs[0])
                self._keep(node.id, Result((value,)))
        [end] = [node for node in members if definition_of(node).name == "NetOutput"]
        values = [self.input(end, index) for index in range(len(end.inputs))]
        if gap := next((each for each in values if isinstance(each, Gap)), None):
            raise Unsupported(gap.reason)
        return values

    def _allowance(self) -> Iterator[int]:
        return self._left

    def _borrow(self, node_id: int) -> bool:
        if is_outside := self.graph[node_id].owner != self._owner:
            self.results[node_id] = self._outer.result(node_id)
        return is_outside

    def _keep(self, node_id: int, result: Result) -> None:
        if result.gap:
            raise Unsupported(result.gap.reason)
        if next(self._left, None) is None:
            raise Unsupported(f"a loop runs more than {MAX_INNER_NODES:,} nodes")
        self.results[node_id] = result


class StreamingEvaluator(Evaluator):
    """Computes a graph's outputs once, and drops each result when its last reader has run."""

    def __init__(self, graph: Graph, sources: Sources) -> None:
        super().__init__(graph, sources)
        self._readers = Counter(
            key for node in graph.members(None) for key in needed_by(graph, node)
        )
        self._gaps: dict[int, Gap] = {}

    def returned(self, chosen: Sequence[Ref] = ()) -> list[Output]:
        """The graph's outputs, or else the `chosen` tensors."""
        ends: Sequence[tuple[Ref, Ref | None]] = [(each, None) for each in chosen]
        ends = ends or returned_tensors(self.graph)
        self._readers.update(source.node for source, _ in ends)
        with np.errstate(all="ignore"), doing(self.activity):
            values = [self._at(*end) for end in ends]
        self.sources.recent.clear()
        return [
            Output(self.graph[source.node].name, self._gaps.get(source.node) or value)
            for (source, _), value in zip(ends, values, strict=True)
        ]

    def _keep(self, node_id: int, result: Result) -> None:
        self.results[node_id] = result
        producers = needed_by(self.graph, self.graph[node_id])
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
        self._held = HeldBytes()
        weights = sum(node.outputs[0].physical.byte_size or 0 for node in graph if node.operand)
        self._most_bytes = max(CACHE_BYTES, weights // 2)

    def forget(self, node_ids: Iterable[int], *, with_readers: bool) -> None:
        """Drop these nodes' results. Each is dropped once per computation, so this is cheap."""
        pending = list(node_ids)
        if not with_readers:
            self._reached.update(pending)
        for key in pending:
            self._held.remove(self.results.pop(key, None))
            if with_readers and key in self._reached:
                self._reached.remove(key)
                if key in self.graph:
                    pending += self._dependents(self.graph[key])

    def _dependents(self, node: Node) -> Iterator[int]:
        for use in data_readers(self.graph, node):
            yield use.node
            yield from parents_of(self.graph, self.graph[use.node], node.owner)

    def adopt(self, part: PartEvaluator) -> None:
        """Take over what was computed for a step, unless it rests on a result since forgotten."""
        if self._reached.issuperset(part.borrowed()):
            for key, result in part.results.items():
                if key not in self.results:
                    self._keep(key, result)

    def trim(self) -> None:
        """Drop the oldest results once they take too much memory; they can be computed again."""
        if self._held.total > self._most_bytes:
            for key in list(self.results):
                self._held.remove(self.results.pop(key))
                if self._held.total <= self._most_bytes * 3 // 4:
                    break

    def _keep(self, node_id: int, result: Result) -> None:
        self.results[node_id] = result
        self._reached.add(node_id)
        self._held.add(result)
