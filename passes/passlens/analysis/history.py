"""A node's history: the steps that created, changed, replaced and removed it."""

from collections.abc import Callable, Iterable, Iterator
from typing import Literal

from msgspec import Struct, field

from passlens.engine.events import Naming
from passlens.engine.records import AddEdit, ChangeEdit, RemoveEdit, StepRecord
from passlens.engine.step import Decline, Reason, Step
from passlens.engine.trace import Trace
from passlens.errors import UsageError
from passlens.ir import Node

Happening = Literal["created", "changed", "replaced", "removed"]


class HistoryEntry(Struct, frozen=True):
    step: int
    kind: Happening
    node: str
    """The node's name in that step."""
    related: list[str]
    """What a created node came from, or what took a replaced node's place."""
    pass_name: str = field(name="pass")
    rule: str
    reason: Reason
    """For a kernel choice, its facts hold the `candidates` and their scores."""


class History(Struct, frozen=True):
    node: str
    in_input: bool
    """Whether the node is in the graph at step 0."""
    entries: list[HistoryEntry]
    declines: list[Decline]
    """The rules that looked at the node and left it alone."""


def history(trace: Trace, node: str) -> History:
    """The history of every node that has this name at some step, under its other names too."""
    namings = [(0, each.id, each.name) for each in trace.first]
    namings += [naming for step in trace.steps for naming in _namings_in(step)]

    def records(ids: set[int], names: set[str]) -> Iterator[StepRecord]:
        for step in trace.steps:
            if any(edit.node.id in ids for edit in step.edits):
                yield StepRecord.of(step)

    def declines(names: set[str]) -> list[Decline]:
        return [each for each in trace.declines if each.node in names]

    return assemble(node, namings, records, declines)


def _namings_in(step: Step) -> Iterator[Naming]:
    for edit in step.edits:
        if (node := edit.after) and node.name != _name(edit.before):
            yield step.index, node.id, node.name


def assemble(
    node: str,
    namings: list[Naming],
    records: Callable[[set[int], set[str]], Iterable[StepRecord]],
    declines: Callable[[set[str]], list[Decline]],
) -> History:
    """`records` gives, in order, at least the steps that edit the nodes of these ids and names."""
    ids = {node_id for _, node_id, name in namings if name == node}
    if not ids:
        raise UsageError(f"no step of the trace has a node named '{node}'", field="node")
    own = [naming for naming in namings if naming[1] in ids]
    names = {name for _, _, name in own}
    found = [
        (record, *happened)
        for record in records(ids, names)
        for happened in map(_happening, record.edits)
        if happened[1] in ids
    ]
    name_at = _namer(namings, ids.union(*(related for *_, related in found)))
    entries = [
        HistoryEntry(
            record.index,
            kind,
            name_at(node_id, record.index),
            list(dict.fromkeys(filter(None, (name_at(each, record.index) for each in related)))),
            record.pass_name,
            record.rule,
            record.reason,
        )
        for record, kind, node_id, related in found
    ]
    return History(node, own[0][0] == 0, entries, declines(names))


def _name(node: Node | None) -> str | None:
    return node.name if node else None


def _happening(edit: AddEdit | RemoveEdit | ChangeEdit) -> tuple[Happening, int, tuple[int, ...]]:
    if isinstance(edit, AddEdit):
        return "created", edit.node.id, edit.origins
    if isinstance(edit, ChangeEdit):
        return "changed", edit.id, ()
    return "replaced" if edit.replaced_by else "removed", edit.node.id, edit.replaced_by


def _namer(namings: list[Naming], ids: set[int]) -> Callable[[int, int], str]:
    """A lookup of a name by id and step. It is empty for a node that existed only inside a step."""
    by_id: dict[int, list[Naming]] = {node_id: [] for node_id in ids}
    for naming in namings:
        if naming[1] in ids:
            by_id[naming[1]].append(naming)

    def name_at(node_id: int, step: int) -> str:
        return next((name for since, _, name in reversed(by_id[node_id]) if since <= step), "")

    return name_at
