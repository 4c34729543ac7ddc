"""`--verify-each`: an observer that stops a run at the first step that breaks the graph."""

import heapq
from collections.abc import Iterator

from passlens.engine.failure_reasons import broken_graph
from passlens.engine.rewriter import PassError, Rewriter
from passlens.engine.step import Edit, Step
from passlens.ir import Graph, Node, Port, Ref
from passlens.ir.order import execution_order, predecessors
from passlens.ir.shapes import element_count, shape_text
from passlens.ir.verify import Fault, verify

_RANK_GAP = 1 << 20


class Verifier:
    """Looks only at what a step touched, and only for faults that were not there before it."""

    def __init__(self, first: Graph) -> None:
        ranks = {node: at * _RANK_GAP for at, node in enumerate(execution_order(first), 1)}
        has_loops = any(ranks[p] >= ranks[n.id] for n in first for p in predecessors(n))
        # A model with loops of its own gives no order against which a new cycle would show.
        self._ranks = None if has_loops else ranks

    def __call__(self, step: Step, rewriter: Rewriter) -> None:
        for node, message in self._faults(step, rewriter.graph):
            reason = broken_graph(problem="failed-verification", node=node.name, fault=message)
            raise PassError(node, reason)

    def _faults(self, step: Step, graph: Graph) -> Iterator[Fault]:
        touched = [edit.after for edit in step.edits if edit.after]
        yield from verify(graph, touched)
        for edit in step.edits:
            yield from (Fault(edit.node, message) for message in _edge_faults(graph, edit))
        if self._ranks is not None:
            for node in touched:
                if earlier := _closes_cycle(graph, node, self._ranks):
                    yield Fault(node, f"it now depends on itself, through {earlier.name}")


def _edge_faults(graph: Graph, edit: Edit) -> Iterator[str]:
    old = edit.before.inputs if edit.before else ()
    for index, edge in enumerate(edit.after.inputs if edit.after else ()):
        was = old[index].source if index < len(old) else None
        if edge.source is None and was is not None:
            yield f"input {index} is no longer connected"
        elif edge.source is not None and edge.source != was:
            yield from _size_mismatch(graph, index, edge.source, edge.port)


def _size_mismatch(graph: Graph, index: int, source: Ref, want: Port) -> Iterator[str]:
    """Report an edge whose ends have different numbers of elements, which no conversion fixes."""
    have = graph.port(source)
    counts = element_count(have.shape), element_count(want.shape)
    if have.is_tensor and want.is_tensor and None not in counts and counts[0] != counts[1]:
        given = f"{graph[source.node].name} gives {shape_text(have.shape)}"
        yield f"input {index} reads {shape_text(want.shape)}, but {given}"


def _closes_cycle(graph: Graph, node: Node, ranks: dict[int, int]) -> Node | None:
    """Lift the node above its predecessors; one that is lifted in turn is also downstream of it."""
    before = {earlier: ranks.setdefault(earlier, 0) for earlier in predecessors(node)}
    lowest = max(before.values(), default=-1) + 1
    lifted = {node.id: ranks.setdefault(node.id, 0)}
    if lifted[node.id] >= lowest:
        return None
    ranks[node.id], pending = lowest, [(lifted[node.id], node.id)]
    while pending:
        old_rank, key = heapq.heappop(pending)
        if key in before:
            return graph[key]
        for later in (*graph.consumers(graph[key]), *graph.followers(graph[key])):
            rank = ranks.get(later.id, 0)
            # An edge that was out of order already is put right when its own reader is checked.
            if old_rank < lifted.get(later.id, rank) and rank <= ranks[key]:
                if later.id not in lifted:
                    heapq.heappush(pending, (lifted.setdefault(later.id, rank), later.id))
                ranks[later.id] = ranks[key] + 1
    return None
