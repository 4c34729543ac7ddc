"""The base class of the passes that `passlens fix` tries on an ONNX model."""

from collections.abc import Iterable, Iterator
from typing import ClassVar
from urllib.parse import quote, unquote

from passlens.engine.fusion import Fusion
from passlens.engine.match import Match
from passlens.engine.passes import option
from passlens.engine.rewriter import Rewriter
from passlens.engine.roles import Role
from passlens.engine.step import Step


class Fix(Fusion):
    """Subclass it, set `name` and `pattern`, and write `rewrite`, which makes one step per site.

    A fix rewrites wherever that is valid; the search decides where it pays. It sees the model's
    own shapes, in which a symbolic dim is -1, and must hold for every size of such a dim.
    """

    roles: ClassVar[tuple[Role, ...]] = (Role.SAVES_CONVERSIONS, Role.NEEDS_SOURCE_OPS)
    only: str = option("", "Fix only at these nodes: percent-encoded names, with spaces between.")

    def matches(self, rewriter: Rewriter) -> Iterator[Match]:
        """Yield the sites. Each goes by the name of its match's root."""
        return self._pattern.matches(rewriter)

    def run(self, rewriter: Rewriter) -> Iterator[Step]:
        only = {unquote(name) for name in self.only.split()}
        for match in self.matches(rewriter) if rewriter.graph.dialect == "onnx" else ():
            is_planned = any(port.device for node in match.nodes for port in node.ports)
            if is_planned or (only and match.root.name not in only):
                continue
            rewriter.visiting = match.root
            if step := self.rewrite(rewriter, match):
                rewriter.visiting = match.root  # Tells an observer which site the step fixed.
                yield step


def limited_to(fix_name: str, sites: Iterable[str]) -> str:
    """Write the pass spec of a fix that rewrites only at these sites."""
    return f"{fix_name}{{only={' '.join(quote(site) for site in sites)}}}"
