"""The built-in targets, from the TOML files beside this one. docs/targets.md has the format."""

import tomllib
from collections.abc import Callable
from itertools import product
from pathlib import Path

import msgspec

from passlens.errors import ReadError, UsageError, unknown_name
from passlens.ir.dtypes import parse_dtype
from passlens.ir.formats import parse_format
from passlens.ops import lookup
from passlens.targets.table import ANY, Evidence, Kernel, OpKernels, Pattern, Slots, Target

DEFAULT_TARGET = "ascend910"

_FOLDER = Path(__file__).parent
_TARGETS: dict[str, Target] = {}


class _Group(msgspec.Struct, forbid_unknown_fields=True):
    """Ops that share their rows. Each row is `dtypes @ formats`."""

    ops: list[str]
    declared: list[str] = []
    assumed: list[str] = []
    pattern: Pattern = "fixed"
    heavy: bool = False
    reshape_types: str = ANY


class _File(msgspec.Struct, forbid_unknown_fields=True):
    description: str
    chips: tuple[str, ...] = ()
    based_on: str | None = None
    c0: dict[str, int] = {}
    same_rows: dict[str, str] = {}
    kernels: list[_Group] = []


def target_names() -> list[str]:
    return sorted({*_TARGETS, *(path.stem for path in _FOLDER.glob("*.toml"))})


def register_target(target: Target) -> Target:
    _TARGETS[target.name] = target
    return target


def load_target(name: str) -> Target:
    """A target by name. The name is never used as a path."""
    name = name if name in _TARGETS else name.lower()
    if name not in _TARGETS:
        if name not in target_names():
            raise UsageError(unknown_name("target", name, target_names()), field="target")
        register_target(parse_target(name, (_FOLDER / f"{name}.toml").read_text("utf-8")))
    return _TARGETS[name]


def nearest_target(soc_version: str) -> Target:
    """The target for a compiled model's chip: the one with the longest matching prefix."""
    matches = [
        (len(chip), name)
        for name in target_names()
        for chip in load_target(name).chips
        if soc_version.lower().startswith(chip.lower())
    ]
    return load_target(max(matches)[1] if matches else DEFAULT_TARGET)


def parse_target(name: str, text: str) -> Target:
    try:
        file = msgspec.convert(tomllib.loads(text), _File)
    except (tomllib.TOMLDecodeError, msgspec.ValidationError) as error:
        raise ReadError(str(error), file=name) from None
    ops = _assumed_from(load_target(file.based_on)) if file.based_on else {}
    for group in file.kernels:
        kernels = (*_kernels(group.declared, "declared"), *_kernels(group.assumed, "assumed"))
        reshape_types = _slots(group.reshape_types, lambda axes: axes.strip(ANY))
        entry = OpKernels(kernels, group.pattern, group.heavy, reshape_types)
        ops.update({lookup(op).name: entry for op in group.ops})
    for new, model in file.same_rows.items():
        ops = {op: _with_twins(entry, _dtype(model), _dtype(new)) for op, entry in ops.items()}
    c0 = {_dtype(dtype): size for dtype, size in file.c0.items()}
    return Target(name, file.description, ops, c0, file.chips)


def _assumed_from(base: Target) -> dict[str, OpKernels]:
    """What the vendor declares for one chip is only our assumption for another."""
    return {
        op: entry._replace(kernels=tuple(k._replace(evidence="assumed") for k in entry.kernels))
        for op, entry in base.ops.items()
    }


def _with_twins(entry: OpKernels, model: str, new: str) -> OpKernels:
    """Add, for each row that reads the dtype `model`, the same row with `new` in its place."""
    twins = [
        Kernel(
            Slots(*(tuple(new if d == model else d for d in side) for side in k.dtypes)),
            k.formats,
            "assumed",
        )
        for k in entry.kernels
        if model in k.dtypes.inputs
    ]
    return entry._replace(kernels=(*entry.kernels, *twins))


def _kernels(rows: list[str], evidence: Evidence) -> list[Kernel]:
    kernels = []
    for row in rows:
        dtypes, _, layouts = row.partition("@")
        for layout, types in product((layouts or ANY).split("|"), dtypes.split("|")):
            kernels.append(Kernel(_slots(types, _dtype), _slots(layout, parse_format), evidence))
    return kernels


def _slots(text: str, parse: Callable[[str], str]) -> Slots:
    inputs, arrow, outputs = text.partition("->")
    sides = (inputs, outputs if arrow else inputs)
    slots = Slots(*(tuple(map(parse, side.split())) for side in sides))
    if not slots.inputs or not slots.outputs:
        raise ReadError(f"'{text}' must name a value for the inputs and for the outputs")
    return slots


def _dtype(text: str) -> str:
    if dtype := ANY if text == ANY else parse_dtype(text):
        return dtype
    raise ReadError(f"unknown dtype '{text}'")
