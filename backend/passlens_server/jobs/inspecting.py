"""What the page asks about a stored graph or a step of a run, beyond its nodes."""

from pathlib import Path

from passlens.analysis.format_map import format_map
from passlens.analysis.weights import weight_facts
from passlens.engine.records import Snapshot, encode
from passlens.errors import UsageError
from passlens.inner_shapes import with_inner_shapes
from passlens.io.reading import collector_paused
from passlens_server.jobs.graphs import open_graph
from passlens_server.store.trace_folder import TraceFolder


def format_map_at(folder: Path, step: int) -> bytes:
    with collector_paused():
        return encode(format_map(TraceFolder(folder).graph_at(step)))


def weight_at(folder: Path, step: int, graph_folder: Path | None, name: str) -> bytes:
    """Only a run of a stored graph has a file with weights, in `graph_folder`."""
    graph = TraceFolder(folder).graph_at(step)
    if name not in graph or graph[name].constant is None:
        raise UsageError(f"there is no constant named '{name}'", field="node")
    if graph_folder:
        graph.weights = open_graph(graph_folder).weights
    return encode(weight_facts(graph, graph[name]))


def snapshot_with_shapes(folder: Path) -> bytes:
    with collector_paused():
        return encode(Snapshot.of(with_inner_shapes(open_graph(folder))))
