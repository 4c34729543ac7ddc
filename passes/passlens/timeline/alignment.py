"""Following nodes through a lineage, so that each has one id and one name in all its stages."""

import re
from dataclasses import dataclass, field
from itertools import count

from msgspec.structs import replace

from passlens.ir import Graph, Node, Notice, Ref
from passlens.ir.names import UniqueNames
from passlens.timeline.changes import essence, labelled_like, renumbered
from passlens.timeline.matching import has_stable_names, match

_FULL_NAME = re.compile(r"-op\d+(/in\d+)?$")


@dataclass(slots=True)
class Change:
    """What one stage did to the graph, in the ids of the trace."""

    stage: str
    nodes: list[Node] = field(default_factory=list)
    """Those that it added or changed, as it left them."""
    removed: list[int] = field(default_factory=list)
    origins: dict[int, int] = field(default_factory=dict)
    """For a node that was added in another subgraph than it was removed from, its former id."""
    warnings: list[tuple[int | None, Notice]] = field(default_factory=list)
    since: str | None = None
    """If there is a gap before this stage, the last one before the gap."""

    @property
    def maker(self) -> str:
        """Who is credited with the nodes that the stage adds."""
        return f"{self.stage} or a gap before it" if self.since else self.stage

    def warn(self, code: str, message: str) -> None:
        self.warnings.append((None, Notice(code, message)))


class Alignment:
    """Takes the graphs of a lineage one by one, and keeps only how each differs from the last."""

    def __init__(self, first: Graph, *, bookkeeping: bool) -> None:
        self._bookkeeping = bookkeeping
        self._is_named = has_stable_names(first)
        self._first = self._last = first
        self._ids = {node.id: node.id for node in first}
        """The ids of the trace, by those of the last file."""
        self._fresh_ids = count(max(self._ids, default=0) + 1)
        self._nodes = {node.id: essence(node, first.dialect, bookkeeping) for node in first}
        self._first_nodes = list(self._nodes.values())
        self._labels = dict(self._nodes)

    def follow(self, graph: Graph, change: Change) -> None:
        pairs = match(self._last, graph)
        moved = {} if self._is_named else _moved(self._last, graph, pairs)
        ids = {
            node.id: self._ids[pairs[node.id]]
            if node.id in pairs and node.id not in moved
            else next(self._fresh_ids)
            for node in graph
        }
        change.origins = {ids[new]: self._ids[old] for new, old in moved.items()}
        nodes = {ids[node.id]: self._in_trace(renumbered(node, ids), change) for node in graph}
        change.nodes = [node for key, node in nodes.items() if node is not self._nodes.get(key)]
        change.removed = [key for key in self._nodes if key not in nodes]
        for notice in graph.warnings:
            node_id = ids[graph[notice.node].id] if notice.node and notice.node in graph else None
            change.warnings.append((node_id, notice))
        self._last, self._ids, self._nodes = graph, ids, nodes

    def finish(self, changes: list[Change]) -> Graph:
        """Return the first graph. If names are unstable, each node takes its last name."""
        first, nodes = self._first, self._first_nodes
        labels = {node.id: node for node in nodes}
        if not self._is_named:
            labels = self._final_labels()
            nodes = [labelled_like(node, labels[node.id]) for node in nodes]
            for change in changes:
                change.nodes = [labelled_like(node, labels[node.id]) for node in change.nodes]
        names = {node.name: labels[node.id].name for node in first}
        graph = Graph(nodes, name=first.name, dialect=first.dialect, attrs=first.attrs)
        if (focus := first.attrs.get("focus")) in names:
            graph.attrs = first.attrs.updated({"focus": names[focus]})
        graph.weights = first.weights
        graph.warnings = [replace(each, node=names.get(each.node or "")) for each in first.warnings]
        return graph

    def _in_trace(self, node: Node, change: Change) -> Node:
        """The very object of the stage before, if the node is unchanged."""
        node = essence(node, self._first.dialect, self._bookkeeping)
        earlier = self._nodes.get(node.id)
        if not self._is_named:
            self._note_label(node)
            node = labelled_like(node, earlier or node)
        # A node that was only inlined was made by whoever made its original.
        original = earlier or self._nodes.get(change.origins.get(node.id, -1))
        node = node.replace(inserted_by=original.inserted_by if original else change.maker)
        return earlier if earlier is not None and earlier == node else node

    def _note_label(self, node: Node) -> None:
        known = self._labels.get(node.id, node)
        self._labels[node.id] = node.replace(
            name=node.name if _FULL_NAME.search(node.name) else known.name,
            scope=node.scope or known.scope,
            source_lines=node.source_lines or known.source_lines,
        )

    def _final_labels(self) -> dict[int, Node]:
        """The nodes of the last stage choose first, as theirs are the names in a profile."""
        names = UniqueNames(node.name for node in self._labels.values())
        in_turn = (self._labels[key] for key in dict.fromkeys([*self._nodes, *self._labels]))
        return {node.id: node.replace(name=names.claim(node.name)) for node in in_turn}


def _moved(old: Graph, new: Graph, pairs: dict[int, int]) -> dict[int, int]:
    """The pairs that do not sit in the same subgraph. MindSpore inlines by copying."""
    moved: dict[int, int] = {}
    pending = new.members(None)
    for node in pending:
        for index in range(len(node.subgraphs)):
            pending += new.members(Ref(node.id, index))
        if node.id in pairs:
            before, owner = old[pairs[node.id]], node.owner
            if owner:
                holder = -1 if owner.node in moved else pairs.get(owner.node, -1)
                owner = Ref(holder, owner.index)
            if before.owner != owner or len(before.subgraphs) != len(node.subgraphs):
                moved[node.id] = before.id
    return moved
