"""The two indexes of a segment of steps, as they are stored: of events, and of links."""

from collections.abc import Iterable

import numpy as np
from msgspec import Raw, Struct

from passlens.engine.events import EventTable, Kind
from passlens.engine.records import AddEdit, ChangeEdit, StepRecord, encode
from passlens.ir import Input, Node, Ref

LINK_NUMBER = "<u4"


class EventSegment(Struct):
    """The parts stay encoded, since a question needs only one or two of them."""

    events: dict[Kind, Raw]
    namings: Raw


def encode_events(table: EventTable) -> bytes:
    return encode({"events": table.index(), "namings": table.namings})


def encode_names(first: Iterable[Node]) -> bytes:
    """Encode the `EventSegment` of the first graph."""
    return encode({"events": {}, "namings": [(0, node.id, node.name) for node in first]})


class LinkTable:
    """Which steps edit a node, and which nodes it is ever linked to, by id.

    It is stored as the number of edits, their (step, node) pairs, and then (earlier, later) pairs.
    """

    def __init__(self, first: Iterable[Node] = ()) -> None:
        self._edits: list[int] = []
        self._links: list[int] = []
        for node in first:
            self._link(node.id, node.inputs, node.after, node.owner)

    def add(self, record: StepRecord) -> None:
        for edit in record.edits:
            if isinstance(edit, ChangeEdit):
                self._edits += record.index, edit.id
                old, new = edit.before, edit.after
                if old.input and new.input:
                    for at, edge in new.input.items():
                        if edge.source and edge.source != old.input[at].source:
                            self._links += edge.source.node, edit.id
                if new.inputs or new.after or new.owner:
                    self._link(edit.id, new.inputs or (), new.after or (), new.owner or None)
            else:
                node = edit.node
                self._edits += record.index, node.id
                if isinstance(edit, AddEdit):
                    self._link(node.id, node.inputs, node.after, node.owner)

    def encoded(self) -> bytes:
        return np.array([len(self._edits) // 2, *self._edits, *self._links], LINK_NUMBER).tobytes()

    def _link(
        self, node_id: int, inputs: Iterable[Input], after: Iterable[int], owner: Ref | None
    ) -> None:
        for edge in inputs:
            if edge.source:
                self._links += edge.source.node, node_id
        for earlier in after:
            self._links += earlier, node_id
        if owner:
            self._links += owner.node, node_id
