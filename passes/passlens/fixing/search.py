"""The search: try each fix, plan again, and keep what pays and passes the numeric check."""

import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace

from msgspec.structs import replace as changed

from passlens.analysis.explain import prices
from passlens.analysis.explain.prices import Plan
from passlens.api import apply_what_if, resolve_settings, start
from passlens.engine import Role
from passlens.engine.numeric_options import NumericOptions
from passlens.engine.pass_roles import passes_with_role
from passlens.engine.passes import describe, pass_named, registered_passes
from passlens.engine.settings import Settings
from passlens.errors import PassLensError, UsageError
from passlens.fixing.boundary import flag_changes
from passlens.fixing.checks import Checks
from passlens.fixing.command import Command
from passlens.fixing.report import FixDecision, Kind
from passlens.fixing.sites import Group, apply_fix, grouped, joined
from passlens.fp32 import Fp32Search, Sample, find_fp32_nodes
from passlens.ir import Graph, Shape
from passlens.ir.shapes import has_rank
from passlens.ops.boundary import graph_inputs

INFERENCE = "infer-shapes"
_MOST_ROUNDS = 3
"""One fix may make a site for another."""
_ERROR_FACTOR = 2
"""A smaller change of the simulated error may be chance."""
_UNKNOWN_ERROR = "The simulated error is not known, so no gain can be shown."


class PlanError(PassLensError):
    """A run of the passes ended in a failed step."""


@dataclass(frozen=True)
class Variant:
    """A model and a command, with what led to them."""

    graph: Graph
    command: Command
    plan: Plan
    specs: tuple[str, ...] = ()
    kept: tuple[FixDecision, ...] = ()


