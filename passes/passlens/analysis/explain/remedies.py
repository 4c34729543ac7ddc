"""Giving each conversion the atc flag or the fix that removes it, with its measured saving.

A flag comes before a fix, and a fix before pretending. One what-if covers all the conversions for
which it is proposed, so the number of runs does not grow with the number of layers.
"""

from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

from passlens.analysis.explain.context import AnalysisContext, Diagnosis
from passlens.analysis.explain.flags import as_flags
from passlens.analysis.explain.proposals import Lever, Proposal, merged
from passlens.analysis.explain.report import Conversion, Group, Means, Trial
from passlens.analysis.explain.what_if_runs import FixSite, WhatIfRunner, WhatIfRuns
from passlens.analysis.explain.wording import means as sentences
from passlens.conversions.codes import Cause
from passlens.engine.pass_roles import has_role
from passlens.engine.roles import Role
from passlens.progress import doing

_LEAST_BYTES = 1024
_LEAST_SHARE = 1 / 200
"""Of the most expensive group. A saving below either bound is too small to matter."""
# These are undone in PassLens, or nothing is known about them.
_NOT_FOR_ATC = (Cause.PINNED, Cause.NOT_RECORDED, Cause.UNREAD)
# For these, a change to the op at the other end would do as well as one to the culprit.
_BLAMES_EITHER_END = (Cause.TWO_STEPS, Cause.CONV1D, Cause.REGION_START, Cause.REGION_END)


class _Remedy(NamedTuple):
    means: Means
    what_if: Trial
    rows: list[Conversion]
    """Those that it is expected to remove."""
    action: str | None = None
    lever: Lever | None = None


