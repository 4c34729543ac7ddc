"""The sentences of a dump's steps. They say what a change looks like; no file gives its cause.

A fact holds a node's label (`wording.name`), except where it holds the full name for a link.
"""

from collections.abc import Callable
from typing import Any

from passlens.engine import Reason, reason
from passlens.timeline.clause_texts import CODES, Clause, clause_text
from passlens.timeline.wording import a, introduced, listed, short, were


@reason("conversion-inserted")
def conversion_inserted(
    *, op: str, producer: str, consumer: str, aspect: str, labels: dict[str, str], **ends: str
) -> str:
    """`ends` are `from` and `to`. There is an `origin` label if the consumer reads `to`."""
    was, now = ends["from"], ends["to"]
    if not aspect:
        return f"Between {labels['producer']} and {labels['consumer']}, {a(op)} was inserted."
    if "origin" in labels:
        need = f"{labels['consumer']} reads {now}, but {labels['origin']} is {was}"
        return f"{need}: {a(op)} was inserted."
    return f"{labels['producer']} gives {was}: {a(op)} to {now} was inserted after it."


@reason("fused")
def fused(*, node: str, members: list[str], labels: list[str]) -> str:
    return f"{listed(labels)} {were(len(labels))} fused into {node}."


@reason("replaced")
def replaced(
    *,
    node: str,
    op: str,
    labels: list[str],
    members: list[str] | None = None,
    replaced: list[str] | None = None,
    nested: int = 0,
) -> str:
    """Say which nodes a new one replaced. With `members`, the file itself names them."""
    if members:
        return f"{listed(labels)} became {node}, {a(op)}."
    inner = f", and of {nested:,} nodes in subgraphs" if nested else ""
    return f"{introduced(node, op)} took the place of {listed(labels)}{inner}."


@reason("folded")
def folded(
    *,
    node: str,
    reader: str,
    replaced: list[str],
    ops: list[tuple[str, int]],
    weights: list[str],
    layout: str | None,
) -> str:
    work = listed(f"the {op}" if count == 1 else f"{count} {op} nodes" for op, count in ops)
    text = f"{work} of {listed(weights)}" if weights else work
    text += f" {were(sum(count for _, count in ops))} computed at compile time: "
    text += f"{reader} now reads the constant {node}"
    text += f", stored as {layout}." if layout else "."
    return text[0].upper() + text[1:]


_PURPOSES = {
    "Load": "to read the parameter in order with the writes to it",
    "UpdateState": "to keep side effects in order",
    "Depend": "to force an order of execution",
    "TensorMove": "to copy the tensor into memory of its own",
}


@reason("added")
def added(
    *,
    node: str,
    op: str,
    canonical_op: str,
    producers: list[str],
    reader: str | None,
    subgraphs: list[str],
) -> str:
    text = f"{introduced(node, op)} was added"
    if producers:
        text += f" after {listed(producers)}"
    if reader:
        text += f" for {reader}"
    if purpose := _PURPOSES.get(canonical_op):
        text += f", {purpose}"
    if subgraphs:
        text += f"; it holds {listed(map(short, subgraphs))}"
    return f"{text}."


@reason("inlined")
def inlined(*, node: str, source: str | None, target: str | None) -> str:
    """`source` and `target` are subgraphs; None is the main graph."""
    was, now = ("the main graph" if each is None else each for each in (source, target))
    return f"{node} was {'moved' if source is None else 'inlined'} from {was} into {now}."


@reason("removed")
def removed(*, labels: list[str], nested: int) -> str:
    inner = f", with {nested:,} nodes in subgraphs" if nested > 0 else ""
    return f"{listed(labels)} {were(len(labels))} removed as unused{inner}."


@reason("eliminated")
def eliminated(
    *,
    node: str,
    replaced: list[str],
    labels: list[str],
    producers: list[str] | None = None,
    clauses: list[Clause] | None = None,
    values: list[str] | None = None,
) -> str:
    """Say which nodes were removed, and the new `producers` or `clauses` of their reader."""
    if producers:
        rest = f"{node} now reads {listed(producers)}."
    else:
        rest = _change_text(node=node, clauses=clauses or [], values=values)
    return f"{listed(labels)} {were(len(labels))} removed: {rest}"


@reason("rebuilt")
def rebuilt(*, added: int, removed: int, changed: int) -> str:
    counts = f"{added:,} added, {removed:,} removed and {changed:,} moved or changed"
    return f"The graph was rearranged as a whole, with nodes {counts}."


def _change_text(*, node: str, clauses: list[Clause], values: list[str] | None = None) -> str:
    return f"{node} {'; it '.join(clause_text(each, values) for each in clauses)}."


_CHANGES: dict[str, Callable[..., Reason]] = {
    code: reason(code)(_change_text) for code in dict.fromkeys(CODES.values())
}


def changed(*, clauses: list[Clause], **facts: Any) -> Reason:
    """The first clause gives the code."""
    return _CHANGES[CODES[clauses[0]["kind"]]](clauses=clauses, **facts)
