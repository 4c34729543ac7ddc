"""The input and the output of the rules that find causes."""

from functools import cache
from typing import NamedTuple

from passlens.analysis.explain.culprits import Search
from passlens.analysis.explain.demands import Demand, Kernels
from passlens.analysis.explain.flow import Flow
from passlens.analysis.explain.kernel_changes import KernelChanges
from passlens.analysis.explain.proposals import Lever, Proposal
from passlens.analysis.explain.wording.registry import Wording
from passlens.engine.atc_options import selectors_of
from passlens.engine.pass_roles import has_role
from passlens.engine.roles import Role
from passlens.ir import Node


class Diagnosis(NamedTuple):
    """What was found about one conversion."""

    culprit: Node
    wording: Wording
    proposals: tuple[Proposal, ...] = ()


class AnalysisContext:
    """One graph that is being explained, with the tables that its conversions share."""

    def __init__(self, flow: Flow, kernels: Kernels, changes: KernelChanges) -> None:
        self.flow = flow
        self.graph = flow.graph
        self.kernels = kernels
        self.changes = changes
        self.search = cache(self._new_search)
        passes = kernels.settings.passes
        self.is_own_run = has_role(passes, Role.SELECTS_KERNELS)
        """A pass of the run chose the kernels, so that its settings say why."""
        self.is_replan = has_role(passes, Role.RESETS_KERNELS)

    def listing(self, node: Node) -> tuple[str, tuple[str, ...]] | None:
        """The flag of atc whose file decides the node's dtypes, and its selectors for the node."""
        atc = self.kernels.settings.atc
        selectors = selectors_of(node, self.kernels.request(node).compiler_op)
        files = {"customize_dtypes": atc.customize_dtypes, "keep_dtype": atc.keep_dtype}
        for flag, listed in files.items():
            if named := tuple([each for each in selectors if each in listed]):
                return flag, named
        return None

    def narrowing(self, node: Node) -> tuple[Proposal, ...]:
        """Propose the flag by which a node in float32 would run in float16."""
        if listing := self.listing(node):
            return (Proposal(Lever.UNLIST, *listing),)
        is_forced = self.is_own_run and self.kernels.settings.precision == "force-fp16"
        return () if is_forced else (Proposal(Lever.FORCE_FP16),)

    def _new_search(self, demand: Demand) -> Search:
        return Search(self.flow, demand)
