"""optimize-formats: the choice of formats that no greedy rule is sure to find."""

from collections.abc import Iterator
from itertools import dropwhile, takewhile
from typing import Any, Literal, NamedTuple

from passlens.conversions.cost import run_time_bytes
from passlens.conversions.strategy import Strategy
from passlens.engine import Pass, Rewriter, Role, Step, option, register
from passlens.engine.pass_roles import has_role, strategy_of
from passlens.engine.pass_specs import build_pass, pass_names
from passlens.engine.run import Run
from passlens.engine.what_if import last_graph
from passlens.ir import Node
from passlens.ops.plumbing import data_inputs, real_source
from passlens.transforms.selection import reasons
from passlens.transforms.selection.optimum.search_space import Ports, SearchSpace
from passlens.transforms.selection.optimum.solver import savings, solve
from passlens.transforms.selection.select_kernels import lay_out_weight, set_kernel

_STRATEGIES = {"ge": Strategy.ON_MISMATCH, "mindspore": Strategy.WRAP_AND_CANCEL}


class Switch(NamedTuple):
    """A node's new kernel. It and its `companions` save `saving` bytes, but only together."""

    node: Node
    ports: Ports
    companions: int
    saving: int

    @property
    def formats(self) -> dict[str, Any]:
        """Of the last port that differs, which is an output wherever one does."""
        pairs = zip(self.node.ports, self.ports, strict=True)
        old, new = [(old, new) for old, new in pairs if old != new][-1]
        return {"greedy": old.physical.format, "optimal": new.physical.format}


@register
class OptimizeFormats(Pass):
    """Choose among the legal kernels of all free ops at once, so that the conversions at run time
    move the fewest bytes. Heavy and pinned ops keep their kernels, and every op its dtypes.
    """

    name = "optimize-formats"
    roles = (Role.REFINES_KERNELS, Role.OPTIMIZES_FORMATS)
    rules: Literal["auto", "ge", "mindspore"] = option(
        "auto",
        "The pipeline whose way of inserting conversions is priced."
        " With auto it is the strategy that the run's own passes declare.",
    )
    work_limit: int = option(1000, "Branch-and-bound nodes for each connected part of the graph.")
    rehearse_up_to: int = option(
        2500, "With at most this many nodes, check both choices by running the later passes."
    )

    def __post_init__(self) -> None:
        if not 0 <= self.work_limit < 2**31:
            raise ValueError("work-limit must be 0 or more, and below 2^31")

    def run(self, rewriter: Rewriter) -> Iterator[Step]:
        space = SearchSpace(rewriter, self.priced_strategy(rewriter))
        problem = space.problem()
        chosen, is_proven = solve(problem, self.work_limit)
        switches = [
            Switch(space.free[at], space.kernels[at][chosen[at]], len(group) - 1, saving)
            for group, saving in savings(problem, chosen)
            for at in group
        ]
        is_small = rewriter.graph.node_count <= self.rehearse_up_to
        measured = self.measure(rewriter, switches) if is_small and not space.is_dynamic else None
        greedy, least = measured or (problem.cost(problem.greedy), problem.cost(chosen))
        if least >= greedy:
            decline_all(rewriter, switches)
            least, switches = greedy, []
        rewriter.results["optimum"] = {
            "greedy_bytes": greedy,
            "least_bytes": least,
            "proven": is_proven,
            "rehearsed": measured is not None,
            "dynamic": space.is_dynamic,
            "choices": [{"node": each.node.name, **each.formats} for each in switches],
        }
        if not is_proven:
            message = "The work limit was reached: a choice that moves fewer bytes may exist."
            rewriter.warn(None, "not-proven", message)
        for switch in switches:
            yield self.take_kernel(rewriter, switch)

    def priced_strategy(self, rewriter: Rewriter) -> Strategy:
        declared = strategy_of(rewriter.settings.passes)
        return _STRATEGIES.get(self.rules) or declared or Strategy.ON_MISMATCH

    def measure(self, rewriter: Rewriter, switches: list[Switch]) -> tuple[int, int] | None:
        """Run the later passes on copies, for the bytes left without and with the switches.

        A price counts conversions as they are inserted. Clean-up may then cancel some against the
        model's own Casts, or merge them into a kernel, and only a run shows that.
        """
        if (greedy := self.final_bytes(rewriter)) is None:
            return None
        if not switches:
            return greedy, greedy
        what_if = Rewriter(rewriter.graph.copy(), rewriter.target, rewriter.settings)
        for switch in switches:
            self.take_kernel(what_if, switch)
        switched = self.final_bytes(what_if)
        return greedy, greedy if switched is None else switched

    def final_bytes(self, rewriter: Rewriter) -> int | None:
        """The bytes after the later passes; None if they insert no conversions, or fail."""
        settings = rewriter.settings
        later = list(dropwhile(lambda spec: self.name not in pass_names([spec]), settings.passes))
        later = list(
            takewhile(lambda spec: not has_role([spec], Role.OPTIMIZES_FORMATS), later[1:])
        )
        if not has_role(later, Role.INSERTS_CONVERSIONS):
            return None
        graph = last_graph(Run(rewriter.graph, map(build_pass, later), rewriter.target, settings))
        return None if graph is None else run_time_bytes(graph)

    def take_kernel(self, rewriter: Rewriter, switch: Switch) -> Step:
        graph, (node, ports, companions, saving), formats = rewriter.graph, switch, switch.formats
        rewriter.visiting = node = set_kernel(rewriter, node, ports)
        if self.priced_strategy(rewriter) == Strategy.WRAP_AND_CANCEL:
            for index, source in data_inputs(node):
                if graph.use_count(origin := real_source(graph, source)) == 1:
                    lay_out_weight(rewriter, origin, node, index, anew=True)
        why = reasons.fewer_bytes(node=node.name, companions=companions, saving=saving, **formats)
        return rewriter.commit(node, why)


def decline_all(rewriter: Rewriter, switches: list[Switch]) -> None:
    for switch in switches:
        rewriter.decline(switch.node, reasons.no_saving(node=switch.node.name, **switch.formats))
