"""GE's node driver: each pass in a list sees a node before any pass sees the next one."""

from abc import abstractmethod
from collections import Counter, deque
from collections.abc import Iterable, Iterator, Sequence
from typing import ClassVar

from passlens import limits
from passlens.engine.failure_reasons import (
    bad_port_map,
    endless_repass,
    nested_too_deep,
    never_resumed,
)
from passlens.engine.passes import Pass
from passlens.engine.rewriter import PassError, Rewriter
from passlens.engine.step import Step
from passlens.ir import Input, Node, Ref
from passlens.ir.order import predecessors
from passlens.ops import definition_of

MAX_ROUNDS = 10_000
MAX_IMMEDIATE_REPASSES = 1_000
MAX_EAGER_INPUTS = 1_000
"""A node with more inputs waits until the queue is empty."""
_FEW_INPUTS = 8


class NodePass(Pass):
    """A pass that looks at one node at a time, and may ask the driver to revisit others."""

    keeps_edges: ClassVar[bool] = False
    """Whether it only changes ports and attributes, so that a node's successors stay the same."""

    @abstractmethod
    def visit(self, node: Node, driver: "Driver") -> Iterator[Step]: ...

    def on_leak(self, driver: "Driver") -> None:
        """Called when only suspended nodes are left. Resume some, or the run fails."""
        return

    def run(self, rewriter: Rewriter) -> Iterator[Step]:
        return Driver(rewriter, [self]).run()


class Interleaved(Pass):
    """Several node passes in one driver run. Its entry in a trace is named after the first."""

    name: ClassVar[str] = "interleaved"
    members: tuple[NodePass, ...]

    @property
    def title(self) -> str:
        return self.members[0].name

    def run(self, rewriter: Rewriter) -> Iterator[Step]:
        return Driver(rewriter, self.members).run()


