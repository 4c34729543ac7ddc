"""Which node of one graph is which node of the next.

Names settle it, except in MindSpore's text dumps, where no printed identifier is both unique and
stable. There the surest keys go first, and each match is carried on to its neighbours.
"""

from collections import deque
from collections.abc import Callable, Hashable, Iterable, Iterator

from passlens.io.mindspore.attributes import DEBUG_NAME
from passlens.ir import Graph, Node, Ref

Key = Callable[[Node], Hashable]


def has_stable_names(graph: Graph) -> bool:
    return graph.dialect != "mindspore" or not any(DEBUG_NAME in node.attrs for node in graph)


def match(old: Graph, new: Graph) -> dict[int, int]:
    """Map the id of each node of `new` that was there before to its id in `old`."""
    if has_stable_names(old) and has_stable_names(new):
        return {node.id: old[node.name].id for node in new if node.name in old}
    matcher = _Matcher(old, new)
    matcher.pair_anywhere(_parameter_name)
    matcher.pair_anywhere(_debug_name)
    matcher.pair_anywhere(_debug_name_in_scope)
    matcher.spread(_debug_name)
    matcher.pair_anywhere(_full_name)
    matcher.pair_anywhere(_debug_name_in_scope, in_order=True)
    matcher.spread(_debug_name)
    matcher.pair_anywhere(_type_in_scope)
    matcher.spread(_type_in_scope)
    matcher.pair_anywhere(_type_in_scope, in_order=True)
    matcher.spread(_kind)
    return matcher.pairs


def _kind(node: Node) -> Hashable:
    """What two nodes must share to be the same: a compiler's Cast is never the model's."""
    return node.op, node.inserted_by, node.constant is not None and not is_literal(node)


def _parameter_name(node: Node) -> Hashable:
    return node.name if node.synthetic and node.owner is None else None


def _debug_name(node: Node) -> Hashable:
    return _kind(node), node.attrs.get(DEBUG_NAME)


def _debug_name_in_scope(node: Node) -> Hashable:
    return _debug_name(node), node.scope


def _full_name(node: Node) -> Hashable:
    return (_kind(node), node.name) if "-op" in node.name else None


def _type_in_scope(node: Node) -> Hashable:
    return _kind(node), node.scope, tuple([(port.dtype, port.shape) for port in node.outputs])


class _Matcher:
    def __init__(self, old: Graph, new: Graph) -> None:
        self.pairs: dict[int, int] = {}
        self._old, self._new = old, new
        self._taken: set[int] = set()

    def pair_anywhere(self, key: Key, *, in_order: bool = False) -> None:
        """Pair the nodes that are alone with their key, or else, `in_order`, equally many."""

        def keyed(graph: Graph) -> Iterator[tuple[Hashable, Node]]:
            return ((key(node), node) for node in graph if not is_literal(node))

        if len(self.pairs) < min(len(self._old), len(self._new)):
            self._pair(keyed(self._old), keyed(self._new), in_order=in_order)

    def spread(self, key: Key) -> None:
        """Pair the neighbours of matched nodes that have the same place and the same key."""
        pending = deque(self.pairs)
        while pending and len(self.pairs) < min(len(self._old), len(self._new)):
            new = self._new[pending.popleft()]
            old = self._old[self.pairs[new.id]]
            before = (((place, key(node)), node) for place, node in _around(self._old, old))
            after = (((place, key(node)), node) for place, node in _around(self._new, new))
            pending += self._pair(before, after, in_order=False)

    def _pair(
        self,
        before: Iterable[tuple[Hashable, Node]],
        after: Iterable[tuple[Hashable, Node]],
        *,
        in_order: bool,
    ) -> list[int]:
        groups: dict[Hashable, tuple[list[int], list[int]]] = {}
        for key, node in after:
            if key is not None and node.id not in self.pairs:
                groups.setdefault(key, ([], []))[1].append(node.id)
        for key, node in before if groups else ():
            if key in groups and node.id not in self._taken:
                groups[key][0].append(node.id)
        paired = []
        for olds, news in groups.values():
            if len(olds) == len(news) and (in_order or len(olds) == 1):
                for old, new in zip(olds, news, strict=True):
                    if old not in self._taken and new not in self.pairs:
                        self.pairs[new] = old
                        self._taken.add(old)
                        paired.append(new)
        return paired


def is_literal(node: Node) -> bool:
    """Whether it is a constant written in place, which only its reader identifies."""
    return node.synthetic and node.constant is not None and node.constant.kind != "parameter"


def _around(graph: Graph, node: Node) -> Iterator[tuple[Hashable, Node]]:
    """A node's producers, readers, holder and the nodes it holds, each with its place."""
    for index, edge in enumerate(node.inputs):
        if edge.source:
            yield ("input", index), graph[edge.source.node]
    for index in range(len(node.outputs)):
        for use in graph.uses(node.out(index)):
            yield ("reader", index, use.index), graph[use.node]
    for index in range(len(node.subgraphs)):
        members = graph.members(Ref(node.id, index))
        for position, member in enumerate(members):
            yield ("member", index, position if member.op == "Data" else None), member
    if node.owner:
        yield ("holder", node.owner.index), graph[node.owner.node]
