"""What `--change-io` may try: flags that change what the compiled model takes and gives."""

from collections.abc import Iterator
from typing import NamedTuple

from passlens.engine.atc_words import is_writable, split_list
from passlens.engine.settings import Settings
from passlens.fixing.command import AIPP_TEMPLATE, Command, unwritable
from passlens.ir import Graph, Node
from passlens.ops import definition_of
from passlens.ops.boundary import graph_inputs, net_output

_PIXEL_FORMATS = {1: "YUV400_U8", 3: "RGB888_U8"}
"""By the number of channels."""
_MOST_SMALL_CHANNELS = 4


class FlagChange(NamedTuple):
    code: str
    description: str
    nodes: list[str]
    flags: dict[str, str]
    notes: tuple[str, ...] = ()


def flag_changes(graph: Graph, command: Command, settings: Settings) -> Iterator[FlagChange]:
    """List the changes that the user's own flags leave open."""
    for find in (_fp16_inputs, _fp16_outputs, _small_channel):
        if (change := find(graph, command, settings)) and change.nodes:
            yield change


def with_aipp(graph: Graph, command: Command, settings: Settings) -> tuple[str, Command] | None:
    """Find the first input that is an image, and give it an AIPP file in place of fp16."""
    if settings.atc.aipp or settings.atc.packed_inputs:
        return None
    for rank, node in enumerate(graph_inputs(graph)):
        shape = settings.shapes.get(node.name, node.outputs[0].shape) or ()
        is_image = len(shape) == 4 and shape[1] in _PIXEL_FORMATS and min(shape[2:]) > 0
        if is_image and node.outputs[0].dtype == "float32":
            others = ";".join(name for name in settings.atc.fp16_inputs if name != node.name)
            command = command.with_flags(input_fp16_nodes=others)
            text = _aipp_text(rank, *shape[1:])
            return node.name, command.with_file("insert_op_conf", AIPP_TEMPLATE, text)
    return None


def _fp16_inputs(graph: Graph, command: Command, settings: Settings) -> FlagChange:
    atc = settings.atc
    wide = [node.name for node in graph_inputs(graph) if node.outputs[0].dtype == "float32"]
    names = [name for name in wide if name not in (*atc.fp16_inputs, *atc.aipp)]
    fit = list(filter(is_writable, names))
    return FlagChange(
        "fp16-inputs",
        "Take these inputs in fp16. The caller must hand them over so.",
        fit or names,
        {"input_fp16_nodes": ";".join([*atc.fp16_inputs, *fit])} if fit else {},
        tuple([unwritable(name, "input_fp16_nodes") for name in names if name not in fit]),
    )


def _fp16_outputs(graph: Graph, command: Command, settings: Settings) -> FlagChange | None:
    if "output_type" in command.flags or not (end := net_output(graph)):
        return None
    chosen = [(graph[each.name], each.index) for each in settings.atc.out_nodes]
    sources = [edge.source for edge in end.inputs if edge.source]
    outputs = chosen or [(graph[source.node], source.index) for source in sources]
    items = split_list(command.flags.get("out_nodes", "")) or [f"{n.name}:{i}" for n, i in outputs]
    wide = [at for at, (node, i) in enumerate(outputs) if node.outputs[i].dtype == "float32"]
    flags, notes = {"output_type": "FP16"}, []
    if len(wide) < len(outputs):  # One type for all would turn indices into floats too.
        types = ";".join(f"{items[at]}:FP16" for at in wide)
        notes = [unwritable(item, "out_nodes") for item in items if not is_writable(item)]
        flags = {} if notes else {"out_nodes": ";".join(items), "output_type": types}
    description = "Give these outputs in fp16. The caller must read them so."
    names = [outputs[at][0].name for at in wide]
    return FlagChange("fp16-outputs", description, names, flags, tuple(notes))


def _small_channel(graph: Graph, command: Command, settings: Settings) -> FlagChange | None:
    if "enable_small_channel" in command.flags:
        return None
    description = "Pad at most 4 input channels to 4, and not to a whole block."
    names = [node.name for node in graph if _has_few_channels(node)]
    return FlagChange("small-channel", description, names, {"enable_small_channel": "1"})


def _has_few_channels(node: Node) -> bool:
    shape = node.inputs[0].port.shape if definition_of(node).name == "Conv2D" else None
    return shape is not None and len(shape) > 1 and 0 < shape[1] <= _MOST_SMALL_CHANNELS


def _aipp_text(rank: int, channels: int, height: int, width: int) -> str:
    lines = [
        "aipp_mode: static",
        f"related_input_rank: {rank}",
        f"input_format: {_PIXEL_FORMATS[channels]}",
        f"src_image_size_h: {height}",
        f"src_image_size_w: {width}",
        "# Fill these in. The model gets (pixel - mean_chn) * var_reci_chn.",
        *(f"mean_chn_{at}: 0" for at in range(channels)),
        *(f"var_reci_chn_{at}: 1.0" for at in range(channels)),
    ]
    return "aipp_op {\n" + "".join(f"    {line}\n" for line in lines) + "}\n"
