"""sink-transposes: moving Transposes down to where they merge or cancel."""

from collections.abc import Iterator

from passlens.engine import Fix, Match, Rewriter, Step, reason, register
from passlens.ir import Graph, Node
from passlens.ir.order import execution_order
from passlens.transforms.fixes import edits
from passlens.transforms.fixes.layouts import Permuted
from passlens.transforms.fixes.movable_ops import is_movable
from passlens.transforms.fixes.regions import Region, reached_from
from passlens.transforms.support.onnx_nodes import perm_of
from passlens.wording import counted

_LARGEST_REGION = 256
"""Each Transpose is searched from in turn, so an unbounded search would be quadratic."""


@register
class SinkTransposes(Fix):
    """Sink a Transpose through ops that work in any layout, until it merges with another."""

    name = "sink-transposes"

    def matches(self, rewriter: Rewriter) -> Iterator[Match]:
        graph, places = rewriter.graph, dict[int, int]()
        for transpose in edits.main_nodes(rewriter, "Transpose"):
            if not _is_run_time(graph, transpose):
                continue
            if _is_run_time(graph, earlier := graph.producer(transpose)) and earlier:
                yield Match(graph, {}, [earlier, transpose])
            if transpose.id not in graph or not (region := _behind(graph, graph[transpose.id])):
                continue
            places = places or {key: at for at, key in enumerate(execution_order(graph))}
            nodes = graph.current(sorted(region, key=places.__getitem__))
            yield Match(graph, {}, [*nodes, graph[transpose.id]])

    def rewrite(self, rewriter: Rewriter, match: Match) -> Step | None:
        *others, transpose = match.nodes
        if others[0].op == "Transpose":
            return _merge(rewriter, others[0], transpose)
        layout = Permuted(perm_of(transpose))
        region = Region(match.graph, others, layout)
        before, after = _transposes_around(region, layout)
        if after >= before:
            why = no_fewer_transposes(node=transpose.name, before=before, after=after)
            rewriter.decline(transpose, why)
            return None
        region.move(rewriter)
        why = transpose_sunk(node=transpose.name, through=len(others), before=before, after=after)
        return rewriter.commit(transpose, why, exactness="reassociating")


def _is_run_time(graph: Graph, node: Node | None) -> bool:
    if node is None or not edits.is_op(node, "Transpose") or not edits.shape_of(node.inputs[0]):
        return False
    has_rank = len(perm_of(node)) == len(edits.shape_of(node.inputs[0]))
    return has_rank and bool(perm_of(node)) and not edits.weight_of(graph, node.inputs[0])


def _behind(graph: Graph, transpose: Node) -> set[int]:
    """The nodes behind a Transpose that could work in the layout before it."""
    rank, room = len(perm_of(transpose)), iter(range(_LARGEST_REGION))

    def joins(node: Node) -> bool:
        return is_movable(graph, node, rank) and next(room, None) is not None

    return reached_from(graph, [transpose], joins) - {transpose.id}


def _transposes_around(region: Region, layout: Permuted) -> tuple[int, int]:
    """Count the Transposes at the boundary of a region, as it is and once it has moved."""
    graph, inside = region.graph, {node.id for node in region.nodes}
    before = after = 0
    for source in region.entries():
        producer = graph[source.node]
        is_transpose = layout.is_transpose(producer)
        before += is_transpose
        after += is_transpose and any(node.id not in inside for node in graph.consumers(producer))
        after += not layout.is_made_by(producer)
    for uses in region.exits().values():
        readers = [graph[use.node] for use in uses]
        transposes = [node for node in readers if layout.is_transpose(node)]
        before += len(transposes)
        after += sum(not layout.is_undone_by(node) for node in transposes)
        after += len(transposes) < len(readers)
    return before, after


def _merge(rewriter: Rewriter, first: Node, second: Node) -> Step:
    layout = Permuted(perm_of(first))
    cancels = layout.is_undone_by(second)
    uses = [use for use in rewriter.graph.uses(first.out()) if use.node == second.id]
    layout.leave(rewriter, first, first.inputs[0], uses)
    edits.remove_dead(rewriter, [first.out()], heir=rewriter.graph.producer(first) or second)
    why = transpose_pair(first=first.name, second=second.name, cancels=cancels)
    return rewriter.commit(second, why)


@reason("transpose-pair")
def transpose_pair(*, first: str, second: str, cancels: bool) -> str:
    return f"{second} undoes {first}." if cancels else f"{second} can also do the work of {first}."


@reason("transpose-sunk")
def transpose_sunk(*, node: str, through: int, before: int, after: int) -> str:
    return (
        f"{node} sinks through {counted(through, 'op')} that can work in any layout. "
        f"That leaves {after} of the {before} Transposes around them."
    )


@reason("no-fewer-transposes")
def no_fewer_transposes(*, node: str, before: int, after: int) -> str:
    return (
        f"{node} stays: if it sank, the ops behind it would need {counted(after, 'Transpose')}, "
        f"and they now have {before}."
    )
