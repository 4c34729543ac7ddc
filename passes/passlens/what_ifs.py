"""Running the what-ifs by which `explain` measures its remedies, each from as late as it can."""

from collections.abc import Callable, Iterator, Sequence
from functools import cached_property

import msgspec
from msgspec.structs import replace

from passlens.analysis.explain import FixSite, Trial, WhatIfRunner
from passlens.api import apply_what_if, open_to_new_weights, start
from passlens.conversions.agreement import mismatch
from passlens.conversions.strategy import Strategy
from passlens.engine import Pass, Rewriter, Step
from passlens.engine.fix import limited_to
from passlens.engine.pass_roles import has_role, passes_with_role, strategy_of
from passlens.engine.pass_specs import build_pass, pass_names
from passlens.engine.passes import registered_passes
from passlens.engine.reasons import reason
from passlens.engine.roles import Role
from passlens.engine.run import Run
from passlens.engine.settings import Settings
from passlens.engine.what_if import last_graph
from passlens.errors import UsageError
from passlens.ir import Graph, Node
from passlens.ops import definition_of
from passlens.targets import load_target
from passlens.transforms.pass_lists import without_role
from passlens.wording import counted

_INFERENCE = "infer-shapes"

BeforePass = Callable[[int], Graph | None]
"""Gives the graph that the pass at a position of the run began with, if it is at hand."""


def what_if_runner(
    first: Graph,
    last: Graph,
    settings: Settings,
    before_pass: BeforePass | None,
    *,
    is_replan: bool,
) -> WhatIfRunner:
    runs = _Runs(first, last, replace(settings, verify_each=False, numerics=None), before_pass)
    return WhatIfRunner(runs.run, settings, len(first), is_replan, runs.fix_sites, runs.with_fix)


class _Runs:
    def __init__(
        self, first: Graph, last: Graph, settings: Settings, before_pass: BeforePass | None
    ) -> None:
        self._first, self._last = open_to_new_weights(first), last
        self._settings = settings
        self._before_pass = before_pass

    def run(self, options: Trial) -> Graph | None:
        given = msgspec.to_builtins(replace(options, check_numerics=None))
        try:
            settings = apply_what_if(self._first, self._settings, **given)
        except UsageError:
            return None
        graph, done = self._latest_start(options)
        specs = without_role(settings.passes[done:], Role.ONLY_ANNOTATES)
        passes = [build_pass(spec) for spec in specs]
        if strategy_of(specs) == Strategy.ON_MISMATCH:
            passes.insert(_first_with(Role.INSERTS_CONVERSIONS, specs), _ReuseWeights(self._last))
        settings = replace(settings, passes=tuple(specs))
        return last_graph(Run(graph, passes, load_target(settings.target), settings))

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
        last_graph(Run(graph, [build_pass(fix)], target, Settings(target=target.name), [note]))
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
        at = _first_with(Role.SELECTS_KERNELS, passes)
        while at and has_role([passes[at - 1]], Role.SETS_BOUNDARY):
            at -= 1
        # A reset leaves a note for kernel choice, which no graph holds.
        if not self._before_pass or has_role(passes, Role.RESETS_KERNELS):
            return self._first, 0
        if (graph := self._before_pass(at)) is None:
            return self._first, 0
        graph.weights = self._first.weights
        return graph, at


def _first_with(role: Role, specs: Sequence[str]) -> int:
    return next(at for at, spec in enumerate(specs) if has_role([spec], role))


class _ReuseWeights(Pass):
    """Store each weight as an earlier run folded it, if its readers still want it that way.

    A what-if would otherwise convert and fold them all again, which changes no price.
    """

    name = "reuse-weights"
    earlier: Graph

    def run(self, rewriter: Rewriter) -> Iterator[Step]:
        count = 0
        for node in rewriter.nodes(lambda op: op.family == "constant"):
            if folded := self._folded(rewriter, node):
                rewriter.update(node, outputs=folded.outputs, constant=folded.constant)
                count += 1
        if count:
            yield rewriter.commit(None, weights_reused(count=count))

    def _folded(self, rewriter: Rewriter, weight: Node) -> Node | None:
        graph, name = rewriter.graph, weight.name
        if not weight.is_fixed or name not in self.earlier or name in rewriter.settings.pins:
            return None
        folded = self.earlier[name]
        if not (content := folded.constant) or folded.outputs[0].device == weight.outputs[0].device:
            return None
        is_reshaped = content.derive == "reshape" and content.operands == (weight.operand,)
        is_wanted = all(
            definition_of(reader := graph[use.node]).family != "plumbing"
            and not mismatch(folded.outputs[0], reader.inputs[use.index].port)
            for use in graph.uses(weight.out())
        )
        return folded if is_wanted and (is_reshaped or content == weight.constant) else None


@reason("weights-reused")
def weights_reused(*, count: int) -> str:
    return f"The earlier run has converted {counted(count, 'weight')} already."
