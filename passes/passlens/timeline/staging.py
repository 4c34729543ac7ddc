"""A graph on its way from one stage to the next: edits that never leave an edge dangling."""

from collections.abc import Iterable, Iterator

from passlens.conversions.kinds import is_pass_through
from passlens.engine import Rewriter
from passlens.ir import Graph, Input, Node, Ref
from passlens.ir.order import predecessors
from passlens.timeline.alignment import Change

_LONGEST_CHAIN = 8
"""The most conversions in a row that are looked through."""


class Staging:
    def __init__(self, rewriter: Rewriter, change: Change) -> None:
        self.rewriter = rewriter
        self.graph = graph = rewriter.graph
        self.to_remove = set(change.removed)
        kept = {node.id: node for node in graph if node.id not in self.to_remove}
        self.target = Graph((kept | {node.id: node for node in change.nodes}).values())
        self.since = change.since
        self._origins = change.origins
        self._lost_readers: list[int] = []
        """The nodes that lost a reader in this step."""

    def put(self, node: Node) -> None:
        """Bring a node as near to its target as the nodes that exist allow."""
        unit = self._with_absent_leaves(self._with_absent_members(node))
        # All must be there before any is wired, since a subgraph may hold a cycle.
        for each in unit:
            if each.id not in self.graph:
                self.rewriter.put(each.replace(inputs=(), after=()))
        for each in unit:
            self._lost_readers += predecessors(self.graph[each.id])
            self.rewriter.put(self._reachable_version(each), self._origins_of(each))

    def credit(self, node: Node, origins: list[Node]) -> None:
        """Record what a new node came from, unless it is known to be a copy."""
        keys = self._origins_of(node) or tuple([origin.id for origin in origins])
        self.rewriter.put(self.graph[node.id], keys)

    def original_of(self, node: Node) -> Node | None:
        """The node in another subgraph that a new node is the copy of."""
        originals = self.graph.current(self._origins_of(node))
        return next((each for each in originals if each.owner != node.owner), None)

    def rewire(self, slot: Ref, source: Ref) -> None:
        """Point an input at `source`; if that is its target, it takes its final description too."""
        reader = self.graph[slot.node]
        if former := reader.inputs[slot.index].source:
            self._lost_readers.append(former.node)
        final = self._target_input(slot)
        port = final.port if final and final.source == source else None
        self.rewriter.set_input(reader, slot.index, source, port)

    def source_now(self, slot: Ref) -> Ref | None:
        return self.graph[slot.node].inputs[slot.index].source

    def waiting_for(self, node: Node) -> Iterator[tuple[Ref, Ref]]:
        """The inputs that will read an output of a new node, each with that output.

        A conversion also takes the readers of its own input that later conversions will take.
        """
        for index in range(len(node.outputs)):
            uses = self.target.uses(node.out(index))
            yield from ((use, node.out(index)) for use in uses if self._can_rewire(use))
        if is_pass_through(node):
            for use in self.final_uses(node):
                if self._can_rewire(use) and self.source_now(use) == node.inputs[0].source:
                    yield use, node.out()

    def final_uses(self, node: Node) -> list[Ref]:
        """The readers of a node's first output, looking through conversions yet to be added."""
        uses, outputs = [], [node.out()]
        for _ in range(_LONGEST_CHAIN):
            found = [use for output in outputs for use in self.target.uses(output)]
            ahead = {use for use in found if not use.index and self._is_absent_conversion(use.node)}
            uses += [use for use in found if use not in ahead]
            outputs = [Ref(use.node) for use in sorted(ahead)]
        return uses

    def going_the_same_way(self, old: Ref, new: Ref) -> list[Ref]:
        """List the readers of `old` that read `new` in the target graph."""
        targets = ((use, self._target_input(use)) for use in self.graph.uses(old))
        return [use for use, final in targets if final and final.source == new]

    def remove(self, node: Node, replacements: Iterable[Node] = ()) -> list[Node]:
        """Remove a node and what it holds, and return them all."""
        gone = [self.graph[node.id]]
        for each in gone:
            self._lost_readers += predecessors(each)
            for index in range(len(each.subgraphs)):
                gone += self.graph.members(Ref(each.id, index))
        self.rewriter.remove(node, replacements)
        return gone

    def sweep(self, replacements: Iterable[Node] = ()) -> list[Node]:
        """Remove the nodes that must go and that have just lost their last reader."""
        gone, replacements = [], list(replacements)
        while self._lost_readers:
            key = self._lost_readers.pop()
            if (
                key in self.to_remove
                and key in self.graph
                and not self.graph.is_used(self.graph[key])
            ):
                gone += self.remove(self.graph[key], replacements)
        return gone

    def _origins_of(self, node: Node) -> tuple[int, ...]:
        return (self._origins[node.id],) if node.id in self._origins else ()

    def _reachable_version(self, node: Node) -> Node:
        """Outputs that the node will lose stay for as long as they are read."""
        outputs = self.graph[node.id].outputs
        lost = range(len(node.outputs), len(outputs))
        is_read = any(self.graph.use_count(node.out(index)) for index in lost)
        inputs = tuple([Input(self._nearest(edge.source), edge.port) for edge in node.inputs])
        return node.replace(
            inputs=inputs,
            outputs=node.outputs + (outputs[len(node.outputs) :] if is_read else ()),
            after=tuple([earlier for earlier in node.after if earlier in self.graph]),
        )

    def _nearest(self, source: Ref | None) -> Ref | None:
        """`source`, or what it will be converted from; None if neither exists yet."""
        for _ in range(_LONGEST_CHAIN):
            if source is None or not self._is_absent_conversion(source.node):
                break
            source = self.target[source.node].inputs[0].source
        if source is None or source.node not in self.graph:
            return None
        outputs = min(len(each[source.node].outputs) for each in (self.graph, self.target))
        return source if source.index < outputs else None

    def _with_absent_members(self, node: Node) -> list[Node]:
        unit = [node]
        for each in unit:
            if each.id not in self.graph:
                for index in range(len(each.subgraphs)):
                    unit += self.target.members(Ref(each.id, index))
        return unit

    def _with_absent_leaves(self, unit: list[Node]) -> list[Node]:
        """A new constant or input arrives with its first reader."""
        nodes = {node.id: node for node in unit}
        for node in unit:
            for earlier in self.target.current(predecessors(node)):
                if earlier.id not in self.graph and is_leaf(earlier):
                    nodes.setdefault(earlier.id, earlier)
        return list(nodes.values())

    def _is_absent_conversion(self, key: int) -> bool:
        return key not in self.graph and is_pass_through(self.target[key])

    def _can_rewire(self, slot: Ref) -> bool:
        """Whether the node keeps its number of inputs, so that positions can be compared."""
        if slot.node not in self.graph or slot.node not in self.target:
            return False
        return len(self.graph[slot.node].inputs) == len(self.target[slot.node].inputs)

    def _target_input(self, slot: Ref) -> Input | None:
        return self.target[slot.node].inputs[slot.index] if self._can_rewire(slot) else None


def is_leaf(node: Node) -> bool:
    return not node.subgraphs and not predecessors(node)
