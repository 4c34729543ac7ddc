"""Splitting a stage into small steps, each one connected change.

Fusions come first, then each other new or changed node after its producers. A node that must go
leaves in the step that takes its last reader away.
"""

from collections.abc import Iterator

from msgspec.structs import replace

from passlens.conversions.kinds import is_pass_through
from passlens.engine import Reason, Rewriter, Step
from passlens.engine.reasons import EVIDENCE, INFERRED, across_gap
from passlens.ir import Node
from passlens.ir.order import execution_order
from passlens.timeline import reasons, sentences
from passlens.timeline.alignment import Change
from passlens.timeline.matching import is_literal
from passlens.timeline.staging import Staging, is_leaf

_MOST_STEPS = 10_000
"""A stage that adds more nodes than this, and than the graph had, is a new graph."""


def steps_of(rewriter: Rewriter, change: Change) -> Iterator[Step]:
    if not change.nodes and not change.removed:
        return
    staging = Staging(rewriter, change)
    graph, target = staging.graph, staging.target
    if _is_rebuilt(staging, change):
        yield _rebuild(staging, change)
        return
    pending = {node.id for node in change.nodes}
    in_order = [target[key] for key in execution_order(target) if key in pending]
    yield from _fusions(staging, in_order)
    for node in in_order:
        if node.id not in graph:
            if _is_ready(staging, node):
                yield _add(staging, node)
        elif graph[node.id] != node and not _goes_with_reader(staging, node, pending):
            yield from _change(staging, node)
    yield from _removals(staging)
    # What is left waited for a cycle to close, or for the readers of a lost output to go.
    for node in in_order:
        if node.id not in graph:
            yield _add(staging, node)
    for node in in_order:
        if graph[node.id] != node:
            yield from _change(staging, node)


def _is_rebuilt(staging: Staging, change: Change) -> bool:
    """Whether no small steps lead there: nodes cannot move between subgraphs one at a time."""
    graph = staging.graph
    kept = [(graph[node.id], node) for node in change.nodes if node.id in graph]
    if len(change.nodes) - len(kept) > _MOST_STEPS + len(graph):
        return True
    return any(a.owner != b.owner or len(a.subgraphs) != len(b.subgraphs) for a, b in kept)


def _rebuild(staging: Staging, change: Change) -> Step:
    rewriter, graph = staging.rewriter, staging.graph
    added = [node for node in change.nodes if node.id not in graph]
    for node in change.nodes:
        rewriter.put(node)
    for node in graph.current(change.removed):
        rewriter.remove(node)
    reason = sentences.rebuilt(
        added=len(added), removed=len(change.removed), changed=len(change.nodes) - len(added)
    )
    return _commit(staging, None, reason)


def _fusions(staging: Staging, nodes: list[Node]) -> Iterator[Step]:
    """Yield a step for each fusion.

    A fused node lists the model's nodes in it; a member may be an earlier fusion of those.

    It is either new, or a member that keeps its name and now lists the others too.
    """
    graph = staging.graph
    leaving = list(graph.current(sorted(staging.to_remove)))
    by_name = {name: node.id for node in leaving for name in node.original_names}
    by_name |= {node.name: node.id for node in leaving}
    for node in nodes:
        if node.original_names and node.outputs and _is_holder_present(staging, node):
            listed = set(graph[node.id].original_names if node.id in graph else ())
            gained = (name for name in node.original_names if name not in listed)
            keys = dict.fromkeys(by_name[name] for name in gained if name in by_name)
            members = [each for each in graph.current(keys) if each.owner == node.owner]
            if members and not is_leaf(node):
                yield _fuse(staging, node, members)


