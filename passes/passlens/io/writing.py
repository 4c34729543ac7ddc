"""Saving a graph, in the format that the file's extension names."""

from collections.abc import Callable
from os import PathLike
from pathlib import Path

from passlens.engine.trace import Trace
from passlens.errors import UsageError
from passlens.io.export.dot import to_dot
from passlens.io.export.pictures import require_script, to_png, to_svg
from passlens.io.files import write_file
from passlens.io.native.graph_json import to_json
from passlens.io.native.text_writer import to_text
from passlens.io.onnx.writer import check_step, save_onnx
from passlens.ir import Graph, Node, Notice
from passlens.wording import counted

Writer = Callable[[Graph, Path], list[Notice]]
"""Writes a graph to a file, and returns what the user should know about the result."""


def _picture(draw: Callable[[Graph], bytes]) -> Writer:
    def write(graph: Graph, path: Path) -> list[Notice]:
        write_file(path, draw(graph))
        return []

    return write


def _without_weights(encode: Callable[[Graph], bytes]) -> Writer:
    def write(graph: Graph, path: Path) -> list[Notice]:
        write_file(path, encode(graph))
        return left_out_weights(graph, path)

    return write


def left_out_weights(graph: Graph, path: Path) -> list[Notice]:
    """The warning for a file that holds no large weights, if the graph has any."""
    if not (count := sum(map(_has_stored_weight, graph))):
        return []
    message = f"{path.name} leaves out the values of {counted(count, 'large weight')}."
    hint = " An .onnx file keeps them." if graph.dialect == "onnx" else ""
    return [Notice("weights-left-out", message + hint)]


def _has_stored_weight(node: Node) -> bool:
    pending = [node.constant] if node.constant else []
    for constant in pending:
        pending += [operand.constant for operand in constant.operands]
    return any(constant.stored for constant in pending)


_WRITERS: dict[str, Writer] = {
    ".json": _without_weights(to_json),
    ".pir": _without_weights(lambda graph: to_text(graph, ids=True).encode()),
    ".svg": _picture(to_svg),
    ".png": _picture(to_png),
    ".dot": _picture(to_dot),
    ".onnx": save_onnx,
}


def writer_for(path: Path) -> Writer:
    """Find the writer for a file's extension, or raise `UsageError`. Ask before long work."""
    writer = _WRITERS.get(suffix := path.suffix.lower())
    if writer is None:
        raise UsageError(f"{path.name}: the name must end in one of {', '.join(_WRITERS)}")
    if suffix in (".svg", ".png"):
        require_script()
    return writer


def save(graph: Graph, path: str | PathLike[str]) -> list[Notice]:
    """Write a graph in the format that the extension of `path` names.

    Returns warnings, such as that the file has no weights.
    """
    path = Path(path)
    return writer_for(path)(graph, path)


def save_step(graph: Graph, trace: Trace, path: Path, hint: str) -> list[Notice]:
    """`save` a graph of a trace. `hint` is as for `check_step`."""
    if writer_for(path) is save_onnx:
        check_step(graph, trace.first, trace.steps, hint)
    return save(graph, path)
