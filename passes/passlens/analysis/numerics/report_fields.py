"""The fields of `results["numerics"]`. docs/numerics.md says what they mean."""

from typing import Literal, NotRequired, TypedDict

Outcome = Literal["identical", "within_bound", "precision_changing", "unchecked", "failed"]
OUTCOMES: dict[Outcome, str] = {
    "identical": "bit-exact",
    "within_bound": "within bound",
    "precision_changing": "precision-changing",
    "unchecked": "unchecked",
    "failed": "failed",
}


class NumericMeasure(TypedDict):
    step: int
    outcome: Outcome
    error: float
    overflow: bool


# `pass` is a keyword, so it cannot be a field in a class statement.
_InPass = TypedDict("_InPass", {"pass": str})


class NumericPoint(NumericMeasure, _InPass):
    node: str


class NumericBounds(TypedDict):
    fp32: float
    fp16: float
    warn_above: float


class NumericInput(TypedDict):
    name: str
    source: Literal["given", "random"]
    dtype: str | None
    shape: list[int] | None


class NumericWeights(TypedDict):
    model: int
    stand_ins: int


class UncheckedSteps(TypedDict):
    reason: str
    node: str | None
    step: int | None
    steps: int


class NotFinite(TypedDict):
    """Counts of an output's elements. `first` are NaN or infinite in the first graph."""

    elements: int
    nan: int
    inf: int
    first: int


class MaxError(TypedDict):
    bound: float
    is_met: bool


class NumericOutput(TypedDict):
    name: str
    error: float | None
    overflow: bool
    not_finite: NotRequired[NotFinite]


class NumericReport(TypedDict):
    steps: dict[Outcome, int]
    seed: int
    bounds: NumericBounds
    inputs: list[NumericInput]
    weights: NumericWeights
    unchecked: list[UncheckedSteps]
    stride: int
    errors: list[NumericPoint]
    nodes: dict[str, NumericMeasure]
    outputs: list[NumericOutput]
    max_error: NotRequired[MaxError]
