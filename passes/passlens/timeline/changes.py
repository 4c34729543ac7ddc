"""How one graph differs from another, once their nodes are matched."""

from collections.abc import Mapping
from functools import lru_cache

from msgspec import Struct

from passlens.io.ge import is_bookkeeping
from passlens.io.mindspore.attributes import BOOKKEEPING, DEBUG_NAME
from passlens.ir import Attrs, Dialect, Graph, Input, Node, Port, Ref
from passlens.timeline.matching import has_stable_names, match


class Difference(Struct, frozen=True):
    """Node names: the second graph's, except for those that were removed."""

    added: list[str]
    removed: list[str]
    changed: list[str]


def diff(old: Graph, new: Graph, *, bookkeeping: bool = False) -> Difference:
    """Compare two graphs node by node.

    With `bookkeeping`, attributes such as ids, offsets and streams count as changes too.
    """
    pairs, is_named = match(old, new), has_stable_names(old) and has_stable_names(new)
    ids = {node.id: pairs.get(node.id, -1 - node.id) for node in new}
    changed = []
    for node in new.current(sorted(pairs)):
        before = essence(old[pairs[node.id]], old.dialect, bookkeeping)
        after = essence(renumbered(node, ids), new.dialect, bookkeeping)
        after = after if is_named else labelled_like(after, before)
        if before != after.replace(inserted_by=before.inserted_by):
            changed.append(node.name)
    kept = set(pairs.values())
    return Difference(
        [node.name for node in new if node.id not in pairs],
        [node.name for node in old if node.id not in kept],
        changed,
    )


def renumbered(node: Node, ids: Mapping[int, int]) -> Node:
    inputs = [
        Input(edge.source and Ref(ids[edge.source.node], edge.source.index), edge.port)
        for edge in node.inputs
    ]
    return node.replace(
        id=ids[node.id],
        inputs=tuple(inputs),
        after=tuple([ids[earlier] for earlier in node.after]),
        owner=node.owner and Ref(ids[node.owner.node], node.owner.index),
    )


def labelled_like(node: Node, other: Node) -> Node:
    """A text dump gives names, scopes and source lines in some stages, and not in others."""
    return node.replace(name=other.name, scope=other.scope, source_lines=other.source_lines)


def essence(node: Node, dialect: Dialect, bookkeeping: bool) -> Node:
    """Remove from a node what does not count as a change, such as the order of control edges."""
    node = node.replace(after=tuple(sorted(node.after)))
    if bookkeeping:
        return node.replace(attrs=node.attrs.without(DEBUG_NAME))
    if any(port.attrs for port in node.ports):
        node = node.replace(
            inputs=tuple([Input(edge.source, _port(edge.port, dialect)) for edge in node.inputs]),
            outputs=tuple([_port(port, dialect) for port in node.outputs]),
        )
    return node.replace(attrs=_attrs(node.attrs, dialect))


def _port(port: Port, dialect: Dialect) -> Port:
    return port.replace(attrs=_attrs(port.attrs, dialect))


def _attrs(attrs: Attrs, dialect: Dialect) -> Attrs:
    return attrs.without(*_bookkeeping_keys(tuple(attrs), dialect))


@lru_cache(maxsize=4096)
def _bookkeeping_keys(keys: tuple[str, ...], dialect: Dialect) -> frozenset[str]:
    if dialect == "mindspore":
        return BOOKKEEPING.intersection(keys)
    return frozenset(key for key in keys if dialect == "ge" and is_bookkeeping(key))
