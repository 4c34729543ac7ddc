"""optimize-formats: the choice of formats that no greedy rule is sure to find."""

from collections.abc import Iterator

from passlens.engine import Pass, Rewriter, Step, option, register
from passlens.ir import Node
from passlens.ops.plumbing import data_inputs, real_source
from passlens.transforms.conversion_plans import plan, wrapped_plan
from passlens.transforms.optimum.pricing import Ports, Pricing
from passlens.transforms.optimum.solver import savings, solve
from passlens.transforms.select_kernels import lay_out_weight, set_kernel
from passlens.transforms.selection.choice import Rules


@register
class OptimizeFormats(Pass):
    """Choose among the legal kernels of all free ops at once, so that the conversions at run time
    move the fewest bytes. Heavy and pinned ops keep their kernels, and every op its dtypes.
    """

    name = "optimize-formats"
    rules: Rules = option("ge", "The pipeline whose way of inserting conversions is priced.")
    work_limit: int = option(1000, "Branch-and-bound nodes for each connected part of the graph.")

    def __post_init__(self) -> None:
        if not 0 <= self.work_limit < 2**31:
            raise ValueError("work-limit must be 0 or more, and below 2^31")

    def run(self, rewriter: Rewriter) -> Iterator[Step]:
        pricing = Pricing(rewriter, plan if self.rules == "ge" else wrapped_plan)
        problem = pricing.problem()
        chosen, is_proven = solve(problem, self.work_limit)
        choices: list[dict[str, str]] = []
        rewriter.results["optimum"] = {
            "greedy_bytes": problem.cost(problem.greedy),
            "least_bytes": problem.cost(chosen),
            "proven": is_proven,
            "dynamic": pricing.is_dynamic,
            "free": len(pricing.free),
            "choices": choices,
        }
        if not is_proven:
            message = "The work limit was reached: a choice that moves fewer bytes may exist."
            rewriter.warn(None, "not-proven", message)
        for variables, saving in savings(problem, chosen):
            for variable in variables:
                node, ports = pricing.free[variable], pricing.kernels[variable][chosen[variable]]
                step = self.switch(rewriter, node, ports, len(variables) - 1, saving)
                choices.append({"node": node.name, **_formats(node, ports)})
                yield step

    def switch(
        self, rewriter: Rewriter, node: Node, ports: Ports, companions: int, saving: int
    ) -> Step:
        graph, change = rewriter.graph, _formats(node, ports)
        rewriter.visiting = changed = set_kernel(rewriter, node, ports)
        if self.rules == "mindspore":
            for index, source in data_inputs(changed):
                if graph.use_count(origin := real_source(graph, source)) == 1:
                    lay_out_weight(rewriter, origin, changed, index, anew=True)
        together = f", with {companions} more op{'s' * (companions > 1)} near it" * (companions > 0)
        text = (
            f"{node.name} works in {change['optimal']} instead of {change['greedy']}{together},"
            f" which saves {saving:,} bytes of conversions per inference."
        )
        facts = {**change, "saving": saving, "companions": companions}
        return rewriter.commit(node, "fewer-bytes", text, **facts)


def _formats(node: Node, ports: Ports) -> dict[str, str]:
    """Named after the last port that differs, which is an output wherever one does."""
    pairs = [(old, new) for old, new in zip(node.ports, ports, strict=True) if old != new]
    old, new = pairs[-1]
    return {"greedy": old.physical.format, "optimal": new.physical.format}
