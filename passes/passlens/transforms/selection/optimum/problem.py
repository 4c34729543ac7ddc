"""The choice of formats as plain numbers, apart from any graph.

Each variable is a free op, and its options are its legal kernels. Option 0 is the greedy choice.
"""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

Assignment = Sequence[int]
"""An option for each variable."""


class Need(NamedTuple):
    """Holds when a variable takes one of `options`."""

    variable: int
    options: frozenset[int]


class Charge(NamedTuple):
    """One conversion that may be inserted. It is paid once, however many readers share it."""

    bytes: int
    producer: Need | None
    """What makes the tensor arrive in the form that it converts; None if it always does."""
    readers: tuple[Need, ...]
    """Any one of these calls for it; none are listed if some reader always does."""

    @property
    def needs(self) -> tuple[Need, ...]:
        return (self.producer, *self.readers) if self.producer else self.readers

    def is_due(self, chosen: Assignment) -> bool:
        if self.producer and chosen[self.producer.variable] not in self.producer.options:
            return False
        return not self.readers or any(chosen[at] in options for at, options in self.readers)


class Problem(NamedTuple):
    sizes: tuple[int, ...]
    """How many options each variable has."""
    charges: tuple[Charge, ...]

    def cost(self, chosen: Assignment) -> int:
        return sum([charge.bytes for charge in self.charges if charge.is_due(chosen)])

    @property
    def greedy(self) -> list[int]:
        return [0] * len(self.sizes)

    def parts(self, among: Sequence[int] | None = None) -> Iterator[tuple[list[int], list[Charge]]]:
        """Groups of variables that share no charge with any other group, each with its charges."""
        from networkx.utils import UnionFind

        wanted = range(len(self.sizes)) if among is None else set(among)
        groups = UnionFind(wanted)
        touched = [[at for at, _ in charge.needs if at in wanted] for charge in self.charges]
        for variables in touched:
            groups.union(*variables)
        parts: dict[int, tuple[list[int], list[Charge]]] = {}
        for variable in sorted(wanted):
            parts.setdefault(groups[variable], ([], []))[0].append(variable)
        for charge, variables in zip(self.charges, touched, strict=True):
            if variables:
                parts[groups[variables[0]]][1].append(charge)
        return iter(parts.values())

    def part(self, variables: list[int], charges: list[Charge]) -> "Problem":
        """Numbered afresh, so that the repeated blocks of a model come out equal."""
        places = {variable: at for at, variable in enumerate(variables)}

        def moved(need: Need) -> Need:
            return Need(places[need.variable], need.options)

        return Problem(
            tuple([self.sizes[variable] for variable in variables]),
            tuple(
                [
                    Charge(size, producer and moved(producer), tuple(map(moved, readers)))
                    for size, producer, readers in charges
                ]
            ),
        )
