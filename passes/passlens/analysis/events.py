"""What happens in a step, as (kind, value) pairs. A breakpoint is a pattern over these.

They are read alike from a live `Step` and from its stored record, and need no graph.
"""

from collections.abc import Iterable, Iterator, Sequence
from functools import lru_cache
from typing import Literal

from passlens.engine.records import AddEdit, ChangeEdit, Patch, RemoveEdit, StepRecord
from passlens.engine.step import Edit, Step
from passlens.engine.trace import Summary
from passlens.ir import Device, Node, Port, Shape
from passlens.ir.formats import plain_format
from passlens.ir.shapes import is_static

Kind = Literal["pass", "rule", "node", "added", "removed", "format", "dtype", "shape", "warning"]
Event = tuple[Kind, str]
Side = Node | Patch | None
"""A node before or after an edit. A patch holds only the fields that differ."""

EventIndex = dict[Kind, dict[str, list[int]]]
"""For each kind and value, the steps at which it happens, in order."""


def events_of(step: Step | StepRecord, pass_before: str | None) -> set[Event]:
    """`pass_before` is the pass of the step before, or None if this step begins an entry."""
    events: set[Event] = {("rule", step.rule), ("rule", step.reason.code)}
    events.add(("rule", step.rule.partition(":")[2] or step.rule))
    if step.pass_name != pass_before:
        events.add(("pass", step.pass_name))
    if step.node is not None:
        events.add(("node", step.node))
    for name in step.changed:
        events.add(("node", name))
    for edit in step.edits:
        before, after = sides(edit)
        for side, other, kind in ((before, after, _REMOVED), (after, before, _ADDED)):
            if side is None:
                continue
            if side.name:
                events.add(("node", side.name))
            if side.op and (other is None or other.op != side.op):
                events.add((kind, side.op))
        if after is not None:
            for was, now in _port_pairs(before, after):
                events |= _appearing(was, now)
    return events


def index_of(
    steps: Iterable[Step | StepRecord], first_steps: Iterable[int], pass_before: str | None = None
) -> EventIndex:
    """`first_steps` are the steps that begin an entry of the trace."""
    index: EventIndex = {}
    beginnings = set(first_steps)
    for step in steps:
        number = step.index
        for kind, value in events_of(step, None if number in beginnings else pass_before):
            index.setdefault(kind, {}).setdefault(value, []).append(number)
        pass_before = step.pass_name
    return index


def warnings_of(summary: Summary) -> dict[str, list[int]]:
    """By code, the steps that have a warning. The failure of a run counts as one."""
    steps: dict[str, list[int]] = {"failure": [summary.error.step]} if summary.error else {}
    for warning in summary.warnings:
        steps.setdefault(warning.code, []).append(warning.step)
    return {code: sorted({min(n, summary.steps) for n in each}) for code, each in steps.items()}


def sides(edit: Edit | AddEdit | RemoveEdit | ChangeEdit) -> tuple[Side, Side]:
    if isinstance(edit, AddEdit):
        return None, edit.node
    if isinstance(edit, RemoveEdit):
        return edit.node, None
    return edit.before, edit.after


_ADDED: Kind = "added"
_REMOVED: Kind = "removed"
_NO_PORT = Port()


def _port_pairs(before: Side, after: Node | Patch) -> Iterator[tuple[Port, Port]]:
    """Each port that may have changed, as it was and as it is."""
    if after.inputs and (before is None or before.inputs is not after.inputs):
        old = [edge.port for edge in (before and before.inputs) or ()]
        yield from _by_position(old, [edge.port for edge in after.inputs])
    if after.outputs:
        yield from _by_position((before and before.outputs) or (), after.outputs)
    if isinstance(before, Patch) and isinstance(after, Patch):
        if before.input and after.input:
            yield from ((before.input[at].port, edge.port) for at, edge in after.input.items())
        if before.output and after.output:
            yield from ((before.output[at], port) for at, port in after.output.items())


def _by_position(old: Sequence[Port], new: Sequence[Port]) -> Iterator[tuple[Port, Port]]:
    for position, now in enumerate(new):
        was = old[position] if position < len(old) else _NO_PORT
        if was is not now:
            yield was, now


def _appearing(was: Port, now: Port) -> frozenset[Event]:
    old = _port_events(was.dtype, was.shape, was.format, was.device)
    return _port_events(now.dtype, now.shape, now.format, now.device) - old


@lru_cache(maxsize=8192)
def _port_events(
    dtype: str | None, shape: Shape | None, format: str | None, device: Device | None
) -> frozenset[Event]:
    """The events that a port gives, on its logical side and on the device's."""
    if format is None and shape is not None:
        format = plain_format(shape)
    events: set[Event] = set()
    for side in (Device(dtype, format or "", shape), device):
        if side is None:
            continue
        events |= {("dtype", side.dtype or ""), ("format", side.format)}
        if side.shape is not None:
            events.add(("shape", _shape_value(side.shape)))
            events.add(("shape", "" if is_static(side.shape) else "dynamic"))
    return frozenset(event for event in events if event[1])


def _shape_value(shape: Shape) -> str:
    return ",".join(map(str, shape)) or "scalar"
