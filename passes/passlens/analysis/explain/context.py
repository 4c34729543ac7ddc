"""The input and the output of the rules that find causes."""

from functools import cache
from typing import NamedTuple

from passlens.analysis.explain.culprits import Search
from passlens.analysis.explain.demands import Demand, Kernels
from passlens.analysis.explain.flow import Flow
from passlens.analysis.explain.what_ifs import Suggestion, WhatIfs
from passlens.analysis.explain.wording.registry import Wording
from passlens.engine.pass_roles import has_role
from passlens.engine.roles import Role
from passlens.ir import Node


class Diagnosis(NamedTuple):
    """What was found about one conversion."""

    culprit: Node
    wording: Wording
    what_if: Suggestion | None = None


class AnalysisContext:
    """One graph that is being explained, with the tables that its conversions share."""

    def __init__(self, flow: Flow, kernels: Kernels, what_ifs: WhatIfs) -> None:
        self.flow = flow
        self.graph = flow.graph
        self.kernels = kernels
        self.what_ifs = what_ifs
        self.search = cache(self._new_search)
        passes = kernels.settings.passes
        self.is_own_run = has_role(passes, Role.SELECTS_KERNELS)
        """A pass of the run chose the kernels, so that its settings say why."""
        self.is_replan = has_role(passes, Role.RESETS_KERNELS)

    def _new_search(self, demand: Demand) -> Search:
        return Search(self.flow, demand)
