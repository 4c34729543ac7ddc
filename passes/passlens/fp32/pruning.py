"""Finding a small set that is enough, by asking as seldom as possible whether a set is."""

from collections.abc import Callable, Sequence

IsEnough = Callable[[Sequence[str]], bool]


def leading(ranked: Sequence[str], is_enough: IsEnough) -> list[str]:
    """Take the first 1, 2, 4... items until they are enough. If none are, take them all."""
    count = 1
    while count < len(ranked) and not is_enough(ranked[:count]):
        count *= 2
    return list(ranked[:count])


def pruned(ranked: Sequence[str], is_enough: IsEnough) -> list[str]:
    """Drop items, the last first, until no single one can be dropped.

    Rounding errors can cancel, so a drop may free an item that an earlier sweep needed.
    """
    kept = list(ranked)
    while len(fewer := _sweep(kept, is_enough)) < len(kept):
        kept = fewer
    return kept


def _sweep(ranked: list[str], is_enough: IsEnough) -> list[str]:
    """Try to drop runs of items. A run doubles after a success, and halves after a failure."""
    undecided, length = len(ranked), 1
    while undecided:
        length = min(length, undecided)
        if is_enough(fewer := ranked[: undecided - length] + ranked[undecided:]):
            ranked, undecided, length = fewer, undecided - length, length * 2
        elif length > 1:
            length //= 2
        else:
            undecided -= 1
    return ranked