def _fuse(staging: Staging, node: Node, members: list[Node]) -> Step:
    rewriter, graph = staging.rewriter, staging.graph
    inside, is_new = {member.id for member in members}, node.id not in graph
    staging.put(node)
    for member in members:
        for index in range(len(member.outputs)):
            for use in graph.uses(member.out(index)):
                if use.node not in inside:
                    staging.rewire(use, node.out(min(index, len(node.outputs) - 1)))
        for follower in graph.followers(member):
            after = [node.id if earlier in inside else earlier for earlier in follower.after]
            rewriter.update(follower, after=sorted(set(after) - {follower.id}))
    for use, output in list(staging.waiting_for(node)):
        staging.rewire(use, output)
    for member in members:
        staging.remove(member, [node])
    staging.sweep([node])
    staging.credit(node, members)
    return _commit(staging, node, reasons.fused(node, members, is_new=is_new))


def _is_ready(staging: Staging, node: Node) -> bool:
    """A new subgraph arrives with its holder, and a constant with its first reader."""
    if not _is_holder_present(staging, node):
        return False
    is_read = staging.target.is_used(node)
    return not (is_leaf(node) and is_read) or any(staging.waiting_for(node))


def _is_holder_present(staging: Staging, node: Node) -> bool:
    return node.owner is None or node.owner.node in staging.graph


def _add(staging: Staging, node: Node) -> Step:
    graph, target = staging.graph, staging.target
    waiting = dict(staging.waiting_for(node))
    staging.put(node)
    for use, output in waiting.items():
        staging.rewire(use, output)
    gone = staging.sweep([node])
    reader = target[min(waiting).node] if waiting else None
    uses = staging.final_uses(node) if is_pass_through(node) and node.inputs[0].source else []
    if gone:
        origins = _outermost(gone)
        reason = reasons.replaced(node, origins, len(gone) - len(origins), reader)
    elif original := staging.original_of(node):
        origins, reason = [], reasons.moved(graph, original, target, node)
    elif uses and (waiting or node.outputs[0].device):
        origins = [target[uses[0].node]]
        reason = reasons.inserted(target, node, uses[0])
    else:
        origins = [reader] if reader else []
        reason = reasons.added(target, node, reader)
    staging.credit(node, [each for each in origins if gone or each.id in graph])
    return _commit(staging, node, reason)


def _outermost(nodes: list[Node]) -> list[Node]:
    keys = {node.id for node in nodes}
    return [node for node in nodes if not (node.owner and node.owner.node in keys)]


def _goes_with_reader(staging: Staging, node: Node, pending: set[int]) -> bool:
    """Whether it is a literal, which is added in the step of its only reader."""
    readers = staging.target.consumers(node) if is_literal(node) else []
    return len(readers) == 1 and readers[0].id in pending and is_leaf(node)


def _change(staging: Staging, node: Node) -> Iterator[Step]:
    graph, before = staging.graph, staging.graph[node.id]
    staging.put(node)
    after, producers = graph[node.id], {}
    for was, now in zip(before.inputs, after.inputs, strict=False):
        if was.source and now.source and was.source.node in staging.to_remove:
            producers[now.source.node] = graph[now.source.node]
            for use in staging.going_the_same_way(was.source, now.source):
                staging.rewire(use, now.source)
    reason = reasons.changed(graph, before, after)
    if gone := staging.sweep(producers.values()):
        reason = reasons.bypassed(after, _outermost(gone), list(producers.values()), reason)
    if staging.rewriter.has_edits:
        yield _commit(staging, node, reason)


def _removals(staging: Staging) -> Iterator[Step]:
    """What nothing reads, with all that only it read; then what keeps itself alive in a loop."""
    graph, leaving = staging.graph, sorted(staging.to_remove)
    for node in graph.current(leaving):
        holder_goes = node.owner is not None and node.owner.node in staging.to_remove
        if not graph.is_used(node) and not holder_goes:
            gone = staging.remove(node) + staging.sweep()
            yield _commit(staging, node, reasons.removed(_outermost(gone), len(gone)))
    if gone := [each for node in graph.current(leaving) for each in staging.remove(node)]:
        yield _commit(staging, gone[0], reasons.removed(_outermost(gone) or gone, len(gone)))


def _commit(staging: Staging, node: Node | None, reason: Reason) -> Step:
    reason = replace(reason, facts={EVIDENCE: INFERRED, **reason.facts})
    return staging.rewriter.commit(node, across_gap(reason, staging.since))
