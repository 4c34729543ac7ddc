"""A match: the nodes and tensors that a pattern found, and the edit that fuses them."""

from collections.abc import Hashable, Mapping, Sequence
from typing import Any

from passlens.engine.rewriter import Rewriter
from passlens.errors import UsageError, unknown_name
from passlens.ir import NO_ATTRS, Graph, Input, Node, Port, Ref
from passlens.ir.constant import Array


class Match:
    """`match["x"]` is the node that makes the tensor which the pattern names `x`.

    `nodes` are the matched ops, producers first, and `root` is the last of them.
    """

    def __init__(self, graph: Graph, edges: Mapping[Hashable, Input], nodes: Sequence[Node]):
        self.graph, self.nodes, self.root = graph, tuple(nodes), nodes[-1]
        self._edges: dict[str, Input] = {}
        self._producers: dict[str, Node] = {}
        for key, edge in edges.items():
            if isinstance(key, str) and edge.source:
                self._edges[key], self._producers[key] = edge, graph[edge.source.node]

    def __contains__(self, name: str) -> bool:
        """Whether the name was matched: one in an optional op or in another choice may not be."""
        return name in self._edges

    def __getitem__(self, name: str) -> Node:
        return self._producers[self._known(name)]

    def input(self, name: str) -> Input:
        """The tensor as the matched op reads it."""
        return self._edges[self._known(name)]

    def port(self, name: str) -> Port:
        return self.input(name).port

    def value(self, name: str) -> Array | None:
        """The elements of a small constant. None if it is large, has no values or is not one."""
        return self[name].small_value(self.graph.weights)

    def fuse(
        self,
        rewriter: Rewriter,
        op: str,
        inputs: Sequence[str | Input | Ref],
        attrs: Mapping[str, Any] = NO_ATTRS,
        *,
        into: str | None = None,
    ) -> Node:
        """Replace the matched ops by one, which has the root's outputs and readers.

        It keeps the name of the root, or of the op `into`. Constants that nothing reads any more
        are removed. The caller commits the step.
        """
        graph, root = rewriter.graph, self.root
        kept = self[into] if into else root
        if kept.id not in {node.id for node in self.nodes}:
            raise UsageError(f"'{into}' is not one of the pattern's ops, so it cannot be kept")
        edges = [self._edge(each) for each in inputs]
        names = [name for node in self.nodes for name in node.original_names or (node.name,)]
        rewriter.update(
            kept,
            op=op,
            domain=kept.domain if op == kept.op else "",
            attrs=attrs,
            inputs=edges,
            outputs=root.outputs,
            original_names=tuple(dict.fromkeys(names)),
        )
        if kept.id != root.id:
            for index in range(len(root.outputs)):
                rewriter.redirect(root.out(index), kept.out(index))
        self._remove_unread(rewriter, kept)
        return graph[kept.id]

    def _remove_unread(self, rewriter: Rewriter, kept: Node) -> None:
        graph = rewriter.graph
        sources = [edge.source.node for node in self.nodes for edge in node.inputs if edge.source]
        constants = [node.id for node in graph.current(sources) if node.is_fixed]
        for node in graph.current([*(each.id for each in reversed(self.nodes)), *constants]):
            if node.id != kept.id and not graph.is_used(node):
                rewriter.order_after(kept, node.after)
                rewriter.remove(node, [kept])

    def _edge(self, given: str | Input | Ref) -> Input:
        if isinstance(given, Ref):
            return Input(given, self.graph.port(given))
        return self.input(given) if isinstance(given, str) else given

    def _known(self, name: str) -> str:
        if name not in self._edges:
            raise UsageError(unknown_name("matched name", name, self._edges))
        return name
