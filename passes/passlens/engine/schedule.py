"""Which passes of a run are still to come, and where a fork changes that."""

from collections import deque
from collections.abc import Iterable, Iterator, Sequence
from difflib import SequenceMatcher
from typing import NamedTuple

from passlens.engine.passes import Pass
from passlens.engine.rewriter import Rewriter
from passlens.engine.settings import Settings
from passlens.targets import Target


class Phase(NamedTuple):
    """The passes, target and settings that apply after `step`."""

    step: int
    passes: Sequence[Pass]
    target: Target
    settings: Settings


class Schedule:
    """An iterator of the passes to run. Call `continues_after` after each step."""

    def __init__(self, rewriter: Rewriter, passes: Iterable[Pass], phases: Iterable[Phase]) -> None:
        self._rewriter = rewriter
        self._passes = list(passes)
        self._started = 0
        self.phases = deque(phases)
        """Those that are still to come."""

    def __iter__(self) -> Iterator[Pass]:
        while self._started < len(self._passes):
            self._started += 1
            yield self._passes[self._started - 1]

    def continues_after(self, step: int) -> bool:
        """Switch settings if a fork is at `step`. Return whether the current pass continues."""
        if not self.phases or self.phases[0].step != step:
            return True
        _, passes, self._rewriter.target, self._rewriter.settings = self.phases.popleft()
        positions = _new_positions(passes, self._passes)
        continues = self._started - 1 in positions
        done = [new for old, new in positions.items() if old < self._started]
        self._passes, self._started = list(passes), max(done, default=-1) + 1
        return continues


def _new_positions(new: Sequence[Pass], old: Sequence[Pass]) -> dict[int, int]:
    """Map the position of each old pass that is kept, with its options, to its new position."""
    matcher = SequenceMatcher(None, list(map(repr, old)), list(map(repr, new)), autojunk=False)
    blocks = matcher.get_matching_blocks()
    return {block.a + at: block.b + at for block in blocks for at in range(block.size)}
