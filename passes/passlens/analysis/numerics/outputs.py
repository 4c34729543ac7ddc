"""Comparing what two graphs return, such as a model and its plan, with no check of each step."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import zip_longest
from typing import NamedTuple

import numpy as np

from passlens.analysis.numerics.differences import differences
from passlens.analysis.numerics.evaluator import Output, StreamingEvaluator
from passlens.analysis.numerics.sources import Sources
from passlens.analysis.numerics.tensors import Gap, Tensor, Value
from passlens.engine.numeric_options import NumericOptions
from passlens.engine.settings import Settings
from passlens.ir import Graph


class OutputError(NamedTuple):
    """How far one output of a graph is from the baseline's."""

    name: str
    error: float | None
    """A share of the baseline's largest magnitude. None if not measured, or not finite."""
    unmeasured: str = ""
    """Why it was not measured, as a clause."""
    elements: int = 0
    nan: int = 0
    inf: int = 0
    not_finite_before: int = 0
    """Elements that are NaN or infinite in the baseline."""
    overflow: bool = False
    """An element is finite in the baseline, and not here."""

    def is_within(self, bound: float) -> bool:
        return self.error is not None and self.error <= bound


class Baseline:
    """A graph's outputs, computed once, to compare other forms of that graph with.

    `settings` gives the input shapes and, in `numerics`, the seed and the given inputs.
    Inputs are matched by name, and outputs by position.
    """

    def __init__(self, graph: Graph, settings: Settings | None = None) -> None:
        settings = settings or Settings()
        self.sources = Sources(graph, settings, settings.numerics or NumericOptions())
        self.outputs = StreamingEvaluator(graph, self.sources).returned()

    def outputs_of(self, other: Graph) -> list[Output]:
        return StreamingEvaluator(other, self.sources.for_graph(other)).returned()

    def compare(self, other: Graph) -> list[OutputError]:
        return output_errors(self.outputs, self.outputs_of(other))


def compare_outputs(
    first: Graph, second: Graph, settings: Settings | None = None
) -> list[OutputError]:
    """Run both graphs on the same inputs, and return the error of each output of `second`."""
    return Baseline(first, settings).compare(second)


def worst_error(errors: Iterable[OutputError]) -> float | None:
    """The largest error; None if there is no output, or one is not finite or was not measured."""
    values = [each.error for each in errors]
    return None if None in values else max((each or 0.0 for each in values), default=None)


def output_errors(before: Sequence[Output], after: Sequence[Output]) -> list[OutputError]:
    missing = Gap("the two graphs have different numbers of outputs")
    with np.errstate(all="ignore"):
        return [
            _error((old or new).name, old.value if old else missing, new.value if new else missing)
            for old, new in zip_longest(before, after)
        ]


def _error(name: str, old: Value, new: Value) -> OutputError:
    found = differences(old, new)
    if gap := next((each for each in _leaves([old, new]) if isinstance(each, Gap)), None):
        return OutputError(name, None, gap.reason)
    if misfit := next((each.misfit for each in found if each.misfit), ""):
        return OutputError(name, None, misfit)
    elements, nan, inf = _census(new)
    not_finite_before = sum(_census(old)[1:])
    is_finite = not (nan or inf or not_finite_before)
    return OutputError(
        name,
        max((each.error for each in found), default=0.0) if is_finite else None,
        elements=elements,
        nan=nan,
        inf=inf,
        not_finite_before=not_finite_before,
        overflow=any(each.overflows for each in found),
    )


def _census(value: Value) -> tuple[int, int, int]:
    """Count its elements: all of them, those that are NaN, and the infinite ones."""
    elements = nan = inf = 0
    for tensor in _leaves(value):
        if isinstance(tensor, Tensor):
            elements += (array := tensor.logical()).size
            if not tensor.is_finite:
                nan += int(np.isnan(array).sum())
                inf += int(np.isinf(array).sum())
    return elements, nan, inf


def _leaves(value: Value) -> Iterator[Value]:
    pending = [value]
    for each in pending:
        if isinstance(each, list):
            pending += each
        else:
            yield each
