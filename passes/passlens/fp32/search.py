"""The search for the nodes that must stay in fp32."""

import math
from collections.abc import Iterator, Sequence

from msgspec import Struct

from passlens.engine.settings import Settings
from passlens.errors import UsageError
from passlens.fp32.accuracy import Accuracy, accuracy_of
from passlens.fp32.candidates import Candidates, find_candidates
from passlens.fp32.plans import Plans, Progress
from passlens.fp32.pruning import leading, pruned
from passlens.fp32.samples import Sample
from passlens.ir import Graph, Node
from passlens.ops.boundary import graph_inputs
from passlens.timeline.wording import listed
from passlens.wording import counted

MAX_PLANS = 2000
NEAR_THE_LOWEST = 1.05
"""Where the bound is out of reach, this much of the lowest error is given for a shorter list."""


class Fp32Search(Struct, frozen=True, kw_only=True):
    bound: float
    is_met: bool
    kept: list[str]
    """The nodes that the search adds to `--keep_dtype`, the most harmed by float16 first."""
    keep_dtype: str
    """The file's text: the user's own lines, then `kept`."""
    before: Accuracy
    after: Accuracy
    samples: int
    """How many were given. With none, the inputs are those of the numeric check."""
    plans: int
    """How many lists were planned and evaluated."""
    notes: list[str]


def find_fp32_nodes(
    graph: Graph,
    settings: Settings,
    bound: float,
    samples: Sequence[Sample] = (),
    progress: Progress = lambda text: None,
) -> Fp32Search:
    """Find a short `--keep_dtype` list that brings every output within `bound` on every sample.

    No single node can be dropped from it. If no list does, the result has the best one found.
    """
    check_bound(bound)
    progress("measuring the error")
    plans = Plans(graph, settings, samples)
    kept, notes = [], list(_notes_on_values(plans))
    if plans.error(()) > bound:
        progress("ranking the nodes")
        candidates = find_candidates(plans)
        kept = _Search(plans, candidates.names, progress).best_for(bound)
        notes += _notes_on_list(plans, candidates, kept, bound)
    progress("pricing the result")
    before = accuracy_of(plans, ())
    return Fp32Search(
        bound=bound,
        is_met=plans.error(kept) <= bound,
        kept=kept,
        keep_dtype="".join(f"{line}\n" for line in (*settings.atc.keep_dtype, *kept)),
        before=before,
        after=accuracy_of(plans, kept) if kept else before,
        samples=len(samples),
        plans=len(plans.errors),
        notes=notes,
    )


def check_bound(bound: float) -> None:
    if not 0 <= bound < math.inf:
        raise UsageError("the accuracy must be a finite number, 0 or more", field="accuracy")


class _Search:
    def __init__(self, plans: Plans, ranked: list[str], progress: Progress) -> None:
        self._plans, self._ranked, self._progress = plans, ranked, progress

    def best_for(self, bound: float) -> list[str]:
        self._within(bound, leading(self._ranked, lambda names: self._error(names) <= bound))
        lowest = min(self._plans.errors.values())
        if math.isinf(lowest):
            return []
        if lowest > bound:
            goal = lowest * NEAR_THE_LOWEST
            kept = self._within(goal, self._shortest_tried(goal))
            if min(self._plans.errors.values()) > bound:
                return kept
        return self._within(bound, self._shortest_tried(bound))

    def _within(self, goal: float, names: list[str]) -> list[str]:
        if self._error(names) > goal:
            return names
        return pruned(names, lambda fewer: self._error(fewer) <= goal)

    def _shortest_tried(self, goal: float) -> list[str]:
        tried = min(
            (names for names, error in self._plans.errors.items() if error <= goal), key=len
        )
        return [name for name in self._ranked if name in tried]

    def _error(self, names: Sequence[str]) -> float:
        errors = self._plans.errors
        if frozenset(names) not in errors:
            if len(errors) >= MAX_PLANS:
                return math.inf
            self._progress(f"plan {len(errors) + 1:,}: {counted(len(names), 'node')} in fp32")
        return self._plans.error(names)


def _notes_on_values(plans: Plans) -> Iterator[str]:
    sources = [baseline.sources for baseline in plans.baselines]
    if count := sources[0].stand_in_weights:
        yield (
            f"The file lacks {counted(count, 'weight')}. Random values stand in, so the errors"
            " and the list may not hold for the real model."
        )
    inputs = [node.name for node in graph_inputs(plans.model)]
    if random := [name for name in inputs if any(name not in each.given for each in sources)]:
        yield f"Random values were used for {listed(random)}. Real samples may need other nodes."


def _notes_on_list(
    plans: Plans, candidates: Candidates, kept: list[str], bound: float
) -> Iterator[str]:
    target = plans.settings.target
    if assumed := [name for name in kept if name in candidates.assumed]:
        yield f"On {target}, the wider kernel of {listed(assumed)} is an assumed row."
    if len(plans.errors) >= MAX_PLANS:
        yield f"The search stopped after {MAX_PLANS:,} plans, so the list may have nodes to spare."
    if plans.error(kept) <= bound:
        return
    if nodes := candidates.always_narrow:
        yield (
            f"--keep_dtype cannot put {_described(nodes)} wholly in fp32: {target} has no such"
            " kernel, or another option sets the dtypes."
        )
    if nodes := candidates.unnamable:
        yield f"A --keep_dtype file cannot name {_described(nodes)}."
    if not (candidates.names or candidates.always_narrow or candidates.unnamable):
        yield "No kernel is narrower than the model's dtypes, so --keep_dtype cannot help."


def _described(nodes: list[Node]) -> str:
    return listed([f"{node.name} ({node.op})" for node in nodes])
