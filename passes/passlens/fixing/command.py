"""The atc command that a search starts from: the user's flags, and their PassLens options."""

import re
import shlex
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field, replace

from passlens.engine.atc_flags import GEARS, NAMES_A_FILE
from passlens.engine.atc_words import Flags, bare_name, is_writable, parse_flags, write_flags
from passlens.engine.pins import matches, pin_of
from passlens.engine.settings import Precision, Settings
from passlens.ir import Graph, Node, Shape
from passlens.options import OPTIONS, RunOptions
from passlens.options.atc.reading import precision_of, target_of
from passlens.options.pin_patterns import before_kernel_choice
from passlens.targets import load_target
from passlens.targets.loader import is_built_in, target_of_chip, usual_chip

MODEL, SCRIPT, REPORT, AIPP_TEMPLATE = "model.onnx", "atc.sh", "report.md", "aipp_template.cfg"
_KEEP_FILE = "keep_dtype.cfg"
_OWN_FILES = (MODEL, f"{MODEL}.data", SCRIPT, REPORT, AIPP_TEMPLATE, _KEEP_FILE)

_CARRIED = ("atc", "atc_files", "target", "precision", "shapes", "pins", "check_numerics")
_PRECISION_FLAGS: dict[Precision, Flags] = {
    "keep": {"precision_mode": "must_keep_origin_dtype"},
    "allow-fp16": {"precision_mode": "allow_fp32_to_fp16"},
    "force-fp16": {"precision_mode": "force_fp16"},
    "cube_hif8": {"precision_mode_v2": "cube_hif8"},
    "mixed_hif8": {"precision_mode_v2": "mixed_hif8"},
}


@dataclass(frozen=True)
class Command:
    flags: Flags
    files: dict[str, str] = field(default_factory=dict)
    """The text of each file that the flags name."""
    notes: tuple[str, ...] = ()
    """What the user must know about it."""
    target: str | None = None
    """A target of the user's own, which no `--soc_version` stands for."""

    @property
    def words(self) -> list[str]:
        return write_flags(self.flags)

    @property
    def options(self) -> RunOptions:
        return {"atc": self.words, "atc_files": self.files, "target": self.target}

    def with_flags(self, **flags: str) -> "Command":
        return replace(self, flags=self.flags | flags)

    def without(self, *flags: str) -> "Command":
        return replace(self, flags={k: v for k, v in self.flags.items() if k not in flags})

    def with_file(self, flag: str, name: str, text: str) -> "Command":
        files = {key: each for key, each in self.files.items() if key != self.flags.get(flag)}
        return replace(self, flags=self.flags | {flag: name}, files=files | {name: text})

    def noting(self, *notes: str) -> "Command":
        return replace(self, notes=(*self.notes, *notes))

    def keeping_dtypes(self, nodes: Iterable[str]) -> "Command":
        """Add nodes to the `--keep_dtype` file, after the user's own lines."""
        is_fit = {name: is_writable(name, in_file=True) for name in nodes}
        unfit = [unwritable(name, "keep_dtype") for name in is_fit if not is_fit[name]]
        if not (names := [name for name in is_fit if is_fit[name]]):
            return self.noting(*unfit)
        lines = self.files.get(self.flags.get("keep_dtype", ""), "").splitlines()
        text = "".join(f"{line}\n" for line in dict.fromkeys([*lines, *names]))
        return self.with_file("keep_dtype", _KEEP_FILE, text).noting(*unfit)


def command_for(graph: Graph, settings: Settings, options: RunOptions) -> Command:
    """Spell a run as atc's flags. What has no flag is left out, and a note says so."""
    command = Command(parse_flags(settings.atc.words), dict(settings.atc.files))
    for flag in NAMES_A_FILE:
        if (name := command.flags.get(flag)) and not is_free_name(name):
            command = command.with_file(flag, f"my_{flag}.cfg", settings.atc.files[name])
    command = _with_chip(command, settings, str(options.get("target") or ""))
    command = _with_shapes(_with_precision(command, settings), settings)
    left_out = [name for name, given in options.items() if given and name not in _CARRIED]
    is_own_pipeline = options.get("pipeline") == "ge"
    return _with_pins(command, graph, settings).noting(
        *(_no_flag(name) for name in left_out if not (name == "pipeline" and is_own_pipeline))
    )


