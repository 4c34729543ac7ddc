"""What the built-in passes put into a run's `results`, for the OpenAPI file."""

from typing import TypedDict

from passlens.analysis.explain.report import Optimum
from passlens.analysis.numerics.report_fields import NumericReport
from passlens.fp32 import Fp32Search
from passlens.io.ge.fusion_result import FusionCount


class FirstDynamic(TypedDict):
    """Where inference first saw a static shape turn dynamic."""

    step: int
    node: str


class FixCount(TypedDict):
    """Marks the run of a fix. `GET /runs/{id}/fix` has the rest."""

    kept: int


class Results(TypedDict, total=False):
    """What the passes of a run found. A plug-in may add keys of its own."""

    numerics: NumericReport
    optimum: Optimum
    first_dynamic: FirstDynamic
    fusions: list[FusionCount]
    fix: FixCount
    fp32: Fp32Search
