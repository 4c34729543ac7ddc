"""check-consistency, after MindSpore's CheckConsistency."""

from collections.abc import Iterator
from functools import lru_cache

from passlens.conversions.planning import is_layout_free
from passlens.engine import Pass, PassError, Rewriter, Step, register
from passlens.ir import Port, formats
from passlens.ops.plumbing import data_inputs, real_source

_ACCEPTED_BESIDE_DEFAULT = formats.COMMON | {"NHWC", "HWCN"}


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
                if what := disagreement(given, wanted):
                    text = (
                        f"{node.name} reads {wanted} on input {index}, but"
                        f" {graph[origin.node].name} gives {given}: the {what} differs."
                    )
                    raise PassError(node, "ends-disagree", text, input=index, differs=what)
        yield from ()


@lru_cache(maxsize=8192)
def disagreement(given: Port, wanted: Port) -> str | None:
    """What differs between the two ends of an edge, if it matters to the reader."""
    have, want = given.physical, wanted.physical
    if not given.is_tensor or not wanted.is_tensor:
        return None
    if have.dtype and want.dtype and have.dtype != want.dtype:
        return "dtype"
    if have.format != want.format:
        pairs = ((given, want), (wanted, have))
        is_accepted = given.shape == () or any(
            port.is_default and (other.format in _ACCEPTED_BESIDE_DEFAULT or is_layout_free(given))
            for port, other in pairs
        )
        return None if is_accepted or (given.is_default and wanted.is_default) else "format"
    if have.groups != want.groups:
        return "number of groups"
    if have.c0 and want.c0 and have.c0 != want.c0 and not is_layout_free(given):
        return "block size C0"
    return None
