"""spread-formats, after the heavy-format propagation of GE's fusion engine."""

from collections import deque
from collections.abc import Iterator

from passlens.conversions.agreement import needs_transdata, same_memory_layout
from passlens.engine import Pass, Rewriter, Role, Step, register
from passlens.ir import Graph, Node, Port
from passlens.ops.plumbing import data_inputs, real_source, real_uses
from passlens.targets.candidates import Layout, format_objection
from passlens.targets.operands import request_for
from passlens.transforms.selection import reasons
from passlens.transforms.selection.alternatives import alternatives, is_free
from passlens.transforms.selection.select_kernels import set_kernel


@register
class SpreadFormats(Pass):
    """Spread each heavy op's format, up and down the graph, to the neighbours that can take it.

    A node keeps the first format that reaches it.
    """

    name = "spread-formats"
    roles = (Role.REFINES_KERNELS,)

    def run(self, rewriter: Rewriter) -> Iterator[Step]:
        graph = rewriter.graph
        queue = deque((node.id, node) for node in rewriter.nodes() if _is_packed(node))
        settled = {node_id for node_id, _ in queue}
        asked: set[tuple[int, Port]] = set()
        while queue:
            node_id, heavy = queue.popleft()
            for port, other_id, position in _packed_edges(graph, graph[node_id]):
                if other_id in settled or (other_id, port) in asked:
                    continue
                asked.add((other_id, port))
                rewriter.visiting = other = graph[other_id]
                if not is_free(graph, rewriter.target, rewriter.settings, other):
                    settled.add(other_id)
                elif step := take_format(rewriter, other, position, port, graph[node_id], heavy):
                    settled.add(other_id)
                    queue.append((other_id, heavy))
                    yield step


def take_format(
    rewriter: Rewriter, node: Node, position: int, offered: Port, neighbour: Node, heavy: Node
) -> Step | None:
    """Give the node a kernel whose port at `position` has the memory layout of `offered`."""
    graph, target, format = rewriter.graph, rewriter.target, offered.physical.format
    for kernel in alternatives(graph, target, rewriter.settings, node, (Layout.of(offered),)):
        port = kernel.ports[position]
        if needs_transdata(port) and same_memory_layout(offered, port):
            set_kernel(rewriter, node, kernel.ports)
            why = reasons.format_spread(
                node=node.name,
                format=format,
                heavy=heavy.name,
                through=None if neighbour.id == heavy.id else neighbour.name,
                evidence=kernel.evidence,
            )
            return rewriter.commit(node, why)
    refusal = format_objection(target, request_for(graph, node), format)
    why = reasons.format_refused(
        node=node.name,
        format=format,
        heavy=heavy.name,
        neighbour=neighbour.name,
        refusal=refusal.as_fact() if refusal else None,
    )
    rewriter.decline(node, why)
    return None


def _is_packed(node: Node) -> bool:
    return any(map(needs_transdata, node.ports))


def _packed_edges(graph: Graph, node: Node) -> Iterator[tuple[Port, int, int]]:
    """Each packed port, with the node at the edge's other end and that end's place in its ports."""
    for index, port in enumerate(node.outputs):
        if needs_transdata(port):
            yield from ((port, use.node, use.index) for use in real_uses(graph, node.out(index)))
    for index, source in data_inputs(node):
        if needs_transdata(port := node.inputs[index].port):
            origin = real_source(graph, source)
            yield port, origin.node, len(graph[origin.node].inputs) + origin.index
