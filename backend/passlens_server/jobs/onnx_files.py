"""An ONNX model with its weight files: finding one in an upload, and writing one to download."""

import shutil
import zipfile
from collections.abc import Iterable, Iterator
from pathlib import Path

from msgspec import Struct

from passlens.errors import ReadError
from passlens.io.archives import is_archive, is_system_file, unpack
from passlens.io.onnx import reader as onnx_reader
from passlens.io.onnx.writer import check_step, save_onnx
from passlens.io.reading import reader_for, recognizes, refusal
from passlens.io.source import Source, files_beside
from passlens.ir import Notice
from passlens.progress import doing
from passlens_server.jobs.graphs import Origin, open_graph
from passlens_server.store.trace_folder import TraceFolder
from passlens_server.workers.extensions import require_extensions

Files = list[tuple[str, Path]]


class WrittenModel(Struct):
    file: str
    """A model, or a zip of one and its data file."""
    warnings: list[Notice]


def find_model(uploads: Files, folder: Path) -> Origin | None:
    """Find the ONNX model among uploads or in their one archive; None unless it is the only graph.

    With a model, `folder` is left with just the files that its origin names.
    """
    (scratch := folder / "unpacked").mkdir()
    try:
        files = _with_model_first(_unpacked(uploads, scratch))
        if not files:
            return None
        (name, model), *others = files
        beside = files_beside(name, others)
        stored = {other: f"data-{number}" for number, other in enumerate(beside)}
        model.rename(folder / "model")
        for other, path in beside.items():
            path.rename(folder / stored[other])
        for _, path in uploads:
            path.unlink(missing_ok=True)
        return Origin("model", name.rpartition("/")[2] or "request body", beside=stored)
    except ReadError:
        return None  # Whoever reads the upload next reports it, or makes do with what is whole.
    finally:
        shutil.rmtree(scratch)


def _unpacked(uploads: Files, scratch: Path) -> Iterator[tuple[str, Path]]:
    name, path = uploads[0]
    if len(uploads) > 1:
        yield from (upload for upload in uploads if not is_system_file(upload[0]))
    elif is_archive(path) and not refusal(Source(path, name), None):
        yield from ((member.name, member.path) for member in unpack(path, scratch, name))
    else:
        yield name, path


def _with_model_first(files: Iterable[tuple[str, Path]]) -> Files:
    """Empty unless one file is a graph, and is ONNX. It stops at the first file of a dump."""
    models: Files = []
    others: Files = []
    for name, path in files:
        source = Source(path, name)
        if not recognizes(source) or refusal(source, reader := reader_for(source)):
            others.append((name, path))
        elif models or reader is not onnx_reader:
            return []
        else:
            models.append((name, path))
    return models and models + others


def write_model(folder: Path, step: int, graph_folder: Path | None, into: Path) -> WrittenModel:
    """Write the graph at a step. `graph_folder` is that of the graph that has its weights."""
    require_extensions()
    trace = TraceFolder(folder)
    with doing("reading the graph"):
        graph, replayed = trace.graph_at(step), trace.graph_at(0)
        check_step(graph, replayed, (record.replay(replayed) for record in trace.records(0, step)))
        graph.weights = open_graph(graph_folder).weights if graph_folder else None
    with doing("writing the model"):
        warnings = save_onnx(graph, model := into / "model.onnx")
    if (files := sorted(into.iterdir())) == [model]:
        return WrittenModel(model.name, warnings)
    with (
        doing("packing the model with its weights"),
        zipfile.ZipFile(into / "model.zip", "w") as archive,
    ):
        for path in files:
            archive.write(path, path.name)
            path.unlink()
    return WrittenModel("model.zip", warnings)
