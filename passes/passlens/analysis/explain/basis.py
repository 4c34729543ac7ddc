"""How far a conversion can be trusted: the weakest evidence of the rows that cause it."""

from collections import deque
from collections.abc import Iterable
from functools import cached_property, lru_cache
from typing import get_args

from passlens.analysis.explain.demands import FormatDemand, Kernels, Ports
from passlens.analysis.explain.flow import Flow
from passlens.conversions.agreement import needs_transdata
from passlens.conversions.kinds import is_kernel, is_transdata
from passlens.ir import Node
from passlens.targets import Target
from passlens.targets.candidates import Layout, candidates
from passlens.targets.operands import Request
from passlens.targets.table import Evidence


def weakest(evidence: Iterable[Evidence]) -> Evidence:
    return max(evidence, key=get_args(Evidence).index, default="assumed")


class Basis:
    """Finds the basis of the conversions of one graph."""

    def __init__(self, flow: Flow, kernels: Kernels, is_prediction: bool) -> None:
        self._flow = flow
        self._kernels = kernels
        self._is_prediction = is_prediction

    def of(self, conversion: Node, culprit: Node | None = None) -> Evidence:
        found = weakest(map(self.row_evidence, self.causes(conversion, culprit)))
        # A real compile shows its own rows, also those that we could only assume.
        return found if self._is_prediction or found == "declared" else "observed"

    def causes(self, conversion: Node, culprit: Node | None = None) -> list[Node]:
        """The culprit, the ops at both ends, and those that a packed format spread from."""
        edges = self._flow.through[conversion.id]
        ends = {end.node for edge in edges for end in (edge.source, edge.reader)}
        ids = ends | ({culprit.id} if culprit else set()) if edges else {conversion.id}
        if is_transdata(conversion):
            ids |= {self._seeds[end] for end in ends if end in self._seeds}
        return list(filter(is_kernel, self._flow.graph.current(ids)))

    def row_evidence(self, node: Node) -> Evidence:
        kernels = self._kernels
        return _row_evidence(kernels.target, kernels.request(node), node.ports)

    @cached_property
    def _seeds(self) -> dict[int, int]:
        """For each op in a packed format, the nearest one that has no other choice."""
        flow = self._flow
        running = (node for node in flow.ops if node.id in flow.at_run_time)
        packed = (node for node in running if any(map(needs_transdata, node.ports)))
        demand = FormatDemand(self._kernels, "")
        seeds = {node.id: node.id for node in packed if demand.is_made_by(node)}
        pending = deque(seeds)
        while pending:
            near = pending.popleft()
            for direction, edges in flow.edges.items():
                for edge in edges[near]:
                    far, is_kept = edge.far(direction)[0], edge.have.physical == edge.want.physical
                    if far not in seeds and is_kept and needs_transdata(edge.have):
                        seeds[far] = seeds[near]
                        pending.append(far)
        return seeds


@lru_cache(maxsize=4096)
def _row_evidence(target: Target, request: Request, ports: Ports) -> Evidence:
    """Return the evidence of the row that gives a node these ports, if a row does."""
    used = [ports[at] for at in request.positions]
    dtypes, formats = tuple([p.physical.dtype for p in used]), [Layout.of(p).format for p in used]
    for row in candidates(target, request, dtypes, tuple(map(Layout.of, used))) if used else ():
        if [Layout.of(row.ports[at]).format for at in request.positions] == formats:
            return row.evidence
    return "assumed"
