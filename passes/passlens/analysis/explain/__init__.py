"""Why each conversion is there, what it costs, and how to lose it."""

from passlens.analysis.explain.comparison import Comparison, compare
from passlens.analysis.explain.csv_export import to_csv
from passlens.analysis.explain.explaining import explain_graph
from passlens.analysis.explain.profile import Profile, read_profile
from passlens.analysis.explain.rehearsals import Reruns
from passlens.analysis.explain.report import Conversion, Explanation, Trial

__all__ = [
    "Comparison",
    "Conversion",
    "Explanation",
    "Profile",
    "Reruns",
    "Trial",
    "compare",
    "explain_graph",
    "read_profile",
    "to_csv",
]
