"""An index of node ids: which steps edit a node, and which nodes it is ever linked to.

With it, a small part of the graph at any step can be found without reading the rest.
"""

from contextlib import suppress
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from passlens.engine.records import Snapshot, decode
from passlens.io.traces import pieces
from passlens.io.traces.indexes import LINK_NUMBER, LinkTable
from passlens.io.traces.pieces import Piece
from passlens_server.problems import ServiceError
from passlens_server.store.trace_folder import TraceFolder

Ids = NDArray[np.uint32]


class Links(NamedTuple):
    """Two tables, as columns: `steps[i]` edits `edited[i]`, and `later[i]` needs `earlier[i]`."""

    steps: Ids
    edited: Ids
    earlier: Ids
    later: Ids


def read_links(folder: TraceFolder, last: int, total: int) -> Links:
    """Read the index at least up to step `last`, of `total`. A missing part is built."""
    needed = [
        each for each in pieces.segments("links", total) if each.start < last or not each.stop
    ]
    segments = [_columns(read_link_segment(folder, piece)) for piece in needed]
    return Links(*map(np.concatenate, zip(*segments, strict=True)))


def read_link_segment(folder: TraceFolder, piece: Piece) -> bytes:
    """Read an encoded `LinkTable`, or build it."""
    with suppress(OSError, ServiceError):
        return folder.read(piece)
    table = LinkTable(() if piece.stop else decode(folder.snapshot_at(0), Snapshot).nodes)
    for record in folder.records(piece.start, piece.stop):
        table.add(record)
    content = table.encoded()
    if piece.stop % pieces.SEGMENT_STEPS == 0:
        folder.keep(piece, content)
    return content


def _columns(content: bytes) -> Links:
    numbers = np.frombuffer(content, LINK_NUMBER)
    edits, links = np.split(numbers[1:].reshape(-1, 2), [numbers[0]])
    return Links(*edits.T, *links.T)