class Search:
    """`best` is the variant so far, and each method tries to improve it."""

    def __init__(
        self,
        graph: Graph,
        command: Command,
        numerics: NumericOptions,
        tell: Callable[[str], None],
        samples: Sequence[Sample] = (),
    ) -> None:
        self._tell = tell
        self._settings = settings = resolve_settings(graph, **command.options)
        self._own = Settings(passes=(INFERENCE,), target=settings.target, atc=settings.atc)
        inferred = _finished(graph, changed(self._own, shapes=_open_shapes(graph, settings)))
        self.checks = Checks(inferred, settings, numerics, samples)
        model = self.checks.model
        self.first = self.best = Variant(model, command, plan_of(model, command))
        self.declined: list[FixDecision] = []
        self._errors: dict[Plan, float | None] = {}

    def error_of(self, variant: Variant) -> float | None:
        if variant.plan not in self._errors:
            self._tell("measuring the simulated error")
            error = self.checks.device_error(variant.plan.graph) if variant.plan.compiles else None
            self._errors[variant.plan] = error
        return self._errors[variant.plan]

    def save_conversions(self) -> None:
        """Check all the fixes that pay at once, and each on its own only if that fails."""
        start_from, declined = self.best, list(self.declined)
        self._try_rewrites(checks_each=False)
        if self.best is not start_from and self._why_inexact(start_from, self.best):
            self.best, self.declined = start_from, declined
            self._try_rewrites(checks_each=True)

    def protect_accuracy(self, bound: float | None) -> None:
        """Try the fixes for accuracy, for as long as the error is above the bound."""
        bound = self.checks.options.warn_above if bound is None else bound
        for fix in passes_with_role(registered_passes(), Role.PROTECTS_ACCURACY):
            if not (groups := list(self._groups(fix, "accuracy", set()))):
                continue
            if (error := self.error_of(self.best)) is None:
                self._decline(joined(groups), "accuracy", _UNKNOWN_ERROR)
            elif error <= bound:
                why = f"It is not needed: the simulated error, {error:.2g}, is within {bound:g}."
                self._decline(joined(groups), "accuracy", why)
            else:
                self._decide(groups, "accuracy", self._why_not_more_accurate, together_first=True)

    def change_boundary(self, bound: float | None) -> None:
        for code, description, nodes, flags, notes in flag_changes(
            self.best.graph, self.best.command, self.best.plan.settings
        ):
            self._tell(f"trying {code}")
            old = self.best = replace(self.best, command=self.best.command.noting(*notes))
            decision = FixDecision(code=code, kind="flag", description=description, nodes=nodes)
            if flags:
                candidate = replace(old, command=old.command.with_flags(**flags))
                decision = self._judged(candidate, decision, self._flag_test(bound))
            else:
                decision.why = "atc's syntax cannot hold the names."
            self.declined += [decision] if decision.why else []

    def keep_in_fp32(self, bound: float) -> Fp32Search | None:
        """Add to `--keep_dtype` what the bound needs. None if the error cannot be measured."""
        if self.error_of(best := self.best) is None:
            return None
        settings = changed(best.plan.settings, numerics=self.checks.options)
        try:
            found = find_fp32_nodes(best.graph, settings, bound, self.checks.samples, self._tell)
        except UsageError as error:
            self.best = replace(best, command=best.command.noting(f"No node was kept: {error}."))
            return None
        if found.kept:
            command = best.command.keeping_dtypes(found.kept)
            self.best = replace(best, command=command, plan=plan_of(best.graph, command))
        return found

    def _try_rewrites(self, *, checks_each: bool) -> None:
        def test(old: Variant, new: Variant) -> str:
            return _why_no_gain(old, new) or (self._why_inexact(old, new) if checks_each else "")

        fixes = passes_with_role(registered_passes(), Role.SAVES_CONVERSIONS)
        seen: dict[str, set[str]] = {fix: set() for fix in fixes}
        for _ in range(_MOST_ROUNDS):
            before = self.best
            for fix in fixes:
                self._decide(list(self._groups(fix, "model", seen[fix])), "model", test)
            if self.best is before:
                break

    def _groups(self, fix: str, kind: Kind, seen: set[str]) -> Iterator[Group]:
        """Find the sites that are not in `seen`, and add them to it. No site is tried twice."""
        _, touched, error = apply_fix(self.best.graph, fix, self._own)
        if error and "" not in seen:
            seen.add("")
            self._decline(Group(fix, (error.node or "",)), kind, f"It failed: {error.message}")
        atc, free = self.best.plan.settings.atc, []
        named = {*atc.keep_dtype, *atc.customize_dtypes, *(each.name for each in atc.out_nodes)}
        for site in [site for site in touched if site not in seen]:
            seen.add(site)
            if clash := sorted(named & touched[site]):
                why = f"It would change {clash[0]}, which your atc command names."
                self._decline(Group(fix, (site,)), kind, why)
            else:
                free.append(site)
        if free:
            yield from grouped(self.best.graph, fix, free)

    def _decide(
        self, groups: list[Group], kind: Kind, test: "_Test", *, together_first: bool = False
    ) -> None:
        """Decide on each group. Those that fail alone may still pay together."""
        if together_first and len(groups) > 1 and not self._tried(joined(groups), kind, test).why:
            return
        tried = [(group, self._tried(group, kind, test)) for group in groups]
        failed = [(group, decision) for group, decision in tried if decision.why]
        is_untried = len(failed) > 1 and not together_first
        if not is_untried or self._tried(joined([each for each, _ in failed]), kind, test).why:
            self.declined += [decision for _, decision in failed]

    def _tried(self, group: Group, kind: Kind, test: "_Test") -> FixDecision:
        self._tell(f"trying {group.fix} at {group.sites[0]}")
        graph, touched, error = apply_fix(self.best.graph, group.spec, self._own)
        decision = _decision(group._replace(sites=tuple(touched) or group.sites), kind)
        if error or not touched:
            why = f"It failed: {error.message}" if error else "Another fix has changed its nodes."
            return changed(decision, why=why)
        candidate = replace(self.best, graph=graph, specs=(*self.best.specs, group.spec))
        return self._judged(candidate, decision, test)

    def _judged(self, candidate: Variant, decision: FixDecision, test: "_Test") -> FixDecision:
        """Plan a candidate, and make it the best unless `test` has a reason against it."""
        old = self.best
        try:
            new = replace(candidate, plan=plan_of(candidate.graph, candidate.command))
        except PassLensError as error:
            return changed(decision, why=f"The model could not be planned with it: {error}")
        if not prices.why_incomparable(old.plan, new.plan):
            decision = changed(decision, **prices.change_between(old.plan, new.plan)._asdict())
        decision.why = test(old, new)
        if not decision.why:
            self.best = replace(new, kept=(*old.kept, decision))
        return decision

    def _decline(self, group: Group, kind: Kind, why: str) -> None:
        self.declined.append(changed(_decision(group, kind), why=why))

    def _why_inexact(self, old: Variant, new: Variant) -> str:
        return self._why_changed(old, new) or self._why_worse(old, new, None)

    def _why_changed(self, old: Variant, new: Variant) -> str:
        self._tell("checking the numbers")
        return self.checks.why_changed(old.graph, list(new.specs[len(old.specs) :]))

    def _why_worse(self, old: Variant, new: Variant, bound: float | None) -> str:
        before, after = self.error_of(old), self.error_of(new)
        if before is None or after is None:
            return ""
        usual = max(self.checks.options.warn_above, _ERROR_FACTOR * before)
        if after > (usual if bound is None else max(bound, before)):
            return f"It takes the simulated error from {before:.2g} to {after:.2g}."
        return ""

    def _why_not_more_accurate(self, old: Variant, new: Variant) -> str:
        before, after = self.error_of(old), self.error_of(new)
        if before is None or after is None:
            return _UNKNOWN_ERROR
        if math.isinf(after) or before <= _ERROR_FACTOR * after:
            return f"The simulated error is {before:.2g} without it, and {after:.2g} with it."
        return self._why_changed(old, new)

    def _flag_test(self, bound: float | None) -> "_Test":
        return lambda old, new: _why_no_gain(old, new) or self._why_worse(old, new, bound)


