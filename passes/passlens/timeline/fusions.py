"""The fusion counts that belong to each lineage of a dump."""

from collections.abc import Mapping, Sequence

from passlens.io.ge.fusion_result import FusionCount
from passlens.timeline.files import lies_in


def fusions_of(
    graph: str, folder: str, by_folder: Mapping[str, Sequence[FusionCount]]
) -> tuple[FusionCount, ...]:
    """Choose the counts of a graph, named as in `graph_3`, from the files in or above its folder.

    A graph without an id, such as a compiled model's, takes them only if they are of one graph.
    """
    around = [each for each in by_folder if lies_in(folder, each)]
    if not around and len(by_folder) != 1:
        return ()
    counts = by_folder[max(around or by_folder, key=len)]
    prefix, _, graph_id = graph.rpartition("_")
    if prefix.endswith("graph") and graph_id.isdecimal():
        return tuple(each for each in counts if each.graph.rpartition("_")[2] in (graph_id, ""))
    return tuple(counts) if len({each.graph for each in counts}) == 1 else ()
