"""Reading an uploaded graph, and opening it again for a run."""

from functools import cached_property
from pathlib import Path

from msgspec import Struct

from passlens.api import resolve_settings
from passlens.engine.records import Snapshot, decode, encode
from passlens.io.reading import read_source
from passlens.io.source import Source
from passlens.ir import Graph, Node, Notice, Port, WeightSource
from passlens.ir.constant import Array
from passlens.ops import definition_of
from passlens_server.models import GraphFacts, GraphInput
from passlens_server.store.files import write_compressed, write_whole
from passlens_server.store.trace_folder import TraceFolder

_ORIGIN = "origin.json"


class Origin(Struct):
    """How to read a graph's file again. Only a file named on the command line has `weights_in`."""

    stored_as: str
    name: str
    weights_in: str | None = None
    warnings: list[Notice] = []

    def read(self, folder: Path) -> Graph:
        weights_in = Path(self.weights_in) if self.weights_in else None
        return read_source(Source(folder / self.stored_as, self.name, weights_in))


class _WeightsOnDemand:
    def __init__(self, folder: Path, origin: Origin) -> None:
        self._folder = folder
        self._origin = origin

    def load(self, key: str) -> Array | None:
        return None if self._source is None else self._source.load(key)

    @cached_property
    def _source(self) -> WeightSource | None:
        return self._origin.read(self._folder).weights


def parse_graph(folder: Path, origin: Origin) -> GraphFacts:
    graph = origin.read(folder)
    origin.warnings = graph.warnings
    write_compressed(TraceFolder(folder).checkpoint_path(0), encode(Snapshot.of(graph)))
    write_whole(folder / _ORIGIN, encode(origin))
    defaults = resolve_settings(graph)
    return GraphFacts(
        name=graph.name,
        dialect=graph.dialect,
        nodes=graph.node_count,
        transdata=graph.transdata_count,
        casts=graph.cast_count,
        default_pipeline=defaults.pipeline or "",
        default_target=defaults.target,
        inputs=[_input(node) for node in graph.members(None) if definition_of(node).name == "Data"],
        warnings=graph.warnings,
    )


def open_graph(folder: Path) -> Graph:
    """A stored graph with its warnings. Its file is read again only if a weight is asked for."""
    origin = decode((folder / _ORIGIN).read_bytes(), Origin)
    graph = TraceFolder(folder).graph_at(0)
    graph.warnings, graph.weights = origin.warnings, _WeightsOnDemand(folder, origin)
    return graph


def _input(node: Node) -> GraphInput:
    port = node.outputs[0] if node.outputs else Port()
    return GraphInput(node.name, port.dtype, port.shape)
