"""The numeric checks of a search: against the original, in its own dtypes and on the device."""

import math
from collections.abc import Sequence
from functools import cached_property

from msgspec.structs import replace

from passlens.analysis.numerics import Baseline, NumericCheck
from passlens.analysis.numerics.sources import Sources, with_distinct_weights
from passlens.engine import Rewriter, Step
from passlens.engine.atc_options import AtcOptions
from passlens.engine.numeric_options import NumericOptions
from passlens.engine.pass_specs import build_pass
from passlens.engine.run import Run
from passlens.engine.settings import Settings
from passlens.fp32.samples import Sample, baselines_of
from passlens.ir import Graph
from passlens.targets import load_target
from passlens.wording import counted


class Checks:
    def __init__(
        self, graph: Graph, settings: Settings, options: NumericOptions, samples: Sequence[Sample]
    ) -> None:
        self.model, self.options, self.samples = with_distinct_weights(graph), options, samples
        self._device = replace(settings, numerics=options)
        self._settings = replace(settings, numerics=options, atc=AtcOptions())
        self.absent = Sources(self.model, settings, options).stand_in_weights
        self._gaps: dict[str, None] = {}

    @property
    def unchecked(self) -> list[str]:
        """Say what the checks so far could not show."""
        found = [f"An output could not be compared: {gap}." for gap in self._gaps]
        if self.absent:
            found.append(
                f"The values of {counted(self.absent, 'weight')} are absent. Rewrites were "
                "checked on random stand-ins only, and the simulated error is unchecked."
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
        error, bound = (
            max(self._errors(self._whole, run.graph)[0], default=0),
            self.options.fp32_bound,
        )
        if error > bound:
            return f"It changes an output by {error:.2g}, which is above {bound:g}."
        return ""

    def device_error(self, plan: Graph) -> float | None:
        """The largest error of an output; inf if one overflows, and None if it is not known."""
        if self.absent:
            return None
        found = [self._errors(baseline, plan) for baseline in self._returned]
        errors = [error for each, _ in found for error in each]
        is_complete = all(is_complete for _, is_complete in found)
        return max(errors) if errors and (is_complete or math.inf in errors) else None

    @cached_property
    def _whole(self) -> Baseline:
        return Baseline(self.model, self._settings)

    @cached_property
    def _returned(self) -> list[Baseline]:
        """For each sample the outputs of the compiled model, which `--out_nodes` may choose."""
        if not self.samples and not self._device.atc.out_nodes:
            return [self._whole]
        return baselines_of(self.model, self._device, self.samples)

    def _errors(self, baseline: Baseline, graph: Graph) -> tuple[list[float], bool]:
        """The errors of the outputs that can be measured, and whether that is all of them."""
        outputs, errors = baseline.compare(graph), []
        for output in outputs:
            if output.error is not None or output.overflow:
                errors.append(math.inf if output.error is None else output.error)
            else:
                self._gaps[output.unmeasured or "the model itself gives inf or NaN"] = None
        return errors, len(errors) == len(outputs)
