"""Why each conversion is there, what it costs, and how to lose it."""

from passlens.analysis.conversions.comparison import Comparison, compare
from passlens.analysis.conversions.csv_export import to_csv
from passlens.analysis.conversions.explaining import explain_graph
from passlens.analysis.conversions.profile import Profile, read_profile
from passlens.analysis.conversions.rehearsals import Reruns
from passlens.analysis.conversions.report import Conversion, Explanation, Trial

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