def is_free_name(name: str) -> bool:
    """Whether a user's file may have this name in the folder."""
    return bool(re.fullmatch(r"\w[\w .+-]{0,99}", name)) and name.lower() not in _OWN_FILES


def script(command: Command, given: Flags) -> str:
    """Write `atc.sh`. Each word is quoted, so no name can be read as shell code."""
    output = bare_name(given.get("output", "")) or "model"
    call = write_flags({"model": MODEL, "framework": "5", "output": output})
    words = " \\\n    ".join(map(shlex.quote, [*call, *command.words]))
    return (
        "#!/bin/sh\n"
        f"# Compiles {MODEL}. {REPORT} says what PassLens changed. Further flags are passed on.\n"
        'cd -- "$(dirname -- "$0")" || exit\n'
        f'exec atc \\\n    {words} \\\n    "$@"\n'
    )


def unwritable(name: str, flag: str) -> str:
    return f"atc's --{flag} cannot hold the name {name!r}, so it is left out. Rename it."


def _no_flag(option: str) -> str:
    flag = OPTIONS[option].flag_for(option)
    return f"atc has no flag for {flag}, so it is left out, also from the figures."


def _with_chip(command: Command, settings: Settings, given: str) -> Command:
    name = settings.target
    if not is_built_in(name):
        note = f"The figures are for your target {name}; explain needs it as --target too."
        command = replace(command, target=name).noting(note)
    written = command.flags.get("soc_version", "")
    if target_of_chip(written) and (command.target or target_of(command.flags) == name):
        return command
    if given.lower() != name and target_of_chip(given) == name:
        return command.with_flags(soc_version="Ascend" + given.strip()[len("Ascend") :].upper())
    chip = usual_chip(load_target(name))
    return command.with_flags(soc_version=chip).noting(
        f"No exact chip was given, so --soc_version is {chip}. `npu-smi info` shows yours."
    )


def _with_precision(command: Command, settings: Settings) -> Command:
    precision = settings.precision
    if precision == (precision_of(command.flags) or "force-fp16"):
        return command
    flags = _PRECISION_FLAGS.get(precision, {"precision_mode": precision})
    if (nearest := precision_of(flags)) != precision:
        command = command.noting(f"atc has no mode {precision}; the nearest, {nearest}, is used.")
    return command.without("precision_mode", "precision_mode_v2").with_flags(**flags)


def _with_shapes(command: Command, settings: Settings) -> Command:
    if settings.shapes == settings.atc.shapes:
        return command
    for flag in GEARS:
        if flag in command.flags:
            command = command.without(flag).noting(f"--shape takes the place of --{flag}.")
    items = []
    for name, shape in settings.shapes.items():
        if is_writable(name) and not name.startswith("["):
            items.append(f"{name}:{','.join(_dims(name, shape, settings))}")
        else:
            command = command.noting(unwritable(name, "input_shape"))
    command = command.without("input_shape", "input_shape_range")
    return command.with_flags(input_shape=";".join(items)) if items else command


def _dims(name: str, shape: Shape, settings: Settings) -> Iterator[str]:
    atc = settings.atc
    bounds = atc.shape_ranges.get(name) if atc.shapes.get(name) == shape else None
    for axis, dim in enumerate(shape):
        is_range = bounds and dim < 0 and (bounds.low[axis], bounds.high[axis]) != (0, -1)
        yield f"{bounds.low[axis]}~{bounds.high[axis]}" if bounds and is_range else str(dim)


def _with_pins(command: Command, graph: Graph, settings: Settings) -> Command:
    """A pin to the model's own dtype is a line of `--keep_dtype`. No flag sets a node's format."""
    kept = []
    for name, pin in settings.pins.items():
        nodes = [graph[name]] if name in graph else _pinned_by(name, graph, settings)
        dtypes = [port.dtype or "float32" for node in nodes for port in node.outputs]
        kept += [node.name for node in nodes] if pin.dtype in dtypes else []
        if nodes and (pin.format or pin.dtype not in dtypes):
            what = pin.format if pin.dtype in dtypes else pin
            note = f"atc has no flag that pins {name} to {what}, so that is left out."
            command = command.noting(note)
    return command.keeping_dtypes(kept)


def _pinned_by(pattern: str, graph: Graph, settings: Settings) -> list[Node]:
    pin, graph = settings.pins[pattern], before_kernel_choice(graph, settings) or graph
    found = (node for node in graph if matches(pattern, pin, graph, node))
    return [node for node in found if pin_of(settings, graph, node) == pin]
