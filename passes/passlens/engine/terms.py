"""The parts of a pattern as the matcher reads them."""

from collections.abc import Callable, Container, Hashable
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Literal, NamedTuple

from passlens.ops import lookup

LEAST_EVIDENCE = 2
"""How many matched ops and repeated tensors make a failed match worth a decline."""


class Condition(NamedTuple):
    name: str
    test: Callable[[Any], Any]
    """Takes the `Match`."""


@dataclass(frozen=True, eq=False)
class Term:
    kind: Literal["op", "either", "any", "constant", "number"]
    key: Hashable
    """Its name, if it has one. Terms with one key match one tensor."""
    operands: tuple["Term", ...] = ()
    """The inputs of an op, or the two choices."""
    ops: tuple[str, ...] = ()
    number: float = 0
    is_open: bool = False
    """Whether the op may have more inputs than `operands`."""
    is_shared: bool = False
    conditions: tuple[Condition, ...] = ()

    @cached_property
    def is_leaf(self) -> bool:
        return self.kind not in ("op", "either")

    @cached_property
    def constant_operands(self) -> tuple[int, ...]:
        """The positions of its own operands that must be constants."""
        kinds = enumerate(each.kind for each in self.operands)
        return tuple(at for at, kind in kinds if kind in ("constant", "number"))

    @cached_property
    def op_names(self) -> frozenset[str]:
        """The names of the definitions of `ops`."""
        return frozenset(lookup(op).name for op in self.ops)

    @cached_property
    def tops(self) -> tuple["Term", ...]:
        """The terms that can match its own tensor: itself, or else each of its choices."""
        if self.kind != "either":
            return (self,)
        return tuple(top for choice in self.operands for top in choice.tops)

    @cached_property
    def inner_op_names(self) -> frozenset[str]:
        """The ops that it names anywhere below its top."""
        operands = [each for top in self.tops for each in top.operands]
        below = [top.op_names for each in operands for top in each.tops]
        return frozenset().union(*below, *(each.inner_op_names for each in operands))

    @cached_property
    def size(self) -> int:
        """The fewest ops that a match has."""
        return len(self.ops_lacking(()))

    @cached_property
    def keys(self) -> frozenset[Hashable]:
        """Its own key, and those of all the terms below it."""
        return frozenset([self.key]).union(*(each.keys for each in self.operands))

    @cached_property
    def has_repeats(self) -> bool:
        """Whether a match may meet one key twice."""
        below = [each.keys for each in self.operands]
        count = len(frozenset().union(*below)) if self.kind == "either" else sum(map(len, below))
        return len(self.keys) <= count or any(each.has_repeats for each in self.operands)

    @cached_property
    def largest_size(self) -> int:
        """The most ops that a match has."""
        below = [each.largest_size for each in self.operands]
        return max(below) if self.kind == "either" else sum(below) + (self.kind == "op")

    @cached_property
    def may_lack_op(self) -> bool:
        """Whether a near match can have a wrong op. Too little of a small pattern is left."""
        return self.largest_size > LEAST_EVIDENCE or self.has_repeats

    def ops_lacking(self, present: Container[str]) -> frozenset[Hashable]:
        """The keys of the fewest ops that a graph with only the ops `present` cannot supply."""
        below = [operand.ops_lacking(present) for operand in self.operands]
        if self.kind == "either":
            return min(below, key=len)
        is_lacking = self.kind == "op" and not any(name in present for name in self.op_names)
        return frozenset([self.key] if is_lacking else ()).union(*below)
