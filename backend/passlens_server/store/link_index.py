"""An index of node ids: which steps edit a node, and which nodes it is ever linked to.

With it, a small part of the graph at any step can be found without reading the rest.
"""

from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from passlens.engine.records import AddEdit, ChangeEdit, Snapshot, StepRecord, decode
from passlens.ir import Input, Node, Ref
from passlens_server.problems import ServiceError
from passlens_server.store.files import read_compressed, write_compressed
from passlens_server.store.trace_folder import TraceFolder

SEGMENT_STEPS = 8192

Ids = NDArray[np.uint32]
_STORED_AS = "<u4"


class Links(NamedTuple):
    """Two tables, as columns: `steps[i]` edits `edited[i]`, and `later[i]` needs `earlier[i]`."""

    steps: Ids
    edited: Ids
    earlier: Ids
    later: Ids


def read_links(folder: TraceFolder, last: int, total: int) -> Links:
    """Read the index at least up to step `last`, of `total`. A missing part is built."""
    starts = range(0, last, SEGMENT_STEPS)
    spans = [(0, 0), *((after, min(after + SEGMENT_STEPS, total)) for after in starts)]
    segments = [_segment(folder, *span) for span in spans]
    return Links(*map(np.concatenate, zip(*segments, strict=True)))


class LinkWriter:
    """Indexes the first graph, and then each segment of steps, while they are in memory."""

    def __init__(self, folder: TraceFolder, first: Iterable[Node]) -> None:
        self._folder = folder
        self._after = self._last = 0
        self._table = _Table.of_graph(first)
        self.finish()

    def add(self, record: StepRecord) -> None:
        self._table.add_step(record)
        self._last = record.index
        if record.index % SEGMENT_STEPS == 0:
            self.finish()

    def finish(self) -> None:
        if self._last > self._after or not self._last:
            _keep(_path(self._folder, self._after, self._last), self._table.encoded())
        self._table, self._after = _Table(), self._last


class _Table:
    """A segment as it is stored: the number of edits, their pairs, and then the links' pairs."""

    def __init__(self) -> None:
        self._edits: list[int] = []
        self._links: list[int] = []

    @classmethod
    def of_graph(cls, nodes: Iterable[Node]) -> "_Table":
        table = cls()
        for node in nodes:
            table._link(node.id, node.inputs, node.after, node.owner)
        return table

    def add_step(self, record: StepRecord) -> None:
        for edit in record.edits:
            if isinstance(edit, ChangeEdit):
                self._edits += record.index, edit.id
                patch = edit.after
                if patch.input or patch.inputs or patch.after or patch.owner:
                    self._link(edit.id, _rewired(edit), patch.after or (), patch.owner or None)
            else:
                node = edit.node
                self._edits += record.index, node.id
                if isinstance(edit, AddEdit):
                    self._link(node.id, node.inputs, node.after, node.owner)

    def encoded(self) -> bytes:
        return np.array([len(self._edits) // 2, *self._edits, *self._links], _STORED_AS).tobytes()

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


def _rewired(edit: ChangeEdit) -> Iterator[Input]:
    yield from edit.after.inputs or ()
    old = edit.before.input or {}
    for index, edge in (edit.after.input or {}).items():
        if index not in old or old[index].source != edge.source:
            yield edge


def _segment(folder: TraceFolder, after: int, last: int) -> Links:
    path = _path(folder, after, last)
    try:
        content = read_compressed(path)
    except (OSError, ServiceError):
        content = _built(folder, after, last)
        if last % SEGMENT_STEPS == 0:
            _keep(path, content)
    numbers = np.frombuffer(content, _STORED_AS)
    edits, links = np.split(numbers[1:].reshape(-1, 2), [numbers[0]])
    return Links(*edits.T, *links.T)


def _built(folder: TraceFolder, after: int, last: int) -> bytes:
    table = _Table.of_graph(() if last else decode(folder.snapshot_at(0), Snapshot).nodes)
    for record in folder.records(after, last):
        table.add_step(record)
    return table.encoded()


def _path(folder: TraceFolder, after: int, last: int) -> Path:
    return folder.path / f"links-{after}-{last}.gz"


def _keep(path: Path, content: bytes) -> None:
    """Two workers may do this at once, and a full disk only makes the next question slower."""
    with suppress(OSError):
        write_compressed(path, content)