class Remedies:
    """Fills in the remedies of one explanation's rows."""

    def __init__(
        self,
        context: AnalysisContext,
        diagnoses: Mapping[int, Diagnosis],
        runner: WhatIfRunner | None,
    ) -> None:
        self._flow, self._graph = context.flow, context.graph
        self._diagnoses = diagnoses
        self._runner = runner
        self._runs = runner and WhatIfRuns(context.flow, context.kernels, runner)
        self._settings = runner.settings if runner else context.kernels.settings
        self._uses_atc = context.kernels.target.compiler == "ge"
        self._knows_fixes = False
        self._least = _LEAST_BYTES
        self._declined: dict[str, str] = {}
        """By conversion, a sentence on the fix that removes it and does not pay."""

    def fill_in(self, rows: list[Conversion], groups: list[Group]) -> None:
        rows = [row for row in rows if row.runtime]
        sizes = [groups[row.group].bytes or 0 for row in rows]
        self._least = max(_LEAST_BYTES, int(max(sizes, default=0) * _LEAST_SHARE))
        small = {at for at, group in enumerate(groups) if self._is_small(group)}
        for find in (self._flags, self._fixes, self._pretences):
            for remedy in list(find([row for row in rows if row.means is None])):
                if any(row.means is None and row.group not in small for row in remedy.rows):
                    self._apply(remedy)
        for row in rows:
            if row.means in (None, "pretend") and not row.needed and row.code not in _NOT_FOR_ATC:
                if row.group in small and row.means is None:
                    row.remedy = sentences.TOO_SMALL
                elif declined := self._declined.get(row.node):
                    row.remedy += f" {sentences.out_of_reach(knows_fixes=False)} {declined}"
                elif self._uses_atc:
                    row.remedy += " " + sentences.out_of_reach(knows_fixes=self._knows_fixes)

    def _is_small(self, group: Group) -> bool:
        """A profile's time is never called small by its bytes."""
        return group.bytes is not None and group.bytes < self._least and not group.time_us

    def _apply(self, remedy: _Remedy) -> None:
        """Give the remedy to the rows that it removes. Unmeasured, it goes to all its rows."""
        rows = [row for row in remedy.rows if row.means is None]
        runs, is_runnable = self._runs, self._is_runnable(remedy)
        if runs and runs.can_run and is_runnable:
            with doing(f"what-if {runs.count + 1}"):
                outcome = runs.measure(remedy.what_if, is_fix=remedy.means == "fix")
            matters = outcome.saved.bytes >= self._least or outcome.saved.dynamic
            rows = [r for r in rows if matters and outcome.removes(self._flow, self._graph[r.node])]
            if outcome.objection:
                why = sentences.declined(remedy.action or "", outcome.objection)
                self._declined |= {row.node: why for row in rows}
                return
            for row in rows:
                row.saving, row.saved_conversions = outcome.saved.bytes or None, outcome.fewer
        for row in rows:
            row.means, row.action, row.needed = remedy.means, remedy.action, False
            row.trial = remedy.what_if if is_runnable else None
            if remedy.means == "fix":
                row.remedy = sentences.by_fix(remedy.action or "")
            elif remedy.means == "atc" and remedy.lever:
                row.remedy = sentences.by_flag(remedy.lever, remedy.action or "")

    def _is_runnable(self, remedy: _Remedy) -> bool:
        if self._runner is None or remedy.means != "atc":
            return self._runner is not None
        if remedy.lever in (Lever.FP16_INPUTS, Lever.FP16_OUTPUTS, Lever.AIPP):
            # A replan cannot add AIPP to a graph that is compiled already.
            is_late = remedy.lever is Lever.AIPP and self._is_replan
            return has_role(self._settings.passes, Role.SETS_BOUNDARY) and not is_late
        return not self._is_replan  # which keeps the dtypes that the compiler chose

    @property
    def _is_replan(self) -> bool:
        return has_role(self._settings.passes, Role.RESETS_KERNELS)

    def _proposed(self, rows: list[Conversion]) -> Iterator[tuple[Proposal, list[Conversion]]]:
        """The merged proposals for these rows, that of the most expensive row first."""
        pairs = [(p, r) for r in rows for p in self._diagnoses[self._graph[r.node].id].proposals]
        targets: dict[tuple[Lever, str], list[Conversion]] = {}
        for proposal, row in pairs:
            targets.setdefault((proposal.lever, proposal.kind), []).append(row)
        for key, proposal in merged(proposal for proposal, _ in pairs).items():
            yield proposal, targets[key]

    def _flags(self, rows: list[Conversion]) -> Iterator[_Remedy]:
        for proposal, some in self._proposed(rows):
            if self._uses_atc:
                if change := as_flags(proposal, self._flow, self._settings.atc):
                    action = sentences.flag_text(change.words)
                    yield _Remedy("atc", change.what_if, some, action, proposal.lever)
            elif proposal.lever is Lever.FORCE_FP16 and self._runs and not self._is_replan:
                yield _Remedy("pretend", Trial(precision="force-fp16", check_numerics=True), some)

    def _fixes(self, rows: list[Conversion]) -> Iterator[_Remedy]:
        if not (rows and self._runner and self._runs and self._runs.can_run and self._uses_atc):
            return
        with doing("looking for fixes"):
            sites = self._runner.fix_sites()
        self._knows_fixes = sites is not None
        found: dict[str, tuple[dict[str, None], dict[str, Conversion]]] = {}
        for row, site in self._rows_at(sites or (), rows):
            roots, some = found.setdefault(site.fix, ({}, {}))
            roots[site.root], some[row.node] = None, row
        # The fix that reaches the most bytes goes first, and may leave others nothing to do.
        for fix in sorted(found, key=lambda f: -sum(r.bytes or 0 for r in found[f][1].values())):
            if not self._runs.can_run:
                return
            roots, some = found[fix]
            yield _Remedy("fix", self._runner.with_fix(fix, list(roots)), [*some.values()], fix)

    def _rows_at(
        self, sites: Sequence[FixSite], rows: list[Conversion]
    ) -> Iterator[tuple[Conversion, FixSite]]:
        """Pair each row with the sites that rewrite it or its culprit."""
        touching: dict[str, list[FixSite]] = {}
        for site in sites:
            for name in site.nodes:
                touching.setdefault(name, []).append(site)
        for row in rows if sites else ():
            slots = (row.source, *row.readers) if row.code in _BLAMES_EITHER_END else ()
            ends = (slot.rpartition(":")[0] for slot in slots if slot)
            nodes = map(self._graph.__getitem__, (row.node, row.culprit, *ends))
            for name in (name for node in nodes for name in (node.name, *node.original_names)):
                yield from ((row, site) for site in touching.get(name, ()))

    def _pretences(self, rows: list[Conversion]) -> Iterator[_Remedy]:
        for proposal, some in self._proposed(rows):
            if proposal.lever is Lever.PRETEND:
                narrows = any(":" in pin for pin in proposal.pins.values()) or None
                pins, supports = dict(proposal.pins), dict(proposal.supports)
                yield _Remedy("pretend", Trial(pins, supports, check_numerics=narrows), some)
