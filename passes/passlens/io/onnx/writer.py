"""Writing a graph as an ONNX model."""

from collections.abc import Iterable
from pathlib import Path

from onnx import ModelProto, defs, helper

from passlens.engine.step import Step
from passlens.errors import UsageError
from passlens.io.files import write_file, writing_file
from passlens.io.onnx.graph import STANDARD_DOMAIN
from passlens.io.onnx.graph_writer import GraphWriter, copy_fields
from passlens.io.onnx.original import file_of
from passlens.io.onnx.tensor_writer import DataFile, TensorWriter
from passlens.ir import Graph, Node, Notice
from passlens.wording import counted

MOST_INLINE_BYTES = 2_000_000_000
"""Protobuf holds under 2 GiB. This leaves room for the nodes."""


def to_onnx(graph: Graph) -> ModelProto:
    """Make an ONNX model of a graph, with its weights inside. Raises `UsageError`."""
    return _model(graph, None)[0]


def save_onnx(graph: Graph, path: Path) -> list[Notice]:
    """Write a model. Weights of over 2 GB in all go to a file beside it, with `.data` added."""
    check_writable(graph)
    if _weight_bytes(graph) <= MOST_INLINE_BYTES:
        model, warnings = _model(graph, None)
        write_file(path, model.SerializeToString())
        return warnings
    data_path = path.with_name(f"{path.name}.data")
    with writing_file(path) as file, writing_file(data_path) as data:
        model, warnings = _model(graph, DataFile(data, data_path.name))
        file.write(model.SerializeToString())
    message = f"The weights are in {data_path.name}; keep it in the same folder as {path.name}."
    return [*warnings, Notice("external-data", message)]


def check_writable(graph: Graph) -> None:
    if graph.dialect != "onnx":
        raise UsageError(
            f"cannot write ONNX: {graph.name} is a graph of the {graph.dialect} dialect. "
            "Only one that was read from an ONNX model can be written as ONNX."
        )
    if node := next(filter(_has_device_format, graph), None):
        raise UsageError(
            f"cannot write ONNX: {node.name} has a device format, which ONNX cannot hold. "
            "Write the graph at a step before device formats are chosen."
        )


def check_step(graph: Graph, first: Graph, steps: Iterable[Step], hint: str = "") -> None:
    """Like `check_writable`, for a graph of a trace: the error names the last step that is.

    `hint` tells how to ask for that step, with `{step}` in its place.
    """
    check_writable(first)
    if any(map(_has_device_format, graph)):
        last = last_writable_step(steps)
        raise UsageError(
            f"cannot write ONNX at this step: device formats are chosen from step {last + 1} on, "
            f"and ONNX cannot hold them. The last step that can be written is {last}."
            + hint.format(step=last),
            field="step",
        )


def last_writable_step(steps: Iterable[Step]) -> int:
    """The last step before the first one that chooses a device format."""
    last = 0
    for last, step in enumerate(steps, 1):
        if any(edit.after and _has_device_format(edit.after) for edit in step.edits):
            return last - 1
    return last


def _has_device_format(node: Node) -> bool:
    return any(port.device for port in node.ports)


def _weight_bytes(graph: Graph) -> int:
    return sum(node.outputs[0].physical.byte_size or 0 for node in graph if node.operand)


def _model(graph: Graph, data_file: DataFile | None) -> tuple[ModelProto, list[Notice]]:
    check_writable(graph)
    file, model = file_of(graph), ModelProto()
    tensors = TensorWriter(file.weights, graph.weights, data_file)
    copy_fields(file.model, model, but=("graph",))
    tensors.place_all(model)
    if not file.nodes:
        _describe(graph, model)
    GraphWriter(graph, file, model, tensors).write_graph(model.graph, None, graph.name)
    return model, _absent_weights(tensors.absent)


def _describe(graph: Graph, model: ModelProto) -> None:
    """Fill in the versions, for a graph that has no ONNX file behind it."""
    opsets = graph.attrs.get("opsets") or {STANDARD_DOMAIN: defs.onnx_opset_version()}
    for domain, version in opsets.items():
        model.opset_import.add(domain="" if domain == STANDARD_DOMAIN else domain, version=version)
    oldest = helper.find_min_ir_version_for(model.opset_import, ignore_unknown=True)
    model.ir_version = graph.attrs.get("ir_version") or oldest


def _absent_weights(locations: list[str]) -> list[Notice]:
    if not locations:
        return []
    first, *others = dict.fromkeys(locations)
    files = f"'{first}'" + (f" and {counted(len(others), 'other file')}" if others else "")
    message = (
        f"The values of {counted(len(locations), 'weight')} did not come with the model. "
        f"The written model still refers to {files}, which must be in its folder."
    )
    return [Notice("missing-weights", message)]
