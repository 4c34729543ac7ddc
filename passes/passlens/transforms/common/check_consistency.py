"""check-consistency, after MindSpore's CheckConsistency."""

from collections.abc import Iterator

from passlens.conversions.agreement import Mode, mismatch
from passlens.engine import Pass, PassError, Rewriter, Step, register
from passlens.ops.plumbing import data_inputs, real_source


@register
class CheckConsistency(Pass):
    """Fail on the first edge whose two ends disagree in dtype, format, groups or C0."""

    name = "check-consistency"

    def run(self, rewriter: Rewriter) -> Iterator[Step]:
        graph = rewriter.graph
        for node in rewriter.nodes():
            for index, source in data_inputs(node):
                origin = real_source(graph, source)
                given, wanted = graph.port(origin), node.inputs[index].port
                if what := mismatch(given, wanted, Mode.MINDSPORE_CHECK):
                    text = (
                        f"{node.name} reads {wanted} on input {index}, but"
                        f" {graph[origin.node].name} gives {given}: the {what} differs."
                    )
                    raise PassError(node, "ends-disagree", text, input=index, differs=what.value)
        yield from ()
