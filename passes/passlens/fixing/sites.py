"""Running one fix: where it applies, and which of those sites one decision covers."""

from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from typing import NamedTuple

from passlens.engine import Rewriter, Step
from passlens.engine.fix import limited_to
from passlens.engine.pass_specs import build_pass
from passlens.engine.run import Run
from passlens.engine.settings import Settings
from passlens.engine.trace import Failure
from passlens.ir import Graph
from passlens.ir.blocks import find_blocks
from passlens.targets import load_target

MOST_GROUPS = 6
"""Of one fix. Each costs a replan, so beyond this many, neighbours are decided together."""


class Group(NamedTuple):
    fix: str
    sites: tuple[str, ...]
    block: str = ""

    @property
    def spec(self) -> str:
        return limited_to(self.fix, self.sites)


class Applied(NamedTuple):
    graph: Graph
    touched: dict[str, set[str]]
    """By site, the nodes whose results the fix may have changed there."""
    error: Failure | None


def apply_fix(graph: Graph, spec: str, settings: Settings) -> Applied:
    """Run a fix on a copy of the graph."""
    touched: dict[str, set[str]] = {}

    def note(step: Step, rewriter: Rewriter) -> None:
        site = rewriter.visiting.name if rewriter.visiting else step.node or ""
        weights = [edit.after for edit in step.edits if edit.after and edit.after.constant]
        readers = [node.name for each in weights for node in rewriter.graph.consumers(each)]
        touched.setdefault(site, set()).update(step.removed, step.changed, readers)

    run = Run(graph, [build_pass(spec)], load_target(settings.target), settings, [note])
    return Applied(run.graph, touched, run.finish().summary.error)


def grouped(graph: Graph, fix: str, sites: Collection[str]) -> list[Group]:
    """Put together the sites that have the same place in the repeats of a block."""
    blocks, seen = find_blocks(graph), Counter[str]()
    found: dict[tuple[str, int], list[str]] = {}
    for site in sites:
        # A site that the fix itself made, at an earlier one, is in no block.
        block = blocks.of_node.get(graph[site].id, "") if site in graph else ""
        found.setdefault((blocks.patterns.get(block, ""), seen[block]), []).append(site)
        seen[block] += 1
    groups = [Group(fix, tuple(names), pattern) for (pattern, _), names in found.items()]
    return [joined(batch) for batch in _batches(groups)]


def joined(groups: Sequence[Group]) -> Group:
    sites = tuple([site for group in groups for site in group.sites])
    blocks = {group.block for group in groups}
    return Group(groups[0].fix, sites, blocks.pop() if len(blocks) == 1 else "")


def _batches(groups: Sequence[Group]) -> Iterator[Sequence[Group]]:
    count = min(len(groups), MOST_GROUPS)
    for at in range(count):
        yield groups[at * len(groups) // count : (at + 1) * len(groups) // count]
