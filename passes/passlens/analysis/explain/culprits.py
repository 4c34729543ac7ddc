"""Following a tensor away from a conversion, through format-agnostic ops.

On one side is the op that demands a format or dtype: the anchor. On the other is what stands in
its way. A region is a connected set of ops that work in one packed format or narrow dtype.
"""

from collections import deque
from collections.abc import Iterable
from typing import Literal, NamedTuple

from passlens.analysis.explain.demands import Demand
from passlens.analysis.explain.flow import Direction, Edge, Flow, opposite
from passlens.analysis.explain.wording.facts import Objection
from passlens.conversions.codes import Cause
from passlens.conversions.kinds import is_kernel
from passlens.ir import Node, Port
from passlens.ops import definition_of


class Region(NamedTuple):
    """Where the tensor is next in a device format, or in another dtype than the wide one."""

    node: int
    state: str


class SearchResult(NamedTuple):
    kind: Literal["obstacle", "boundary", "region"]
    """An op that cannot meet the demand, the graph's input or output, or the next region."""
    node: int
    distance: int = 0
    objection: Objection | None = None
    beyond: Region | None = None
    reshape: int | None = None
    """A reshaping op on the way to a region of another format."""


class Search:
    """Finds obstacles and anchors for one demand. Each table takes one walk over the graph."""

    def __init__(self, flow: Flow, demand: Demand) -> None:
        self.flow = flow
        self.demand = demand
        self._results: dict[Direction, dict[int, SearchResult]] = {}
        self._leading: dict[Direction, set[int]] = {}
        self._anchors: dict[Direction, dict[int, int]] = {}

    def find(self, edges: Iterable[Edge], direction: Direction) -> SearchResult | None:
        """What keeps the far ends of these edges from meeting the demand."""
        if direction not in self._results:
            self._sweep(direction)
        return self._best(edges, direction)

    def anchor(self, edges: Iterable[Edge], direction: Direction) -> Node | None:
        """The nearest op that makes the demand, from the far ends of these edges on."""
        ends = (edge.far(direction) for edge in edges)
        meeting = (end for end, port in ends if self.demand.state(port) == self.demand.name)
        found = (self.anchor_of(self.flow.graph[end], direction) for end in meeting)
        return next(filter(None, found), None)

    def anchor_of(self, node: Node, direction: Direction) -> Node | None:
        if direction not in self._anchors:
            self._anchors[direction] = self._spread_anchors(opposite(direction))
        anchor = self._anchors[direction].get(node.id)
        return None if anchor is None else self.flow.graph[anchor]

    def is_met_beyond(self, node: Node, direction: Direction) -> bool:
        """Whether any op further on meets the demand, or would but for an absorbed conversion."""
        flow, demand = self.flow, self.demand
        if direction not in self._leading:
            leading = self._leading[direction] = set()
            for op in reversed(flow.ops) if direction == "down" else flow.ops:
                if op.id in flow.at_run_time and (
                    any(edge.far(direction)[0] in leading for edge in flow.edges[direction][op.id])
                    or demand.name in map(demand.state, op.ports)
                    or (is_kernel(op) and demand.is_made_by(op) and not demand.objection(op))
                ):
                    leading.add(op.id)
        ends = (edge.far(direction)[0] for edge in flow.edges[direction][node.id])
        return not self._leading[direction].isdisjoint(ends)

    def _sweep(self, direction: Direction) -> None:
        flow, state = self.flow, self.demand.state
        table = self._results[direction] = {}
        behind = flow.edges[opposite(direction)]
        for node in reversed(flow.ops) if direction == "down" else flow.ops:
            is_reached = any(state(edge.far(direction)[1]) is None for edge in behind[node.id])
            if is_reached and node.id in flow.at_run_time:
                table[node.id] = self._at(node, direction)

    def _at(self, node: Node, direction: Direction) -> SearchResult:
        demand, definition = self.demand, definition_of(node)
        if definition.family == "io":
            return SearchResult("boundary", node.id)
        edges = self.flow.edges[direction][node.id]
        onward = self._best((e for e in edges if not demand.state(e.near(direction)[1])), direction)
        objection = demand.objection(node)
        if objection is None:
            return (
                onward._replace(distance=onward.distance + 1)
                if onward
                else SearchResult("boundary", node.id)
            )
        beyond = onward.beyond if onward else None
        is_change = onward and beyond and onward.kind == "region" and beyond.state != demand.name
        if (
            onward
            and is_change
            and objection.code == Cause.RESHAPING
            and "reshape" in definition.traits
        ):
            return onward._replace(distance=onward.distance + 1, reshape=node.id)
        return SearchResult("obstacle", node.id, 0, objection, beyond)

    def _best(self, edges: Iterable[Edge], direction: Direction) -> SearchResult | None:
        best, table = None, self._results[direction]
        for edge in edges:
            end, port = edge.far(direction)
            if edge.source.node not in self.flow.at_run_time:
                continue
            state = self.demand.state(port)
            found = (
                SearchResult("region", end, beyond=Region(end, state)) if state else table.get(end)
            )
            if found and (
                best is None or self._rank(found, direction) < self._rank(best, direction)
            ):
                best = found
        return best

    def _rank(self, found: SearchResult, direction: Direction) -> tuple[int, int]:
        """Order results, lowest first: a graph output first, an op that had a choice last."""
        returns = found.beyond is not None and found.beyond.state == self.demand.name
        if found.kind == "boundary":
            return (0 if direction == "down" and not found.distance else 4), found.distance
        if found.kind == "region":
            return (5 if returns else 2), found.distance
        return (1 if returns else 3), found.distance

    def _spread_anchors(self, direction: Direction) -> dict[int, int]:
        """Breadth first from every op that makes the demand: one way, then any way."""
        flow, demand = self.flow, self.demand

        def meets(port: Port) -> bool:
            return demand.state(port) == demand.name

        # A weight is stored as its reader wants it, so it demands nothing.
        running = (node for node in flow.ops if node.id in flow.at_run_time)
        anchors = {n.id: n.id for n in running if any(map(meets, n.ports)) and demand.is_made_by(n)}
        for ways in ((direction,), (direction, opposite(direction))):
            queue = deque(anchors)
            while queue:
                node = queue.popleft()
                for way in ways:
                    for edge in flow.edges[way][node]:
                        end = edge.far(way)[0]
                        is_new = end not in anchors and end in flow.at_run_time
                        if is_new and meets(edge.have) and meets(edge.want):
                            anchors[end] = anchors[node]
                            queue.append(end)
        return anchors
