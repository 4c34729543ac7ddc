"""The numeric checks of a search: a fixed model against the original, in its own dtypes and on
the device."""

import math
from functools import cached_property

import numpy as np
from msgspec.structs import replace

from passlens.analysis.numerics import NumericCheck
from passlens.analysis.numerics.differences import differences
from passlens.analysis.numerics.evaluator import Evaluator
from passlens.analysis.numerics.sources import Sources, with_distinct_weights
from passlens.analysis.numerics.tensors import Value
from passlens.engine import Rewriter, Step
from passlens.engine.atc_options import OutNode
from passlens.engine.numeric_options import NumericOptions
from passlens.engine.pass_specs import build_pass
from passlens.engine.run import Run
from passlens.engine.settings import Settings
from passlens.ir import Graph
from passlens.ir.added_weights import AddedWeights
from passlens.targets import load_target
from passlens.wording import counted


class Checks:
    """Every graph that it is given must descend from `model`, so that inputs keep their values."""

    def __init__(self, graph: Graph, settings: Settings, options: NumericOptions) -> None:
        self.model, self.options = with_distinct_weights(graph), options
        if not isinstance(self.model.weights, AddedWeights):  # so that all copies share one store
            self.model.weights = AddedWeights(self.model.weights)
        self._settings = replace(settings, numerics=options)
        self._sources = Sources(self.model, settings, options)
        self._gaps: dict[str, None] = {}

    @property
    def has_weights(self) -> bool:
        return not self._sources.stand_in_weights

    @property
    def unchecked(self) -> list[str]:
        """Say what the checks so far could not show."""
        found = [f"The outputs could not be compared: {gap}." for gap in self._gaps]
        if absent := self._sources.stand_in_weights:
            found.append(
                f"The values of {counted(absent, 'weight')} are absent. Rewrites were checked on "
                "random stand-ins only, and the error on the device is not known."
            )
        return found

    def why_changed(self, before: Graph, specs: list[str]) -> str:
        """Say how these fixes change the numbers, at a step or at an output. Empty if not."""
        check = NumericCheck(before, self._settings)

        def each_step(step: Step, rewriter: Rewriter) -> None:
            """Leave out the check's `finish`, which would compute the model's outputs again."""
            check(step, rewriter)

        passes, target = map(build_pass, specs), load_target(self._settings.target)
        run = Run(check.first, passes, target, self._settings, [each_step])
        summary = run.finish().summary
        if summary.error:
            return f"It fails the numeric check. {summary.error.message}"
        for gap in summary.results.get("numerics", {}).get("unchecked", ()):
            if gap["steps"]:
                return f"It could not be checked: {gap['reason']}."
        error = self._error(run.graph, self._settings.atc.out_nodes)
        if error is not None and error > self.options.fp32_bound:
            return f"It changes an output by {error:.2g}, and {self.options.fp32_bound:g} may be."
        return ""

    def device_error(self, plan: Graph) -> float | None:
        """The largest error of an output; inf if one overflows, and None if it is not known."""
        return self._error(plan) if self.has_weights else None

    @cached_property
    def _expected(self) -> list[Value] | None:
        return self._outputs(self.model, self._settings.atc.out_nodes)

    def _error(self, graph: Graph, out_nodes: tuple[OutNode, ...] = ()) -> float | None:
        if self._expected is None or (outputs := self._outputs(graph, out_nodes)) is None:
            return None
        with np.errstate(all="ignore"):
            pairs = zip(self._expected, outputs, strict=True)
            found = [each for old, new in pairs for each in differences(old, new)]
        if any(each.overflows or each.misfit for each in found):
            return math.inf
        if any(each.is_blind for each in found):
            self._gaps["the model's own are all inf or NaN on these inputs"] = None
            return None
        return max((each.error for each in found), default=0.0)

    def _outputs(self, graph: Graph, out_nodes: tuple[OutNode, ...]) -> list[Value] | None:
        evaluator = Evaluator(graph, self._sources)
        with np.errstate(all="ignore"):
            values = [evaluator.result(graph[n.name].id).outputs[n.index] for n in out_nodes]
            values = values or [value for _, value in evaluator.outputs()]
        gaps = [result.gap.reason for result in evaluator.results.values() if result.gap]
        self._gaps |= dict.fromkeys(gaps[:1])
        return None if gaps else values
