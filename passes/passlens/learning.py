"""Learning a target from a real compile. A change is kept only if the prediction bears it out."""

from collections.abc import Iterable, Iterator
from contextlib import suppress
from typing import NamedTuple

from msgspec.structs import replace

from passlens.analysis.profiles import Profile
from passlens.analysis.profiles.calibration import fit_speeds
from passlens.analysis.verify.matching import match
from passlens.analysis.verify.names import ModelNames
from passlens.analysis.verify.observed_rows import ObservedRow, observed_rows
from passlens.analysis.verify.plans import KINDS, graph_plan
from passlens.analysis.verify.real import Real
from passlens.analysis.verify.report import Learnt
from passlens.engine.pass_specs import build_pass
from passlens.engine.passes import registered_passes
from passlens.engine.run import Run
from passlens.engine.settings import Settings
from passlens.errors import PassLensError, UsageError
from passlens.ir import Graph
from passlens.targets import load_target
from passlens.targets.loader import parse_target, target_of_chip
from passlens.targets.notation import Group, TargetFile, write_notation

MAX_RUNS = 24


class _Attempt(NamedTuple):
    file: TargetFile
    differences: int
    rows: list[ObservedRow]
    fusions: dict[str, bool]
    """By the vendor's name, the passes that found a match, and whether they rewrote any."""


def learn(model: Graph, settings: Settings, real: Real) -> tuple[str, Learnt]:
    """Write, in TOML, a target that adds to the run's own what the real compile shows."""
    base = _with_records(_base(settings.target), real)
    learner = _Learner(model, settings, real, base)
    first = learner.best
    # Rows that were seen are facts, so they go in unless they make the prediction worse.
    if not learner.keeps(learner.with_rows(first.rows), if_equal=True):
        for rows in _by_op(first.rows):
            learner.keeps(learner.with_rows(rows), if_equal=True)
    # That a kernel or a fusion is missing can only be deduced, so it must make it better.
    differing = [row for row in learner.best.rows if row.differs]
    for rows in (differing, *_by_op(differing)):
        if rows and learner.best.differences:
            learner.keeps(learner.with_rows(rows, only=True))
    for name, is_on in learner.best.fusions.items():
        file = learner.best.file
        if learner.best.differences and not any(f.name == name and f.applied for f in real.fusions):
            learner.keeps(replace(file, fusions=file.fusions | {name: not is_on}))
    file = learner.best.file
    count = sum(len(group.observed) for group in file.kernels if group.source == learner.source)
    return write_notation(file), Learnt(
        count, len(file.fusions), len(file.speeds), learner.best.differences
    )


class _Learner:
    def __init__(self, model: Graph, settings: Settings, real: Real, file: TargetFile) -> None:
        self._model, self._names = model, ModelNames(model)
        self._settings = replace(settings, fork=None)
        self._real = real.plan(self._names)
        self._runs = 0
        self.source = _citation(real)
        self.best = self._predict(file)

    def keeps(self, file: TargetFile, *, if_equal: bool = False) -> bool:
        """Predict with a changed target, and keep it if it leaves fewer differences."""
        with suppress(PassLensError):
            if self._runs < MAX_RUNS:
                attempt = self._predict(file)
                if attempt.differences < self.best.differences + if_equal:
                    self.best = attempt
        return self.best.file is file

    def with_rows(self, rows: Iterable[ObservedRow], *, only: bool = False) -> TargetFile:
        groups: dict[tuple[str, str | None], Group] = {}
        for op, shapes, row, _ in rows:
            new = Group([op], extends=True, shapes=shapes, only=only, source=self.source)
            group = groups.setdefault((op, shapes), new)
            group.observed = list(dict.fromkeys([*group.observed, row]))
        kept = [
            group
            for group in self.best.file.kernels
            if group.source != self.source or (group.ops[0], group.shapes) not in groups
        ]
        return replace(self.best.file, kernels=[*kept, *groups.values()])

    def _predict(self, file: TargetFile) -> _Attempt:
        self._runs += 1
        target = parse_target(self._settings.target, write_notation(file))
        passes = [build_pass(spec) for spec in self._settings.passes]
        run = Run(self._model, passes, target, self._settings)
        trace = run.finish()
        if trace.summary.error:
            raise PassLensError(f"the prediction fails: {trace.summary.error.message}")
        plan, real = graph_plan(run.graph, self._names), self._real
        differences = sum(
            len(plan.conversions(kind) + real.conversions(kind)) - 2 * len(match(plan, real, kind))
            for kind in KINDS
        )
        rewrote = {each.pass_name: False for each in trace.declines}
        rewrote |= {step.pass_name: True for step in trace.steps}
        fusions = {
            name: is_on
            for each, is_on in rewrote.items()
            if (name := getattr(registered_passes().get(each), "vendor_name", None))
        }
        rows = observed_rows(run.graph, plan, real, target.for_ge)
        return _Attempt(file, differences, rows, fusions)


def _base(name: str) -> TargetFile:
    """Start from a user's own file, so that one target can learn from several compiles."""
    target = load_target(name)
    if target.user_file:
        return target.user_file
    if not target_of_chip(name):
        message = f"a learnt target cannot be based on {name}; name a chip, or a .toml target"
        raise UsageError(message, field="target")
    return TargetFile(target.name, based_on=target.name, same_chip=True)


def _with_records(file: TargetFile, real: Real) -> TargetFile:
    """Add the fusions that took effect, and a profile's speeds. No match does not mean "off"."""

    speeds = fit_speeds(real.content.tasks, real.name) if isinstance(real.content, Profile) else {}
    return replace(
        file,
        description=f"{file.description}, and what {_citation(real)} shows",
        fusions=file.fusions | {each.name: True for each in real.fusions if each.applied},
        speeds={**file.speeds, **speeds},
    )


def _citation(real: Real) -> str:
    version = real.content.attrs.get("atc_version") if isinstance(real.content, Graph) else None
    details = ", ".join(filter(None, (real.chip, version and f"atc {version}")))
    return f"{real.name} ({details})" if details else real.name


def _by_op(rows: list[ObservedRow]) -> Iterator[list[ObservedRow]]:
    """The rows of each op in turn, first of the ops that the prediction got wrong."""
    for op in dict.fromkeys(row.op for row in sorted(rows, key=lambda row: not row.differs)):
        yield [row for row in rows if row.op == op]
