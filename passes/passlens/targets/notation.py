"""The TOML notation of a target, read and written. docs/targets.md describes it."""

import re
import tomllib
from collections.abc import Callable, Iterable
from functools import lru_cache
from itertools import product

import msgspec
from msgspec import Struct

from passlens.errors import ReadError
from passlens.ir.dtypes import parse_dtype
from passlens.ir.formats import parse_format
from passlens.targets.speed import Speed
from passlens.targets.table import (
    ANY,
    Evidence,
    Feature,
    Kernel,
    MixList,
    OpKernels,
    Pattern,
    Slots,
    Variant,
)
from passlens.validation import explained


class Group(Struct, forbid_unknown_fields=True, omit_defaults=True):
    """Ops that share their rows. Each row is `dtypes @ formats`."""

    ops: list[str]
    extends: bool = False
    """The rows go before those that the op has already, and its flags stay unless given here."""
    pattern: Pattern | None = None
    variants: list[Variant] | None = None
    heavy: bool | None = None
    mix_list: MixList | None = None
    no_kernel: bool | None = None
    reshape_types: str | None = None
    shapes: str | None = None
    only: bool = False
    source: str = ""
    observed: list[str] = []
    declared: list[str] = []
    assumed: list[str] = []

    def entry(self, earlier: OpKernels | None) -> OpKernels:
        """Return an op's entry, given the one that it had before this group."""
        if self.observed and not self.source:
            raise ReadError(f"the observed rows of {', '.join(self.ops)} must name their source")
        base = earlier if self.extends and earlier else OpKernels(())
        kernels = (
            *_kernels(self.observed, "observed", self.source),
            *_kernels(self.declared, "declared"),
            *_kernels(self.assumed, "assumed"),
        )
        if self.shapes:
            shapes = _slots(self.shapes, _shape_pattern)
            kernels = tuple([each._replace(shapes=shapes, only=self.only) for each in kernels])
        elif self.only:
            raise ReadError(f"`only` needs `shapes`, in the rows of {', '.join(self.ops)}")
        axes = self.reshape_types
        return base._replace(
            kernels=distinct([*kernels, *base.kernels]),
            by_shape=base.by_shape or bool(self.shapes),
            pattern=self.pattern or base.pattern,
            heavy=base.heavy if self.heavy is None else self.heavy,
            reshape_types=_slots(axes, lambda one: one.strip(ANY)) if axes else base.reshape_types,
            mix_list=self.mix_list or base.mix_list,
            variants=base.variants if self.variants is None else frozenset(self.variants),
            no_kernel=base.no_kernel if self.no_kernel is None else self.no_kernel,
        )


class TargetFile(Struct, forbid_unknown_fields=True, omit_defaults=True):
    description: str = ""
    chips: tuple[str, ...] = ()
    based_on: str | None = None
    same_chip: bool = False
    """The base is this very chip, so its rows keep their evidence."""
    features: list[Feature] | None = None
    complete: bool = False
    """An op that has only declared rows has no other dtypes on the chip."""
    plain_only: bool = False
    """The base's kernels work on plain tensors here."""
    c0: dict[str, int] = {}
    same_rows: dict[str, str] = {}
    fusions: dict[str, bool] = {}
    speeds: dict[str, Speed] = {}
    kernels: list[Group] = []


def read_notation(name: str, text: str) -> TargetFile:
    try:
        return msgspec.convert(tomllib.loads(text), TargetFile)
    except msgspec.ValidationError as error:
        raise ReadError(explained(error), file=name) from None
    except tomllib.TOMLDecodeError as error:
        raise ReadError(str(error), file=name) from None


def write_notation(file: TargetFile) -> str:
    return msgspec.toml.encode(file).decode()


def row_text(dtypes: Slots, formats: Slots | None = None) -> str:
    """Spell one row. Without `formats`, they are left to the op's pattern."""
    return _slots_text(dtypes) + (f" @ {_slots_text(formats)}" if formats else "")


def distinct(kernels: Iterable[Kernel]) -> tuple[Kernel, ...]:
    """Keep the first of the rows that differ only in their evidence."""
    found: dict[tuple[Slots | None, ...], Kernel] = {}
    for kernel in kernels:
        found.setdefault((kernel.dtypes, kernel.formats, kernel.shapes), kernel)
    return tuple(found.values())


def dtype_named(text: str) -> str:
    if dtype := ANY if text == ANY else parse_dtype(text):
        return dtype
    raise ReadError(f"unknown dtype '{text}'")


def _shape_pattern(text: str) -> str:
    if not re.fullmatch(r"scalar|(\?|[0-9]{1,18})(,(\?|[0-9]{1,18}))*", text):
        raise ReadError(f"'{text}' is not a shape such as ?,16,?,? or scalar")
    return text


def _slots_text(slots: Slots) -> str:
    return " -> ".join(" ".join(side) for side in slots)


def _kernels(rows: list[str], evidence: Evidence, source: str = "") -> list[Kernel]:
    return [kernel for row in rows for kernel in _row_kernels(row, evidence, source)]


@lru_cache(maxsize=4096)
def _row_kernels(row: str, evidence: Evidence, source: str) -> tuple[Kernel, ...]:
    dtypes, _, layouts = row.partition("@")
    all_dtypes = [_slots(each, dtype_named) for each in dtypes.split("|")]
    all_formats = [_slots(each, parse_format) for each in (layouts or ANY).split("|")]
    return tuple([Kernel(d, f, evidence, source) for f, d in product(all_formats, all_dtypes)])


@lru_cache(maxsize=4096)
def _slots(text: str, parse: Callable[[str], str]) -> Slots:
    inputs, arrow, outputs = text.partition("->")
    sides = (inputs, outputs if arrow else inputs)
    slots = Slots(*(tuple(map(parse, side.split())) for side in sides))
    if not slots.inputs or not slots.outputs:
        raise ReadError(f"'{text}' must name a value for the inputs and for the outputs")
    return slots
