"""Finding the dumps that a folder lacks. A compiler numbers all of its dumps from one counter."""

from bisect import bisect_left, bisect_right
from collections.abc import Iterable

GAP_CODES = frozenset({"cut-short", "missing-stages", "unreadable-stage"})
"""The warnings that say that part of a compile is not in its timeline."""


def missing_before(stages: list[int | None], present: Iterable[int]) -> list[int]:
    """For each stage's number, how many since the stage before belong to no file that is there."""
    numbers, counts, last = sorted(set(present)), [], None
    for number in stages:
        if number is None or last is None or number <= last:
            counts.append(0)
        else:
            between = bisect_left(numbers, number) - bisect_right(numbers, last)
            counts.append(number - last - 1 - between)
        last = number
    return counts
