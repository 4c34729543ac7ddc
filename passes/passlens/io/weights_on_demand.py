"""The weights of a stored graph, whose file is read again only when they are needed."""

from collections.abc import Callable
from functools import cached_property

from passlens.ir import WeightSource
from passlens.ir.constant import Array


class WeightsOnDemand:
    def __init__(self, read: Callable[[], WeightSource | None]) -> None:
        self._read = read

    def load(self, key: str) -> Array | None:
        return None if self.source is None else self.source.load(key)

    @cached_property
    def source(self) -> WeightSource | None:
        return self._read()
