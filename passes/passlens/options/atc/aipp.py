"""The file of `--insert_op_conf`, as far as it decides shapes: which image goes to which input."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field

from msgspec.structs import replace

from passlens.conversions.kinds import is_compiled
from passlens.engine.atc_options import AippConfig, AtcOptions
from passlens.errors import ReadError, unknown_name
from passlens.ir import Graph
from passlens.ops.boundary import graph_inputs
from passlens.options.atc.values import SWITCHES

_CHANNELS = {
    **dict.fromkeys(("RGB888_U8", "YUV420SP_U8", "YUV422SP_U8", "YUYV_U8"), 3),
    **dict.fromkeys(("XRGB8888_U8", "ARGB8888_U8", "AYUV444_U8"), 4),
    "YUV400_U8": 1,
}
_KEYS = re.compile(
    r"""aipp_mode | related_input_(rank|name) | input_format | max_src_image_size | crop | resize
    | (src_image_size|load_start_pos|crop_size|resize_output)_[hw] | c?padding(_value)?
    | (left|right|top|bottom)_padding_size | (csc|rbuv_swap|ax_swap)_switch | single_line_mode
    | (mean|min|var_reci)_chn_\d | matrix_r\dc\d | (in|out)put_bias_\d | support_rotation""",
    re.VERBOSE,
)


@dataclass
class _Block:
    """One `aipp_op { ... }`: each key's value and line."""

    line: int
    fields: dict[str, tuple[str, int]] = field(default_factory=dict)

    def put(self, key: str, value: str, line: int) -> None:
        if self.fields.setdefault(key, (value, line))[0] != value and _KEYS.fullmatch(key):
            raise ReadError(f"{key} already has another value")

    def text(self, key: str) -> str:
        return self.fields.get(key, ("", 0))[0]

    def error(self, key: str, problem: str) -> ReadError:
        return ReadError(problem, line=self.fields.get(key, ("", self.line))[1])

    def number(self, key: str) -> int:
        if not re.fullmatch(r"[0-9]{0,9}", text := self.text(key)):
            raise self.error(key, f"{key} must be a whole number, not '{text}'")
        return int(text or 0)

    def size(self, key: str) -> tuple[int, int]:
        return self.number(f"{key}_h"), self.number(f"{key}_w")

    def is_on(self, key: str) -> bool:
        if (text := self.text(key).upper() or "FALSE") not in SWITCHES:
            raise self.error(key, f"{key} must be true or false")
        return SWITCHES[text]


def with_aipp(graph: Graph, file: str, text: str, atc: AtcOptions) -> AtcOptions:
    inputs, configs = [node.name for node in graph_inputs(graph)], dict[str, AippConfig]()
    warnings = list(atc.warnings)
    for block in _blocks(text):
        name = _input_of(block, inputs)
        if name in configs:
            raise ReadError(f"the input '{name}' already has an aipp_op", line=block.line)
        if name in atc.fp16_inputs:
            raise ReadError(f"the input '{name}' is in --input_fp16_nodes too", line=block.line)
        configs[name] = _config(block, f"{file}: line {block.line}")
        warnings += [
            f"{file}: line {line}: PassLens does not model the AIPP key {key}."
            for key, (_, line) in block.fields.items()
            if not _KEYS.fullmatch(key)
        ]
    if not configs:
        raise ReadError("it has no aipp_op")
    if is_compiled(graph):
        message = f"The graph is compiled, so its inputs stay as they are, whatever {file} says."
        return replace(atc, warnings=(*warnings, message))
    return replace(atc, aipp=configs, warnings=tuple(warnings))


def _blocks(text: str) -> Iterator[_Block]:
    from passlens.io.ge.text_tokens import CLOSE, OPEN, LineTokens  # slow, and seldom needed

    tokens, block = LineTokens(), None
    # A brace may stand on the line after its name.
    for number, line in enumerate(re.sub(r"\b(\s+)\{", r"{\1", text).splitlines(), 1):
        try:
            for key, value in tokens[line]:
                if block is None and (key, value) == ("aipp_op", OPEN):
                    block = _Block(number)
                elif block is None or value is OPEN:
                    raise ReadError("expected aipp_op { key: value ... }")
                elif value is CLOSE:
                    yield block
                    block = None
                else:
                    block.put(key, str(value), number)
        except ReadError as error:
            error.line = number
            raise
    if block:
        raise ReadError("this aipp_op is not closed", line=block.line)


def _input_of(block: _Block, inputs: list[str]) -> str:
    if name := block.text("related_input_name"):
        if name not in inputs:
            raise block.error("related_input_name", unknown_name("input", name, inputs))
        return name
    if (rank := block.number("related_input_rank")) >= len(inputs):
        raise block.error("related_input_rank", f"the model has no input {rank}; they count from 0")
    return inputs[rank]


def _config(block: _Block, place: str) -> AippConfig:
    if (mode := block.text("aipp_mode").lower()) not in ("static", "dynamic"):
        raise block.error("aipp_mode", "aipp_mode must be static or dynamic")
    if mode == "dynamic":
        return AippConfig(place)
    if (pixels := block.text("input_format").upper()) not in _CHANNELS:
        raise block.error("input_format", unknown_name("input_format", pixels, _CHANNELS))
    image = size = block.size("src_image_size")
    if block.is_on("crop"):
        size = block.size("crop_size")
        for whole, start, part in zip(image, block.size("load_start_pos"), size, strict=True):
            if 0 < whole < start + part:
                raise block.error("crop", "the cropped area does not lie within src_image_size")
    if block.is_on("resize"):
        size = block.size("resize_output")
    if block.is_on("padding") and all(size):
        top, bottom, left, right = (
            block.number(f"{side}_padding_size") for side in ("top", "bottom", "left", "right")
        )
        size = size[0] + top + bottom, size[1] + left + right
    return AippConfig(place, pixels, _CHANNELS[pixels], image, size)
