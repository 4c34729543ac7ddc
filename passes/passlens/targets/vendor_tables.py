"""A target from a user's own kernel tables.

What a table lists is `declared`. It cannot list the formats that code picks at compile time, so
those ops, like the ones that it lacks, keep the rows of the built-in target for its chip.
"""

import re
from collections.abc import Iterable, Mapping
from dataclasses import replace

from passlens.errors import ReadError
from passlens.ir import formats
from passlens.ir.dtypes import parse_dtype
from passlens.ops import lookup
from passlens.targets.compiler_ops import CONSTANT_FORMS
from passlens.targets.deriving import Ops, as_assumed, with_definition_names
from passlens.targets.loader import DEFAULT_TARGET, known_target, load_target
from passlens.targets.notation import distinct
from passlens.targets.table import ANY, Kernel, OpKernels, Pattern, Slots, Target
from passlens.targets.vendor_files import Entry, Row, read_entries

_PATTERNS: dict[str, Pattern] = {
    "formatagnostic": "agnostic",
    "broadcast": "broadcast",
    "broadcastenhanced": "broadcast",
    "reduce": "reduce",
}
_CHIP = re.compile(r"ascend\d+(?:_\d+|[a-z]*\d?)", re.IGNORECASE)


def read_kernel_table(name: str, text: str) -> Target:
    """Read one table. `name` names the target, and the file in errors."""
    return read_kernel_tables(name, {name: text})


def read_kernel_tables(name: str, texts: Mapping[str, str], folder: str = "") -> Target:
    """Read the tables of a toolkit, given by file name. They, or `folder`, tell the chip."""
    entries: dict[str, Entry] = {}
    # This is the compiler's order, in which a later entry replaces an earlier one.
    for file in sorted(texts, key=lambda file: ("legacy" not in file, len(file), file)):
        entries |= _entries_of(file, texts[file])
    base = load_target(_chip_named_in([*texts, folder]))
    description = f"The kernels that {name} declares, and for the rest those of {base.name}"
    faulty = [op for op, entry in entries.items() if not all(_kernels(entry))]
    if faulty:
        description += f". Faulty rows were left out of: {', '.join(faulty)}"

    ours = base.for_ge.ops
    ge_ops = dict(ours) | with_definition_names(_applied(entries, ours))
    ge_view = replace(base.for_ge, name=name, description=description, ops=ge_ops)
    if base.compiler == "ge":
        return ge_view
    assumed = as_assumed(base.ops)
    chosen = _by_definition(entries.values())
    # For MindSpore, an op that keeps our rows keeps our heavy flag too.
    chosen |= {op: e._replace(heavy=e.heavy or None) for op, e in chosen.items() if e.is_dynamic}
    ops = assumed | _applied(chosen, assumed)
    return replace(base, name=name, description=description, ops=ops, ge_view=lambda: ge_view)


def _entries_of(file: str, text: str) -> dict[str, Entry]:
    try:
        entries = read_entries(text.removeprefix("\ufeff"))
    except ReadError as error:
        error.file = file
        raise
    return {entry.op: entry for entry in reversed(entries)}


def _chip_named_in(names: list[str]) -> str:
    chips = (known_target(chip) for name in names for chip in _CHIP.findall(name))
    return next(filter(None, chips), DEFAULT_TARGET)


def _by_definition(entries: Iterable[Entry]) -> dict[str, Entry]:
    """Choose one of an op's spellings: the form with constant arguments, else our own name."""

    def rank(entry: Entry) -> tuple[bool, bool, str]:
        return entry.op not in CONSTANT_FORMS.values(), lookup(entry.op).name != entry.op, entry.op

    return {lookup(entry.op).name: entry for entry in sorted(entries, key=rank, reverse=True)}


def _applied(entries: Mapping[str, Entry], ours: Mapping[str, OpKernels]) -> Ops:
    """Return the table's ops, each with our rows where the table gives none."""
    ops = {}
    for op, entry in entries.items():
        base = ours.get(op) or ours.get(lookup(op).name)
        kernels = distinct(filter(None, _kernels(entry)))
        has_dtypes = any(dtype.strip() for row in entry.rows for dtype, _ in row)
        if base and (entry.is_dynamic or entry.no_kernel or not kernels or not has_dtypes):
            found = base
        elif kernels:
            found = _declared(entry, kernels)
        else:
            continue
        flags = base or found
        ops[op] = found._replace(
            heavy=flags.heavy if entry.heavy is None else entry.heavy,
            mix_list=entry.mix_list or flags.mix_list,
        )
    return ops


def _declared(entry: Entry, kernels: tuple[Kernel, ...]) -> OpKernels:
    has_pattern = any(ANY in kernel.formats.outputs for kernel in kernels)
    return OpKernels(
        distinct([*kernels, *_for_onnx(entry.op)]),
        _PATTERNS[entry.pattern.lower()] if has_pattern else "fixed",
        reshape_types=_slots([a.strip().upper() for a in entry.reshape_types], entry.inputs, ""),
        variants=frozenset(["any-channels"] if "enhanced" in entry.pattern.lower() else []),
        no_kernel=entry.no_kernel,
        # Only CANN's tables, which have the heavy flag, are what the compiler itself reads.
        complete=entry.heavy is not None and not entry.is_dynamic and all(_kernels(entry)),
    )


def _for_onnx(op: str) -> list[Kernel]:
    """Return the rows that we add to the vendor's, for operands as ONNX models have them."""
    entry = load_target("ascend910b").for_ge.ops.get(op)
    if not entry or entry.kernels[-1].evidence != "declared":
        return []
    return [kernel for kernel in entry.kernels if kernel.evidence == "assumed"]


def _kernels(entry: Entry) -> list[Kernel | None]:
    return [_kernel(entry, row) for row in entry.rows]


def _kernel(entry: Entry, row: Row) -> Kernel | None:
    """None for a row that names an unknown dtype, or has not one value for each port."""
    dtypes = [parse_dtype(dtype) or "" if dtype.strip() else ANY for dtype, _ in row]
    if not all(dtypes) or len(row) != len(entry.reshape_types):
        return None
    has_pattern = entry.pattern.lower() in _PATTERNS and not any(f.strip() for _, f in row)
    layouts = [ANY if has_pattern else _format(layout) for _, layout in row]
    return Kernel(
        _slots(dtypes, entry.inputs, ANY),
        _slots(layouts, entry.inputs, ANY if has_pattern else formats.DEFAULT),
        "assumed" if entry.is_dynamic else "declared",
    )


def _format(text: str) -> str:
    """In a kernel table, ND takes a tensor in whatever plain format it has."""
    name = formats.parse_format(text)
    return formats.DEFAULT if name in ("", "ND") else name


def _slots(values: list[str], inputs: int, otherwise: str) -> Slots:
    return Slots(tuple(values[:inputs]) or (otherwise,), tuple(values[inputs:]) or (otherwise,))
