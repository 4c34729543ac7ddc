"""Why each conversion is there, what it costs, and how to lose it."""

from passlens.analysis.explain.comparison import Comparison, compare
from passlens.analysis.explain.csv_export import to_csv
from passlens.analysis.explain.explanation import build_explanation
from passlens.analysis.explain.profile_alone import explain_profile
from passlens.analysis.explain.report import Conversion, Explanation, Trial
from passlens.analysis.explain.what_if_runs import FixSite, WhatIfRunner
from passlens.analysis.profiles import Profile, read_profile

__all__ = [
    "Comparison",
    "Conversion",
    "Explanation",
    "FixSite",
    "Profile",
    "Trial",
    "WhatIfRunner",
    "build_explanation",
    "compare",
    "explain_profile",
    "read_profile",
    "to_csv",
]
