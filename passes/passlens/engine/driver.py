"""GE's node driver: each pass in a list sees a node before any pass sees the next one."""

from abc import abstractmethod
from collections import Counter, deque
from collections.abc import Iterable, Iterator, Sequence
from typing import ClassVar

from passlens import limits
from passlens.engine.passes import Pass
from passlens.engine.rewriter import PassError, Rewriter
from passlens.engine.step import Step
from passlens.ir import Node, Ref
from passlens.ir.order import predecessors
from passlens.ops import definition_of

MAX_ROUNDS = 10_000
MAX_IMMEDIATE_REPASSES = 1_000
CROWDED_INPUTS = 1_000


class NodePass(Pass):
    """A pass that looks at one node at a time, and may ask the driver to revisit others."""

    @abstractmethod
    def visit(self, node: Node, driver: "Driver") -> Iterator[Step]: ...

    def on_leak(self, driver: "Driver") -> None:
        """The work ran out with nodes still suspended: resume some, or the run fails."""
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
        self._repass: list[int] = []
        self._immediate: list[int] = []
        self._resumed: list[int] = []

    def repass(self, node: Node) -> None:
        """Visit the node again once the queue is empty."""
        self._repass.append(node.id)

    def repass_now(self, node: Node) -> None:
        """Visit the node again next, if it was visited before."""
        self._immediate.append(node.id)

    def suspend(self, node: Node) -> None:
        """Keep the node and its direct successors from being queued."""
        self.suspended[node.id] = None

    def resume(self, node: Node) -> None:
        self._resumed.append(node.id)

    def run(self) -> Iterator[Step]:
        members = self.graph.members(self._owner)
        self._enqueue(node.id for node in members if not self._waits_for(node))
        crowded = [node.id for node in members if len(node.inputs) > CROWDED_INPUTS]
        for _ in range(MAX_ROUNDS):
            while self._queue:
                if (node_id := self._queue.popleft()) in self.graph:
                    yield from self._process(self.graph[node_id])
            self._enqueue(node.id for node in self.graph.current(crowded) if self._is_due(node))
            self._enqueue(self._deferred)
            self._deferred = {}
            if not self._queue and not self._recover_leaks():
                return
        text = f"Nodes still asked to be visited again after {MAX_ROUNDS:,} rounds."
        raise PassError(self.rewriter.visiting, "endless-repass", text)

    def _process(self, node: Node) -> Iterator[Step]:
        self._deferred.pop(node.id, None)
        self._processed.add(node.id)
        successors = self._successors(node)
        steps_before = self.rewriter.step_count
        yield from self._visit(node.id)
        if node.subgraphs and node.id in self.graph:
            if self._depth > (limit := limits.SUBGRAPH_DEPTH.value):
                text = f"Subgraphs nest more than {limit} deep at {node.name}."
                raise PassError(node, "nested-too-deep", text)
            for index in range(len(node.subgraphs)):
                owner = Ref(node.id, index)
                yield from Driver(self.rewriter, self._passes, owner, self._depth + 1).run()
            self.after_subgraphs = True
            yield from self._visit(node.id)
            self.after_subgraphs = False
        if self._repass or self._immediate or self._resumed:
            self._settle_requests()
        if self.rewriter.step_count != steps_before and node.id in self.graph:
            successors = self._successors(self.graph[node.id]) | successors
        for successor in self.graph.current(successors):
            if len(successor.inputs) <= CROWDED_INPUTS and self._is_due(successor):
                self._enqueue([successor.id])

    def _visit(self, node_id: int) -> Iterator[Step]:
        for each in self._passes:
            if node_id not in self.graph:
                return
            self.rewriter.pass_name = each.name
            self.rewriter.visiting = node = self.graph[node_id]
            for step in each.visit(node, self):
                # A pass stands behind the nodes it adds; they must not hold up their readers.
                self._seen.update(edit.node.id for edit in step.edits if edit.before is None)
                yield step

    def _settle_requests(self) -> None:
        for node in self.graph.current(dict.fromkeys(reversed(self._immediate))):
            if node.id in self._processed:
                self._repass_counts[node.id] += 1
                if self._repass_counts[node.id] > MAX_IMMEDIATE_REPASSES + len(node.inputs):
                    text = f"{node.name} never settled in {MAX_IMMEDIATE_REPASSES:,} visits."
                    raise PassError(node, "endless-repass", text)
                self._queue.appendleft(node.id)
        for node in self.graph.current(self._resumed):
            if node.id in self.suspended:
                del self.suspended[node.id]
                if node.id in self._seen or self._is_due(node):
                    self._enqueue([node.id])
        for node in self.graph.current(self._repass):
            if node.owner == self._owner and (node.id in self._seen or self._is_due(node)):
                self._deferred[node.id] = None
        self._repass, self._immediate, self._resumed = [], [], []

    def _recover_leaks(self) -> bool:
        stuck = next(self.graph.current(self.suspended), None)
        if stuck is None:
            return False
        for each in self._passes:
            each.on_leak(self)
        self._settle_requests()
        if not self._queue:
            text = f"{stuck.name} was suspended, and no pass resumed it."
            raise PassError(stuck, "never-resumed", text)
        return True

    def _enqueue(self, node_ids: Iterable[int]) -> None:
        for node_id in node_ids:
            self._seen.add(node_id)
            self._queue.append(node_id)

    def _successors(self, node: Node) -> dict[int, None]:
        """Readers by port, then control successors, then the owners of readers in subgraphs."""
        found: dict[int, None] = {}
        for successor in (*self.graph.consumers(node), *self.graph.followers(node)):
            while successor.owner != self._owner and successor.owner is not None:
                successor = self.graph[successor.owner.node]
            found[successor.id] = None
        return found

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
        return [other for other in earlier if self.graph[other].owner == self._owner]

    def _is_due(self, node: Node) -> bool:
        """Whether an unseen node may be queued. Seen means queued, not yet processed."""
        if node.id in self._seen or node.id in self.suspended:
            return False
        for other in self._waits_for(node):
            if other in self.suspended:
                return False
            if other not in self._seen and definition_of(self.graph[other]).name != "NextIteration":
                return False
        return True
