"""What happens in a step, as (kind, value) pairs. A breakpoint is a pattern over these.

They are read from the step's record, and need no graph.
"""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from functools import lru_cache
from itertools import chain, repeat
from typing import Literal

from passlens.engine.records import AddEdit, ChangeEdit, Patch, StepRecord
from passlens.engine.trace import Summary
from passlens.ir import Device, Port, Shape
from passlens.ir.formats import plain_format
from passlens.ir.shapes import is_static

Kind = Literal["pass", "rule", "node", "added", "removed", "format", "dtype", "shape", "warning"]
Event = tuple[Kind, str]
EventIndex = dict[Kind, dict[str, list[int]]]
"""For each kind and value, the steps at which it happens, in order."""
Naming = tuple[int, int, str]
"""From this step on, the node of this id has this name."""

_Side = tuple[str | None, Shape | None, str | None, Device | None]
"""The fields of a port that give events."""
_NO_PORT = Port()


class EventTable:
    """Collects the events of steps.

    Most steps repeat a rule and a change of a port, so those are turned into events only once.
    """

    def __init__(self) -> None:
        self.namings: list[Naming] = []
        self._nodes: defaultdict[str, list[int]] = defaultdict(list)
        self._rules: defaultdict[tuple[str, str], list[int]] = defaultdict(list)
        self._ports: defaultdict[tuple[_Side, _Side], list[int]] = defaultdict(list)
        self._others: defaultdict[Event, list[int]] = defaultdict(list)

    def add(self, record: StepRecord, begins_pass: bool) -> None:
        step, names = record.index, record.changed + record.added + record.removed
        self._rules[record.rule, record.reason.code].append(step)
        if begins_pass:
            self._others["pass", record.pass_name].append(step)
        if record.node is not None and record.node not in names:
            names.append(record.node)
        for edit in record.edits:
            if isinstance(edit, ChangeEdit):
                if edit.before.name:
                    names.append(edit.before.name)
                self._add_change(edit, step)
            elif isinstance(edit, AddEdit):
                self.namings.append((step, edit.node.id, edit.node.name))
                self._others["added", edit.node.op].append(step)
                for port in edit.node.ports:
                    self._add_port(_NO_PORT, port, step)
            else:
                self._others["removed", edit.node.op].append(step)
        for name in names:
            self._nodes[name].append(step)

    def events(self) -> Iterator[tuple[Event, list[int]]]:
        """Yield each event, perhaps several times, with steps at which it happens."""
        yield from self._others.items()
        for (rule, code), steps in self._rules.items():
            for value in (rule, code, rule.partition(":")[2] or rule):
                yield ("rule", value), steps
        for change, steps in self._ports.items():
            for event in _appearing(*change):
                yield event, steps

    def index(self) -> EventIndex:
        found: defaultdict[Event, set[int]] = defaultdict(set)
        for event, steps in self.events():
            found[event].update(steps)
        index: EventIndex = {"node": self._nodes}
        for (kind, value), numbers in found.items():
            index.setdefault(kind, {})[value] = sorted(numbers)
        return index

    def _add_change(self, edit: ChangeEdit, step: int) -> None:
        before, after = edit.before, edit.after
        if before.input and after.input:
            for at, edge in after.input.items():
                self._add_port(before.input[at].port, edge.port, step)
        if before.output and after.output:
            for at, port in after.output.items():
                self._add_port(before.output[at], port, step)
        if after.inputs or after.outputs:
            for old, new in zip(_whole_ports(before), _whole_ports(after), strict=True):
                for was, now in zip(chain(old, repeat(_NO_PORT)), new, strict=False):
                    self._add_port(was, now, step)
        if after.name:
            self.namings.append((step, edit.id, after.name))
        if before.op and after.op:
            self._others["removed", before.op].append(step)
            self._others["added", after.op].append(step)

    def _add_port(self, was: Port, now: Port, step: int) -> None:
        old = was.dtype, was.shape, was.format, was.device
        new = now.dtype, now.shape, now.format, now.device
        if old != new:
            self._ports[old, new].append(step)


def events_of(record: StepRecord, begins_pass: bool) -> set[Event]:
    table = EventTable()
    table.add(record, begins_pass)
    nodes: set[Event] = {("node", name) for name in table._nodes}
    return nodes.union(event for event, _ in table.events())


def table_of(
    records: Iterable[StepRecord], summary: Summary, pass_before: str | None = None
) -> EventTable:
    """Collect the events of consecutive steps. `pass_before` is the pass of the step before."""
    table, first_steps = EventTable(), {entry.first_step for entry in summary.passes}
    for record in records:
        table.add(record, record.index in first_steps or record.pass_name != pass_before)
        pass_before = record.pass_name
    return table


def warnings_of(summary: Summary) -> dict[str, list[int]]:
    """By code, the steps that have a warning. The failure of a run counts as one."""
    steps: dict[str, list[int]] = {"failure": [summary.error.step]} if summary.error else {}
    for warning in summary.warnings:
        steps.setdefault(warning.code, []).append(warning.step)
    return {code: sorted({min(n, summary.steps) for n in each}) for code, each in steps.items()}


def _whole_ports(patch: Patch) -> tuple[Sequence[Port], Sequence[Port]]:
    """The inputs and the outputs, which a patch holds whole where their number changes."""
    return [edge.port for edge in patch.inputs or ()], patch.outputs or ()


@lru_cache(maxsize=8192)
def _appearing(was: _Side, now: _Side) -> list[Event]:
    return sorted(_port_events(*now) - _port_events(*was))


def _port_events(
    dtype: str | None, shape: Shape | None, format: str | None, device: Device | None
) -> set[Event]:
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
    return {event for event in events if event[1]}


def _shape_value(shape: Shape) -> str:
    return ",".join(map(str, shape)) or "scalar"
