"""The memory that a cache of results takes."""

from collections import Counter

from passlens.analysis.numerics.elements import Elements
from passlens.analysis.numerics.operations import Result
from passlens.analysis.numerics.tensors import Tensor


class HeldBytes:
    """Elements that several results share, as those of a TransData and its producer, count once."""

    def __init__(self) -> None:
        self.total = 0
        self._holders: Counter[Elements] = Counter()

    def add(self, result: Result) -> None:
        for elements in _elements_of(result):
            self._holders[elements] += 1
            if self._holders[elements] == 1:
                self.total += elements.held_bytes

    def remove(self, result: Result | None) -> None:
        for elements in _elements_of(result) if result else ():
            self._holders[elements] -= 1
            if not self._holders[elements]:
                del self._holders[elements]
                self.total -= elements.held_bytes


def _elements_of(result: Result) -> list[Elements]:
    return [value.elements for value in result.outputs if isinstance(value, Tensor)]
