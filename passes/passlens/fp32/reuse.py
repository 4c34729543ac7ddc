"""Evaluating many plans of one model, with no second computation of what they have in common."""

from collections import OrderedDict
from collections.abc import Hashable

from passlens.analysis.numerics.evaluator import CACHE_BYTES, StreamingEvaluator
from passlens.analysis.numerics.held_bytes import HeldBytes
from passlens.analysis.numerics.operations import Result, is_source
from passlens.analysis.numerics.sources import Sources
from passlens.conversions.kinds import is_conversion
from passlens.ir import Graph, Node
from passlens.ir.order import execution_order


class ResultCache:
    """Results by value number. The least recently used go first."""

    def __init__(self) -> None:
        self._numbers: dict[Hashable, int] = {}
        self._results: OrderedDict[int, Result] = OrderedDict()
        self._held = HeldBytes()

    def numbers_of(self, graph: Graph, sources: Sources) -> dict[int, int]:
        """Number the nodes, so that two get one number only if they compute the same."""
        numbers: dict[int, int] = {}
        for node in graph.current(execution_order(graph)):
            key = _computation(node, numbers), sources if is_source(node) else None
            numbers[node.id] = self._numbers.setdefault(key, len(self._numbers))
        return numbers

    def get(self, number: int) -> Result | None:
        if number in self._results:
            self._results.move_to_end(number)
        return self._results.get(number)

    def put(self, number: int, result: Result) -> None:
        self._held.remove(self._results.get(number))
        self._results[number] = result
        self._held.add(result)
        while self._held.total > CACHE_BYTES:
            self._held.remove(self._results.popitem(last=False)[1])


class ReusingEvaluator(StreamingEvaluator):
    def __init__(self, graph: Graph, sources: Sources, cache: ResultCache) -> None:
        super().__init__(graph, sources)
        self._cache, self._numbers = cache, cache.numbers_of(graph, sources)

    def _borrow(self, node_id: int) -> bool:
        if result := self._cache.get(self._numbers[node_id]):
            self.results[node_id] = result
        return result is not None

    def _keep(self, node_id: int, result: Result) -> None:
        super()._keep(node_id, result)
        if node_id not in self._gaps:
            self._cache.put(self._numbers[node_id], result)


def _computation(node: Node, numbers: dict[int, int]) -> Hashable:
    producers = [edge.source for edge in node.inputs]
    if node.subgraphs or any(each and each.node not in numbers for each in producers):
        return object()
    # A conversion's name depends on how many came before it. Two weights may differ only in name.
    name = "" if is_conversion(node) else node.name
    operands = tuple([each and (numbers[each.node], each.index) for each in producers])
    return name, node.op, node.attrs, node.constant, node.ports, operands
