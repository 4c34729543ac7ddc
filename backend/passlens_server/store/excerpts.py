"""The surroundings of a few steps, in a time that hardly depends on the size of the graph."""

from collections.abc import Sequence

import numpy as np

from passlens_server.store.link_index import Ids, Links, read_links
from passlens_server.store.trace_folder import TraceFolder

_MOST_HOPS = 8
_ENOUGH_NODES = 200
_HUB_LINKS = 32
"""A node with more links, such as a mask that feeds every layer, brings in no neighbours."""


def excerpt(
    folder: TraceFolder, after: int, last: int, total: int, near: Sequence[int] = ()
) -> bytes:
    """Encode a part of the `Snapshot` at step `after`.

    It holds the nodes that the steps up to `last` edit, those in `near`, and their surroundings.
    """
    links = read_links(folder, last, total)
    edited = links.edited[(after < links.steps) & (links.steps <= last)]
    ids = _around(np.union1d(edited, np.array(near, edited.dtype)), links)
    steps = links.steps[(links.steps <= after) & np.isin(links.edited, ids)]
    return folder.part_of_snapshot(set(ids.tolist()), np.unique(steps).tolist())


def _around(centre: Ids, links: Links) -> Ids:
    """Find the nodes a few links away. Links of any time count, so some nodes may be gone."""
    found = ring = centre
    for _ in range(_MOST_HOPS):
        readers = _neighbours(ring, links.earlier, links.later)
        producers = _neighbours(ring, links.later, links.earlier)
        ring = np.setdiff1d(np.union1d(readers, producers), found)
        found = np.union1d(found, ring)
        if not len(ring) or len(found) >= len(centre) + _ENOUGH_NODES:
            break
    return found


def _neighbours(ring: Ids, near: Ids, far: Ids) -> Ids:
    rows = np.flatnonzero(np.isin(near, ring))
    _, node, counts = np.unique(near[rows], return_inverse=True, return_counts=True)
    return far[rows[counts[node] <= _HUB_LINKS]]
