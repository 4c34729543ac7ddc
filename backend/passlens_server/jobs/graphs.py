"""Reading an uploaded graph, and opening it again for a run."""

from collections.abc import Iterator
from pathlib import Path

from msgspec import Struct
from msgspec.structs import replace

from passlens.api import resolve_settings
from passlens.engine.records import Snapshot, encode
from passlens.io.onnx.original import file_of
from passlens.io.reading import read_source
from passlens.io.source import Source
from passlens.io.weights_on_demand import WeightsOnDemand
from passlens.ir import Graph, Node, Notice, Port, WeightSource
from passlens.ir.added_weights import AddedWeights
from passlens.ir.constant import Array
from passlens.ir.shapes import element_count
from passlens.ops.finding import ids_where
from passlens_server.models import GraphFacts, GraphInput
from passlens_server.store.files import read_record, share, sync, write_compressed, write_whole
from passlens_server.store.trace_folder import TraceFolder
from passlens_server.store.weight_folder import WeightFolder
from passlens_server.workers.child import free_later

_ORIGIN = "origin.json"


class Origin(Struct):
    """How to read a graph's file again. Only a file named on the command line has `weights_in`."""

    stored_as: str
    name: str
    weights_in: str | None = None
    warnings: list[Notice] = []
    is_edited: bool = False
    """The graph is the user's edit of the file's, and takes only weights from the file."""
    beside: dict[str, str] = {}
    """The uploaded weight files: how each is stored, by the name that the model uses."""

    def read(self, folder: Path) -> Graph:
        weights_in = Path(self.weights_in) if self.weights_in else None
        beside = {name: folder / stored_as for name, stored_as in self.beside.items()}
        path = folder / self.stored_as
        return read_source(Source(path, self.name, weights_in, beside=beside, is_kept=True))

    @property
    def files(self) -> list[str]:
        return [self.stored_as, *self.beside.values()]


def parse_graph(folder: Path, origin: Origin) -> GraphFacts:
    graph = origin.read(folder)
    origin.warnings = graph.warnings
    used = file_of(graph).weights.files.found
    for name in [
        name for name, stored_as in origin.beside.items() if folder / stored_as not in used
    ]:
        (folder / origin.beside.pop(name)).unlink()
    for name in origin.files:
        sync(folder / name)
    write_whole(folder / _ORIGIN, encode(origin))
    return _store(folder, graph)


def copy_graph(folder: Path, run_folder: Path, step: int, graph_folder: Path | None) -> GraphFacts:
    """Store the graph at a run's step. It shares the file, and so the weights, of the run's own."""
    if graph_folder and (origin := _origin_in(graph_folder)):
        for name in (*origin.files, _ORIGIN):
            share(graph_folder / name, folder / name)
        WeightFolder(graph_folder).share_with(folder)
    return _store(folder, TraceFolder(run_folder).graph_at(step))


def parse_edited_graph(folder: Path, text: Origin, source_folder: Path) -> GraphFacts:
    """Store an edit of the graph in `source_folder`. It shares that graph's file and weights."""
    graph = text.read(folder)
    if origin := _origin_in(source_folder):
        (folder / text.stored_as).unlink()
        for name in origin.files:
            share(source_folder / name, folder / name)
        graph.warnings += _resized_weights(graph, TraceFolder(source_folder).graph_at(0))
        text = replace(origin, is_edited=True)
    else:
        sync(folder / text.stored_as)
    WeightFolder(source_folder).share_with(folder)
    write_whole(folder / _ORIGIN, encode(replace(text, warnings=graph.warnings)))
    return _store(folder, graph)


def _resized_weights(edited: Graph, source: Graph) -> Iterator[Notice]:
    def stored(graph: Graph) -> Iterator[tuple[Node, str, int | None]]:
        for node in graph:
            if node.operand and (key := node.operand.constant.stored):
                yield node, key, element_count(node.operand.shape)

    counts = {key: count for _, key, count in stored(source)}
    for node, key, count in stored(edited):
        if counts.get(key) != count:
            message = f"{node.name} has no values: the model has no weight '{key}' of its size."
            yield Notice("weight-not-kept", message, node.name)


def tensor_names(folder: Path) -> dict[str, list[str]]:
    """List what an ONNX file calls each node's outputs, where that is not the node's name."""
    if not (origin := _origin_in(folder)):
        return {}
    file = file_of(origin.read(folder))
    return {
        node.name: names
        for node in file.nodes
        if node.outputs and (names := file.tensor_names(node.id)) != [node.name]
    }


class _OnlyWeights:
    """Hides the rest of a model's file, which goes by node ids that an edit does not keep."""

    def __init__(self, source: WeightSource) -> None:
        self._source = source

    def load(self, key: str) -> Array | None:
        return self._source.load(key)


def open_graph(folder: Path) -> Graph:
    """A stored graph with its warnings. Its file is read again only if a weight is asked for."""
    graph = TraceFolder(folder).graph_at(0)
    if origin := _origin_in(folder):
        graph.warnings = origin.warnings
        graph.weights = WeightsOnDemand(lambda: origin.read(folder).weights)
        if origin.is_edited:
            graph.weights = _OnlyWeights(graph.weights)
    graph.weights = AddedWeights(graph.weights, WeightFolder(folder))
    return graph


def _origin_in(folder: Path) -> Origin | None:
    path = folder / _ORIGIN
    return read_record(path, Origin) if path.exists() else None


def _store(folder: Path, graph: Graph) -> GraphFacts:
    write_compressed(TraceFolder(folder).checkpoint_path(0), encode(Snapshot.of(graph)))
    free_later(graph)
    defaults = resolve_settings(graph)
    data = graph.current(sorted(ids_where(graph, lambda definition: definition.name == "Data")))
    return GraphFacts(
        name=graph.name,
        dialect=graph.dialect,
        nodes=graph.node_count,
        transdata=graph.transdata_count,
        casts=graph.cast_count,
        default_pipeline=defaults.pipeline or "",
        default_target=defaults.target,
        inputs=[_input(node) for node in data if node.owner is None],
        warnings=graph.warnings,
    )


def _input(node: Node) -> GraphInput:
    port = node.outputs[0] if node.outputs else Port()
    return GraphInput(node.name, port.dtype, port.shape)
