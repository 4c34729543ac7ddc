"""Planning a model with a `--keep_dtype` list, and measuring how far the plan is from the model."""

import math
from collections.abc import Callable, Sequence

from msgspec.structs import replace

from passlens.analysis.numerics import Baseline, worst_error
from passlens.analysis.numerics.outputs import output_errors
from passlens.analysis.numerics.sources import with_distinct_weights
from passlens.api import start
from passlens.engine.run import Run
from passlens.engine.settings import Settings
from passlens.errors import UsageError
from passlens.fp32.reuse import ResultCache, ReusingEvaluator
from passlens.fp32.samples import Sample, baselines_of
from passlens.ir import Graph

Progress = Callable[[str], None]


class Plans:
    """Each list gets a whole run of the user's passes, so its error is what the file would give."""

    def __init__(self, model: Graph, settings: Settings, samples: Sequence[Sample]) -> None:
        self.model = with_distinct_weights(model)
        self.settings = replace(settings, numerics=None, verify_each=False, fork=None)
        self.baselines = baselines_of(self.model, settings, samples)
        self.errors: dict[frozenset[str], float] = {}
        """Of each list that was tried; infinite where an output is not finite."""
        self._cache = ResultCache()

    def run(self, kept: Sequence[str], passes: int | None = None) -> Run:
        """Run the passes, or only so many of the first, with these names added to the user's."""
        atc = replace(self.settings.atc, keep_dtype=(*self.settings.atc.keep_dtype, *kept))
        settings = replace(self.settings, atc=atc, passes=self.settings.passes[:passes])
        run = start(self.model, settings)
        if error := run.finish().summary.error:
            raise UsageError(f"the model cannot be planned: {error.message}")
        return run

    def error(self, kept: Sequence[str]) -> float:
        """The worst error of any output on any sample."""
        if (key := frozenset(kept)) not in self.errors:
            plan = self.run(kept).graph
            self.errors[key] = max(self._error(plan, each) for each in self.baselines)
        return self.errors[key]

    def _error(self, plan: Graph, baseline: Baseline) -> float:
        outputs = ReusingEvaluator(plan, baseline.sources, self._cache).returned()
        errors = output_errors(baseline.outputs, outputs)
        for each in errors:
            if each.unmeasured:
                raise UsageError(f"the error of '{each.name}' is unknown, as {each.unmeasured}")
            if each.not_finite_before:
                raise UsageError(
                    f"the model itself gives NaN or inf for '{each.name}', in its own dtypes;"
                    " give samples of real inputs"
                )
        if not errors:
            raise UsageError("the model has no output to measure")
        return math.inf if (worst := worst_error(errors)) is None else worst
