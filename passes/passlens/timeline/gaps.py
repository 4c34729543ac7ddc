"""Finding the dumps that a folder lacks. A compiler numbers all of its dumps from one counter."""

from bisect import bisect_left, bisect_right

GAP_NOTES = {
    "cut-short": "cut short, left out",
    "unreadable-stage": "unreadable, left out",
    "missing-stages": "dumps missing before it",
}
"""The warnings that say that part of a compile is not in its timeline, each in a few words."""


def missing_before(stages: list[int | None], present: list[int]) -> list[int]:
    """Count, for each stage, the numbers since the stage before that have no file.

    `present` are the numbers of the folder's files, sorted and without repeats.
    """
    counts, last = [], None
    for number in stages:
        if number is None or last is None or number <= last:
            counts.append(0)
        else:
            between = bisect_left(present, number) - bisect_right(present, last)
            counts.append(number - last - 1 - between)
        last = number
    return counts
