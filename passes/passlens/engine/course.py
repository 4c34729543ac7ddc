"""The course of a run: which passes are still to come, and where a fork changes that."""

from collections import deque
from collections.abc import Iterable, Iterator, Sequence
from difflib import SequenceMatcher
from typing import NamedTuple

from passlens.engine.passes import Pass
from passlens.engine.rewriter import Rewriter
from passlens.engine.settings import Settings
from passlens.targets import Target


class Turn(NamedTuple):
    """What a run goes by once it has made `step` steps."""

    step: int
    passes: Sequence[Pass]
    target: Target
    settings: Settings


class Course:
    """An iterator of the passes to run. Call `follow` after each step."""

    def __init__(self, rewriter: Rewriter, passes: Iterable[Pass], turns: Iterable[Turn]) -> None:
        self._rewriter = rewriter
        self._passes = list(passes)
        self._begun = 0
        self._turns = deque(turns)

    def __iter__(self) -> Iterator[Pass]:
        while self._begun < len(self._passes):
            self._begun += 1
            yield self._passes[self._begun - 1]

    def follow(self, step: int) -> bool:
        """Take the turn that is due after `step`, and say whether the pass in hand goes on."""
        if not self._turns or self._turns[0].step != step:
            return True
        _, passes, self._rewriter.target, self._rewriter.settings = self._turns.popleft()
        places = _places_in(passes, self._passes)
        goes_on = self._begun - 1 in places
        done = [new for old, new in places.items() if old < self._begun]
        self._passes, self._begun = list(passes), max(done, default=-1) + 1
        return goes_on


def _places_in(new: Sequence[Pass], old: Sequence[Pass]) -> dict[int, int]:
    """For each old pass that the new list keeps, options and all, its new position."""
    matcher = SequenceMatcher(None, list(map(repr, old)), list(map(repr, new)), autojunk=False)
    blocks = matcher.get_matching_blocks()
    return {block.a + at: block.b + at for block in blocks for at in range(block.size)}
