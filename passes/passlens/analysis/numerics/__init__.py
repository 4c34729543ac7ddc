"""The numeric check: evaluate a graph as the device would, and compare it across each step."""

from passlens.analysis.numerics.check import NumericCheck
from passlens.analysis.numerics.outputs import Baseline, OutputError, compare_outputs, worst_error
from passlens.analysis.numerics.report_text import report_lines, unmet_max_error
from passlens.analysis.numerics.sources import check_inputs

__all__ = [
    "Baseline",
    "NumericCheck",
    "OutputError",
    "check_inputs",
    "compare_outputs",
    "report_lines",
    "unmet_max_error",
    "worst_error",
]
