"""The part of a graph on which a step is judged."""

from collections.abc import Iterable

from passlens.analysis.numerics.dataflow import data_producers, data_readers
from passlens.analysis.numerics.tensors import storage
from passlens.conversions.agreement import mismatch
from passlens.engine.step import Step
from passlens.ir import Graph, Input, Node, Ref
from passlens.ops import definition_of
from passlens.ops.plumbing import hands_on, real_source


def computes_the_same(old: Node, new: Node) -> bool:
    """Whether equal inputs are sure to give equal outputs."""
    if (old.op, old.domain, old.attrs) != (new.op, new.domain, new.attrs):
        return False
    # Two weights without values are equal as constants, and still different weights.
    if old.constant is not new.constant or len(old.inputs) != len(new.inputs):
        return False
    return [*map(storage, old.outputs)] == [*map(storage, new.outputs)]


def reads_the_same(old: Input, new: Input) -> bool:
    return old is new or (old.source == new.source and storage(old.port) == storage(new.port))


def touched(step: Step, after: Graph) -> set[int]:
    """The nodes that may compute something else. Names, control edges and ranges do not count."""
    changed = [
        edit.node.id
        for edit in step.edits
        if not (edit.before and edit.after and computes_the_same(edit.before, edit.after))
        or not all(map(reads_the_same, edit.before.inputs, edit.after.inputs))
    ]
    return with_plumbing(changed, after)


def with_plumbing(node_ids: Iterable[int], graph: Graph) -> set[int]:
    """Add the nodes that only forward these nodes' tensors: their readers show a difference."""
    part = set(pending := list(node_ids))
    for node in graph.current(pending):
        for use in data_readers(graph, node):
            if use.node not in part and hands_on(graph[use.node]):
                part.add(use.node)
                pending.append(use.node)
    return part


def with_nodes_between(part: set[int], graph: Graph, reach: int | None) -> set[int]:
    """Add the nodes that lead from one of `part` to another, looking at `reach` nodes at most.

    A step may change a weight and remove the op that undoes it, and leave the reader alone.
    """
    below: set[int] = set()
    pending = sorted(part)
    for node in graph.current(pending):
        fresh = {use.node for use in data_readers(graph, node)} - below - part
        below |= fresh
        pending += sorted(fresh)
        if reach is not None and len(below) > reach:
            break
    pending = sorted(part)
    for node in graph.current(pending):
        between = below.intersection(data_producers(node))
        below -= between
        pending += between
    return with_plumbing(pending, graph)


def with_ancestors(part: set[int], graphs: Iterable[Graph], hops: int) -> set[int]:
    found = set(part)
    for graph in graphs:
        frontier = part
        for _ in range(hops):
            frontier = {key for node in graph.current(frontier) for key in data_producers(node)}
            found |= frontier
    return found


def dropped_conversions(part: set[int], before: Graph, after: Graph) -> set[Ref]:
    """The inputs whose two ends were joined by a conversion that the step skipped.

    An edge that still waits for its conversion converts implicitly. One that had it, and lost
    it while both ends stayed as they were, must not: its reader gets the raw bytes.
    """
    uses: set[Ref] = set()
    for node in after.current(part):
        if hands_on(node):
            uses.update(data_readers(after, node))
        elif node.id in before:
            pairs = enumerate(zip(before[node.id].inputs, node.inputs, strict=False))
            uses.update(Ref(node.id, at) for at, (old, new) in pairs if old is not new)
    return {use for use in uses if _lost_conversion(use, before, after)}


def _lost_conversion(use: Ref, before: Graph, after: Graph) -> bool:
    if use.node not in before or use.index >= len(before[use.node].inputs):
        return False
    old, new = before[use.node].inputs[use.index], after[use.node].inputs[use.index]
    if new.source is None or hands_on(after[use.node]) or storage(old.port) != storage(new.port):
        return False
    origin = real_source(after, new.source)
    if origin.node not in before or origin.index >= len(before[origin.node].outputs):
        return False
    given = after.port(origin)
    if storage(before.port(origin)) != storage(given) or not mismatch(given, new.port):
        return False
    passed = set()
    while old.source and not mismatch(
        before.port(source := real_source(before, old.source)), old.port
    ):
        node = before[source.node]
        if source == origin or node.id in passed:
            return source == origin
        if definition_of(node).family not in ("conversion", "movement") or not node.inputs:
            break
        passed.add(node.id)
        old = node.inputs[0]
    return False
