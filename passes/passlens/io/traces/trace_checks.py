"""What the engine guarantees of its own traces, checked on one that came from a file.

It is less than the verifier asks: a trace that shows a faulty pass at work must still open.
"""

from functools import lru_cache

from passlens import limits
from passlens.engine.records import AddEdit, ChangeEdit, StepRecord
from passlens.engine.step import Step
from passlens.engine.trace import Summary
from passlens.errors import ReadError
from passlens.ir import Device, Graph, Node, Ref, Shape

_MOST_IDS = 2**31


def check_summary(summary: Summary) -> None:
    next_step = 1
    for entry in summary.passes:
        if entry.first_step != next_step or entry.steps < 0:
            raise ReadError(f"the pass {entry.name} does not begin where the one before ends")
        next_step += entry.steps
    # A run that was stopped may have counted a step that its last pass had not yet.
    if summary.steps not in (next_step - 1, next_step if summary.passes else 0):
        raise ReadError(f"its passes do not add up to its {summary.steps:,} steps")
    steps = [warning.step for warning in summary.warnings]
    for step in (*steps, summary.error.step if summary.error else 0):
        if not 0 <= step <= summary.steps + 1:
            raise ReadError(f"a warning is about step {step}, which it does not have")


def check_first_graph(graph: Graph, listed: int) -> None:
    if len(graph) != listed:
        raise ReadError("two nodes have the same id")
    for node in graph:
        _check_node(graph, None, node)


def replay_checked(record: StepRecord, index: int, graph: Graph) -> Step:
    """Apply a record to the graph of the step before."""
    if record.index != index:
        raise ReadError(f"step {record.index} stands where step {index} should")
    edited = set()
    for edit in record.edits:
        node_id = edit.id if isinstance(edit, ChangeEdit) else edit.node.id
        if node_id in edited or (node_id in graph) == isinstance(edit, AddEdit):
            raise ReadError(f"step {index} does not fit the graph before it, at node id {node_id}")
        edited.add(node_id)
    taken = _names_kept_by_others(record, graph, edited)
    step = record.replay(graph)
    for change in step.edits:
        if change.after:
            if change.after.name in taken:
                raise ReadError("another node has the same name", node=change.after.name)
            _check_node(graph, change.before, change.after)
        if change.before:
            _check_not_missed(graph, change.before, change.after)
    if (step.transdata, step.casts) != (graph.transdata_count, graph.cast_count):
        raise ReadError(f"step {index} miscounts its conversions")
    return step


def _names_kept_by_others(record: StepRecord, graph: Graph, edited: set[int]) -> set[str]:
    given = (
        edit.after.name if isinstance(edit, ChangeEdit) else edit.node.name for edit in record.edits
    )
    return {name for name in given if name and name in graph and graph[name].id not in edited}


def _check_node(graph: Graph, before: Node | None, node: Node) -> None:
    if not 0 <= node.id < _MOST_IDS or not node.name or not node.op:
        raise ReadError(f"the node of id {node.id} has a bad id, name or op")
    if node.name not in graph or graph[node.name].id != node.id:
        raise ReadError("another node has the same name", node=node.name)
    if not all(earlier in graph for earlier in node.after):
        raise ReadError("it runs after a node that is not in the graph", node=node.name)
    old = before.inputs if before and len(before.inputs) == len(node.inputs) else None
    edges = [edge for at, edge in enumerate(node.inputs) if old is None or old[at] is not edge]
    for edge in edges:
        if (source := edge.source) is not None and not (
            source.node in graph and 0 <= source.index < len(graph[source.node].outputs)
        ):
            raise ReadError("it reads an output that does not exist", node=node.name)
    for port in (*[edge.port for edge in edges], *node.outputs):
        if not _is_sound(port.shape, port.device):
            raise ReadError("one of its ports has an impossible shape", node=node.name)
    if node.owner and (before is None or before.owner != node.owner):
        _check_owners(graph, node)


def _check_owners(graph: Graph, node: Node) -> None:
    owner, depth = node.owner, 0
    while owner is not None:
        if owner.node not in graph or not 0 <= owner.index < len(graph[owner.node].subgraphs):
            raise ReadError("it lives in a subgraph that does not exist", node=node.name)
        limits.SUBGRAPH_DEPTH.check(depth := depth + 1, node=node.name)
        owner = graph[owner.node].owner


def _check_not_missed(graph: Graph, before: Node, after: Node | None) -> None:
    outputs, subgraphs = (len(after.outputs), len(after.subgraphs)) if after else (0, 0)
    if (
        any(graph.use_count(before.out(at)) for at in range(outputs, len(before.outputs)))
        or any(graph.members(Ref(before.id, at)) for at in range(subgraphs, len(before.subgraphs)))
        or (after is None and graph.followers(before))
    ):
        raise ReadError("a step removes what other nodes still depend on", node=before.name)


@lru_cache(maxsize=8192)
def _is_sound(shape: Shape | None, device: Device | None) -> bool:
    if device and (device.groups < 1 or (device.c0 is not None and device.c0 < 1)):
        return False
    for dims in (shape, device and device.shape):
        if dims and not -(2**63) <= min(dims) <= max(dims) < 2**127:
            return False
        limits.RANK.check(len(dims or ()))
    return True
