"""optimize-formats: the choice of formats that no greedy rule is sure to find."""

from collections.abc import Iterator
from typing import Any, NamedTuple

from passlens.engine import Pass, Rewriter, Role, Step, option, register
from passlens.ir import Node
from passlens.ops.plumbing import data_inputs, real_source
from passlens.transforms.selection.choice import Rules
from passlens.transforms.selection.optimum.pricing import Ports, Pricing
from passlens.transforms.selection.optimum.rehearsal import bytes_at_the_end
from passlens.transforms.selection.optimum.solver import savings, solve
from passlens.transforms.selection.select_kernels import lay_out_weight, set_kernel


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
    rules: Rules = option("ge", "The pipeline whose way of inserting conversions is priced.")
    work_limit: int = option(1000, "Branch-and-bound nodes for each connected part of the graph.")
    rehearse_up_to: int = option(
        2500, "With at most this many nodes, check both choices by running the later passes."
    )

    def __post_init__(self) -> None:
        if not 0 <= self.work_limit < 2**31:
            raise ValueError("work-limit must be 0 or more, and below 2^31")

    def run(self, rewriter: Rewriter) -> Iterator[Step]:
        pricing = Pricing(rewriter, self.rules)
        problem = pricing.problem()
        chosen, is_proven = solve(problem, self.work_limit)
        switches = [
            Switch(pricing.free[at], pricing.kernels[at][chosen[at]], len(group) - 1, saving)
            for group, saving in savings(problem, chosen)
            for at in group
        ]
        is_small = rewriter.graph.node_count <= self.rehearse_up_to
        rehearsed = (
            self.rehearse(rewriter, switches) if is_small and not pricing.is_dynamic else None
        )
        greedy, least = rehearsed or (problem.cost(problem.greedy), problem.cost(chosen))
        if least >= greedy:
            decline_all(rewriter, switches)
            least, switches = greedy, []
        rewriter.results["optimum"] = {
            "greedy_bytes": greedy,
            "least_bytes": least,
            "proven": is_proven,
            "rehearsed": rehearsed is not None,
            "dynamic": pricing.is_dynamic,
            "choices": [{"node": each.node.name, **each.formats} for each in switches],
        }
        if not is_proven:
            message = "The work limit was reached: a choice that moves fewer bytes may exist."
            rewriter.warn(None, "not-proven", message)
        for switch in switches:
            yield self.take_kernel(rewriter, switch)

    def rehearse(self, rewriter: Rewriter, switches: list[Switch]) -> tuple[int, int] | None:
        """The bytes that stay at the end with the greedy choice, and with the switches."""
        if (greedy := bytes_at_the_end(rewriter, self.name)) is None:
            return None
        if not switches:
            return greedy, greedy
        trial = Rewriter(rewriter.graph.copy(), rewriter.target, rewriter.settings)
        for switch in switches:
            self.take_kernel(trial, switch)
        switched = bytes_at_the_end(trial, self.name)
        return greedy, greedy if switched is None else switched

    def take_kernel(self, rewriter: Rewriter, switch: Switch) -> Step:
        graph, (node, ports, companions, saving), formats = rewriter.graph, switch, switch.formats
        rewriter.visiting = node = set_kernel(rewriter, node, ports)
        if self.rules == "mindspore":
            for index, source in data_inputs(node):
                if graph.use_count(origin := real_source(graph, source)) == 1:
                    lay_out_weight(rewriter, origin, node, index, anew=True)
        text = f"{node.name} works in {formats['optimal']} instead of {formats['greedy']}"
        if companions:
            text += f", with {companions} more op{'s' * (companions > 1)} near it"
        text += f", which saves {saving:,} bytes of conversions per inference."
        return rewriter.commit(node, "fewer-bytes", text, saving=saving, **formats)


def decline_all(rewriter: Rewriter, switches: list[Switch]) -> None:
    for switch in switches:
        text = (
            f"{switch.node.name} keeps {switch.formats['greedy']}: {switch.formats['optimal']}"
            " needs fewer conversions at first, but no fewer once they are cleaned up."
        )
        rewriter.decline(switch.node, "no-saving", text)