class Driver:
    """Visits one graph. Each subgraph gets a driver of its own, between two visits of its owner."""

    def __init__(
        self,
        rewriter: Rewriter,
        passes: Sequence[NodePass],
        owner: Ref | None = None,
        depth: int = 1,
    ) -> None:
        self.rewriter = rewriter
        self.graph = rewriter.graph
        self.after_subgraphs = False
        """True during a node's second visit."""
        self.suspended: dict[int, None] = {}
        """Oldest first."""
        self._passes, self._owner, self._depth = passes, owner, depth
        self._queue: deque[int] = deque()
        self._seen: set[int] = set()
        self._processed: set[int] = set()
        self._deferred: dict[int, None] = {}
        self._repass_counts: Counter[int] = Counter()
        self._blockers: dict[int, tuple[Node, list[int]]] = {}
        self._is_flat = False
        """Whether the graph has no subgraphs."""
        self._is_rewired = False
        """Whether the present visit may have changed edges."""
        self._repass: list[int] = []
        self._immediate: list[int] = []
        self._resumed: list[int] = []

    def repass(self, node: Node) -> None:
        """Visit the node again once the queue is empty."""
        self._repass.append(node.id)

    def repass_now(self, node: Node) -> None:
        """Visit the node again next, if it was visited before."""
        if node.id in self._processed:
            self._immediate.append(node.id)

    def suspend(self, node: Node) -> None:
        """Keep the node and its direct successors from being queued."""
        self.suspended[node.id] = None

    def resume(self, node: Node) -> None:
        self._resumed.append(node.id)

    def isolate_and_delete(self, node: Node, port_map: Sequence[int] = (0,)) -> None:
        """Remove the node as `isolate` does, and visit its neighbours again."""
        node = self.graph[node.id]
        self._repass += [*predecessors(node), *self._successors(node)]
        isolate(self.rewriter, node, port_map)

    def run(self) -> Iterator[Step]:
        members, nodes = self.graph.members(self._owner), self.graph._nodes
        self._is_flat = len(members) == len(nodes)
        waits_for = predecessors if self._is_flat else self._waits_for
        self._enqueue([node.id for node in members if not waits_for(node)])
        wide = [node.id for node in members if len(node.inputs) > MAX_EAGER_INPUTS]
        for _ in range(MAX_ROUNDS):
            while self._queue:
                if node := nodes.get(self._queue.popleft()):
                    yield from self._process(node)
            self._enqueue(node.id for node in self.graph.current(wide) if self._is_ready(node))
            self._enqueue(self._deferred)
            self._deferred = {}
            if not (self._queue or self._resume_suspended() or self._queue_unreached(members)):
                return
        raise PassError(self.rewriter.visiting, endless_repass(limit=MAX_ROUNDS))

    def _process(self, node: Node) -> Iterator[Step]:
        self._deferred.pop(node.id, None)
        self._processed.add(node.id)
        successors = self._successors(node)
        self._is_rewired = bool(node.subgraphs)
        yield from self._visit(node.id)
        if node.subgraphs and node.id in self.graph:
            yield from self._descend(self.graph[node.id])
        if self._repass or self._immediate or self._resumed:
            self._apply_requests()
        if self._is_rewired and node.id in self.graph:
            successors = self._successors(self.graph[node.id]) + successors
        for successor in self.graph.current(successors):
            if len(successor.inputs) <= MAX_EAGER_INPUTS and self._is_ready(successor):
                self._seen.add(successor.id)
                self._queue.append(successor.id)

    def _descend(self, node: Node) -> Iterator[Step]:
        """Run over each subgraph, then visit their owner again. An empty one counts as missing."""
        slots = (Ref(node.id, index) for index in range(len(node.subgraphs)))
        if not (owners := [slot for slot in slots if self.graph.members(slot)]):
            return
        if self._depth > (limit := limits.SUBGRAPH_DEPTH.value):
            raise PassError(node, nested_too_deep(node=node.name, limit=limit))
        for owner in owners:
            yield from Driver(self.rewriter, self._passes, owner, self._depth + 1).run()
        self.after_subgraphs = True
        yield from self._visit(node.id)
        self.after_subgraphs = False

    def _visit(self, node_id: int) -> Iterator[Step]:
        rewriter, nodes = self.rewriter, self.graph._nodes
        for each in self._passes:
            if (node := nodes.get(node_id)) is None:
                return
            rewriter.pass_name, rewriter.visiting = each.name, node
            for step in each.visit(node, self):
                if not each.keeps_edges:
                    self._is_rewired = True
                    # Mark new nodes as seen, so that their consumers can be scheduled.
                    self._seen.update(edit.node.id for edit in step.edits if edit.before is None)
                yield step

    def _apply_requests(self) -> None:
        for node in self.graph.current(dict.fromkeys(reversed(self._immediate))):
            self._repass_counts[node.id] += 1
            if self._repass_counts[node.id] > MAX_IMMEDIATE_REPASSES + len(node.inputs):
                raise PassError(node, endless_repass(limit=MAX_IMMEDIATE_REPASSES, node=node.name))
            self._queue.appendleft(node.id)
        for node in self.graph.current(self._resumed):
            if node.id in self.suspended:
                del self.suspended[node.id]
                if node.id in self._seen or self._is_ready(node):
                    self._enqueue([node.id])
        for node in self.graph.current(self._repass):
            if node.owner == self._owner and (node.id in self._seen or self._is_ready(node)):
                self._deferred[node.id] = None
        self._repass, self._immediate, self._resumed = [], [], []

    def _resume_suspended(self) -> bool:
        stuck = next(self.graph.current(self.suspended), None)
        if stuck is None:
            return False
        for each in self._passes:
            each.on_leak(self)
        self._apply_requests()
        if not self._queue:
            raise PassError(stuck, never_resumed(node=stuck.name))
        return True

    def _queue_unreached(self, members: list[Node]) -> bool:
        """Queue the nodes whose last edge from an unvisited node was cut; report any cycle."""
        self._blockers.clear()
        unseen = [each.id for each in members if each.id not in self._seen]
        unreached = list(self.graph.current(unseen))
        self._enqueue(node.id for node in unreached if self._is_ready(node))
        if unreached and not self._queue:
            message = (
                f"{unreached[0].name} was not visited, as it is on or behind a cycle with no "
                f"NextIteration; this holds for {len(unreached):,} nodes in all."
            )
            self.rewriter.warn(unreached[0], "not-visited", message)
        return bool(self._queue)

    def _enqueue(self, node_ids: Iterable[int]) -> None:
        for node_id in node_ids:
            self._seen.add(node_id)
            self._queue.append(node_id)

    def _successors(self, node: Node) -> list[int]:
        """Readers by port, then control successors. A reader in a subgraph stands for its owner."""
        graph, owner, found = self.graph, self._owner, []
        for index in range(len(node.outputs)):
            for use in graph.uses(Ref(node.id, index)):
                found.append(use.node)
        if followers := graph._followers.get(node.id):
            found += sorted(followers)
        if self._is_flat:
            return found
        in_graph = []
        for successor in graph.current(found):
            while successor.owner is not None and successor.owner != owner:
                successor = graph[successor.owner.node]
            if successor.owner == owner:
                in_graph.append(successor.id)
        return in_graph

    def _waits_for(self, node: Node) -> list[int]:
        """The predecessors in this graph, with those that the node's subgraphs capture."""
        earlier, nested = predecessors(node), [node]
        if not node.subgraphs and self._owner is None:
            return earlier
        for holder in nested:
            for index in range(len(holder.subgraphs)):
                members = self.graph.members(Ref(holder.id, index))
                nested += members
                earlier += [other for member in members for other in predecessors(member)]
        others = self.graph.current(earlier)
        return [each.id for each in others if each.owner == self._owner and each is not node]

    def _is_ready(self, node: Node) -> bool:
        """Whether an unseen node may be queued. Seen means queued, not yet processed."""
        if node.id in self._seen or node.id in self.suspended:
            return False
        if len(node.inputs) <= _FEW_INPUTS and not (node.after or node.subgraphs or self._owner):
            for edge in node.inputs:
                if edge.source is not None and self._blocks(edge.source.node):
                    return False
            return True
        # Each producer's visit asks again, so a node with many resumes the scan where it stopped.
        version, blockers = self._blockers.get(node.id, (None, []))
        while blockers and not self._blocks(blockers[-1]):
            blockers.pop()
        if version is not node or not blockers:
            blockers = [other for other in self._waits_for(node) if self._blocks(other)]
            if blockers:
                self._blockers[node.id] = node, blockers
        return not blockers

    def _blocks(self, node_id: int) -> bool:
        if node_id in self._seen and node_id not in self.suspended:
            return False
        if (node := self.graph._nodes.get(node_id)) is None:
            return False
        return node_id in self.suspended or "back-edge" not in definition_of(node).traits


def isolate(rewriter: Rewriter, node: Node, port_map: Sequence[int] = (0,)) -> None:
    """Remove a node; the readers of output i get what fed input `port_map[i]`, or nothing for -1.

    Every other order that ran through the node is kept as a control edge.
    """
    node = rewriter.graph[node.id]
    if len(port_map) > len(node.outputs) or max(port_map, default=-1) >= len(node.inputs):
        raise PassError(node, bad_port_map(node=node.name, port_map=list(port_map)))
    sources = [node.inputs[index].source if index >= 0 else None for index in port_map]
    sources += [None] * (len(node.outputs) - len(sources))
    new_sources: dict[Ref | None, Ref | None] = {
        node.out(i): source for i, source in enumerate(sources)
    }
    earlier = predecessors(node)
    for reader in rewriter.graph.consumers(node):
        inputs = [
            Input(new_sources.get(edge.source, edge.source), edge.port) for edge in reader.inputs
        ]
        producers = {edge.source.node for edge in inputs if edge.source}
        rewriter.update(reader, inputs=inputs)
        rewriter.order_after(reader, [other for other in earlier if other not in producers])
    rewriter.bypass(node, sources)
