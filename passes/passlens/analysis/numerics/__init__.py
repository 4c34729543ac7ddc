"""The numeric check: evaluate a graph as the device would, and compare it across each step."""

from passlens.analysis.numerics.check import NumericCheck
from passlens.analysis.numerics.report import report_lines
from passlens.analysis.numerics.sources import check_inputs

__all__ = ["NumericCheck", "check_inputs", "report_lines"]
