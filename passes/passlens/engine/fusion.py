"""The base class of passes that rewrite each match of one pattern."""

from abc import abstractmethod
from collections.abc import Iterator
from typing import ClassVar

from passlens.engine.match import Match
from passlens.engine.passes import Pass
from passlens.engine.patterns import Pattern
from passlens.engine.rewriter import Rewriter
from passlens.engine.step import Step
from passlens.errors import UsageError


class Fusion(Pass):
    """Subclass it, set `name` and `pattern`, and write `rewrite`. Near matches become declines."""

    pattern: ClassVar[Pattern]

    @abstractmethod
    def rewrite(self, rewriter: Rewriter, match: Match) -> Step | None:
        """Edit the graph and return the committed step, or return None to leave the match."""

    @property
    def _pattern(self) -> Pattern:
        if not isinstance(getattr(self, "pattern", None), Pattern):
            raise UsageError(f"{type(self).__name__} needs a pattern, made with passlens.Pattern")
        return self.pattern

    def run(self, rewriter: Rewriter) -> Iterator[Step]:
        for match in self._pattern.matches(rewriter):
            if step := self.rewrite(rewriter, match):
                yield step
