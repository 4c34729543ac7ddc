"""Running the what-ifs by which `explain` measures its remedies, each from as late as it can."""

from collections.abc import Callable, Sequence
from functools import cached_property

import msgspec
from msgspec.structs import replace

from passlens.analysis.explain import FixSite, Trial, WhatIfRunner
from passlens.api import apply_what_if, start
from passlens.engine import Rewriter, Step
from passlens.engine.fix import limited_to
from passlens.engine.pass_roles import has_role, passes_with_role
from passlens.engine.pass_specs import build_pass, pass_names
from passlens.engine.passes import registered_passes
from passlens.engine.roles import Role
from passlens.engine.run import Run
from passlens.engine.settings import Settings
from passlens.engine.what_if import last_graph
from passlens.errors import UsageError
from passlens.ir import Graph
from passlens.targets import load_target
from passlens.transforms.pass_lists import without_role

_INFERENCE = "infer-shapes"

BeforePass = Callable[[int], Graph | None]
"""Gives the graph that the pass at a position of the run began with, if it is at hand."""


def what_if_runner(
    first: Graph, settings: Settings, before_pass: BeforePass | None, *, is_replan: bool
) -> WhatIfRunner:
    runs = _Runs(first, replace(settings, verify_each=False, numerics=None), before_pass)
    return WhatIfRunner(runs.run, settings, len(first), is_replan, runs.fix_sites, runs.with_fix)


class _Runs:
    def __init__(self, first: Graph, settings: Settings, before_pass: BeforePass | None) -> None:
        self._first = first
        self._settings = settings
        self._before_pass = before_pass

    def run(self, options: Trial) -> Graph | None:
        given = msgspec.to_builtins(replace(options, check_numerics=None))
        try:
            settings = apply_what_if(self._first, self._settings, **given)
        except UsageError:
            return None
        graph, done = self._latest_start(options)
        passes = without_role(settings.passes[done:], Role.ONLY_ANNOTATES)
        return last_graph(start(graph, replace(settings, passes=tuple(passes))))

    def fix_sites(self) -> list[FixSite] | None:
        """Find where each fix applies, on the model's own shapes as `passlens fix` does."""
        is_model = self._first.dialect == "onnx"
        if not is_model or has_role(self._settings.passes, Role.RESETS_KERNELS):
            return None
        fixes = passes_with_role(registered_passes(), Role.SAVES_CONVERSIONS)
        graph = self._inferred
        return None if graph is None else [s for fix in fixes for s in self._sites(graph, fix)]

    def with_fix(self, fix: str, roots: Sequence[str]) -> Trial:
        first_pass = pass_names(self._settings.passes)[0]
        return Trial(before={first_pass: f"{_INFERENCE},{limited_to(fix, roots)}"})

    def _sites(self, graph: Graph, fix: str) -> list[FixSite]:
        sites = []

        def note(step: Step, rewriter: Rewriter) -> None:
            # A site goes by its match's root, which need not be the step's node.
            if root := rewriter.visiting:
                sites.append(FixSite(fix, root.name, frozenset((*step.removed, *step.changed))))

        target = load_target(self._settings.target)
        Run(graph, [build_pass(fix)], target, Settings(target=target.name), [note]).finish()
        return sites

    def _latest_start(self, options: Trial) -> tuple[Graph, int]:
        """The graph to start from, and how many of the what-if's passes it has behind it."""
        if options.before:
            inferred = None if self._settings.shapes else self._inferred
            return (self._first, 0) if inferred is None else (inferred, 1)
        return self._before_kernel_choice

    @cached_property
    def _inferred(self) -> Graph | None:
        settings = Settings(passes=(_INFERENCE,), target=self._settings.target)
        return last_graph(start(self._first, settings))

    @cached_property
    def _before_kernel_choice(self) -> tuple[Graph, int]:
        """No remedy's flag or pin reaches a pass before those that set the boundary's types."""
        passes = self._settings.passes
        at = next(at for at, spec in enumerate(passes) if has_role([spec], Role.SELECTS_KERNELS))
        while at and has_role([passes[at - 1]], Role.SETS_BOUNDARY):
            at -= 1
        # A reset leaves a note for kernel choice, which no graph holds.
        if not self._before_pass or has_role(passes, Role.RESETS_KERNELS):
            return self._first, 0
        if (graph := self._before_pass(at)) is None:
            return self._first, 0
        graph.weights = self._first.weights
        return graph, at