_Test = Callable[[Variant, Variant], str]
"""Gives the reason against going from one variant to another, or nothing."""


def plan_of(graph: Graph, command: Command) -> Plan:
    settings = resolve_settings(graph, **command.options)
    return Plan(_finished(graph, settings), settings)


def _finished(graph: Graph, settings: Settings) -> Graph:
    run = start(graph, settings)
    if error := run.finish().summary.error:
        node = f", node '{error.node}'" if error.node else ""
        raise PlanError(f"{error.pass_name}{node}: {error.message}")
    return run.graph


def _open_shapes(graph: Graph, settings: Settings) -> dict[str, Shape]:
    """Open each dim that atc's flags set to another size than the model's, as a symbolic one is."""
    atc, shapes = settings.atc, {}
    gears = [apply_what_if(graph, settings, gear=gear).shapes for gear in atc.gears]
    for node in graph_inputs(graph):
        own = node.outputs[0].shape
        given = [each[node.name] for each in gears or [settings.shapes] if node.name in each]
        if given:
            declared = (
                [own] if has_rank(own) and len(own) == len(given[0]) else [(-1,) * len(given[0])]
            )
            dims = zip(*declared, *given, strict=True)
            shapes[node.name] = tuple([sizes[0] if len(set(sizes)) == 1 else -1 for sizes in dims])
    return {name: shape for name, shape in shapes.items() if shape != graph[name].outputs[0].shape}


def _why_no_gain(old: Variant, new: Variant) -> str:
    return prices.why_not_worth(old.plan, new.plan)


def _decision(group: Group, kind: Kind) -> FixDecision:
    return FixDecision(
        code=group.fix,
        kind=kind,
        description=describe(pass_named(group.fix)).description,
        nodes=list(filter(None, group.sites)),
        block=group.block,
    )
