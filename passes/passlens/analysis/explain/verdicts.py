"""What the rules for layouts and for dtypes share: their input, their output and some wording."""

from functools import cache
from typing import NamedTuple

from passlens.analysis.explain.culprits import Search
from passlens.analysis.explain.demands import Demand, Kernels
from passlens.analysis.explain.flow import Flow
from passlens.analysis.explain.trials import Offer, Trials
from passlens.ir import Node
from passlens.ops import definition_of


class Verdict(NamedTuple):
    culprit: Node
    code: str
    cause: str
    remedy: str
    needed: bool = False
    offer: Offer | None = None


class Inquiry:
    """One graph under examination."""

    def __init__(self, flow: Flow, kernels: Kernels, trials: Trials) -> None:
        self.flow = flow
        self.graph = flow.graph
        self.kernels = kernels
        self.trials = trials
        self.search = cache(self._new_search)

    @property
    def is_own_run(self) -> bool:
        """Whether our passes chose the kernels, so that the settings say why."""
        return any(spec.startswith("select-kernels") for spec in self.kernels.settings.passes)

    def _new_search(self, demand: Demand) -> Search:
        return Search(self.flow, demand)


def named(node: Node) -> str:
    """With its op, unless the name gives that away."""
    return node.name if node.op.lower() in node.name.lower() else f"{node.name} ({node.op})"


def border_text(node: Node, is_input: bool) -> str:
    graph = "the graph" if node.owner is None else "a subgraph"
    if definition_of(node).family != "io":
        return f"{named(node)}, at the {'start' if is_input else 'end'} of {graph},"
    return f"{graph}'s input '{node.name}'" if is_input else f"{graph}'s output"


def undone(source: Node, reader: Node, state: str) -> Verdict:
    cause = (
        f"{source.name} gives {state} and {reader.name} reads {state}, so the conversions"
        " between them undo each other."
    )
    remedy = "Let the pair cancel: that is the work of the pass eliminate-redundant."
    return Verdict(reader, "cancelling-pair", cause, remedy)
