"""A user's own kernel table: CANN's `aic-*-ops-info.json` or MindSpore's `op_info.config`.

What the table lists is `declared`. It cannot list the formats that code picks at compile time, so
those ops, like the ones it lacks, keep the rows of the built-in ascend910, as `assumed`.
"""

import json
import re
from collections.abc import Iterator
from typing import Any, NamedTuple, TypeVar

import msgspec
from msgspec import Struct

from passlens.errors import ReadError
from passlens.ir import formats
from passlens.ir.dtypes import parse_dtype
from passlens.ops import lookup
from passlens.targets.loader import load_target
from passlens.targets.table import ANY, Kernel, OpKernels, Pattern, Slots, Target

T = TypeVar("T")

_BASE = "ascend910"
_PATTERNS: dict[str, Pattern] = {
    "formatagnostic": "agnostic",
    "broadcast": "broadcast",
    "reduce": "reduce",
}
_PORT_SECTION = re.compile(r"(input|output)(\d{1,6})")
_CONFIG_START = re.compile(r'\s*(?:#.*\s*)*\{.*"(?:op_name|imply_type)"\s*:\s*"')


class _Entry(NamedTuple):
    """One op as either kind of table gives it."""

    op: str
    inputs: int
    rows: list[list[tuple[str, str]]]
    """Each is a dtype and a format for every port, inputs first. Either may be blank."""
    reshape_types: list[str]
    pattern: str
    is_dynamic: bool
    heavy: bool | None


class _ConfigPort(Struct):
    reshape_type: str | None = None


class _ConfigLine(Struct):
    op_name: str
    inputs: list[_ConfigPort] = []
    outputs: list[_ConfigPort] = []
    dtype_format: list[list[tuple[str, str]]] = []
    op_pattern: str | None = None
    is_dynamic_format: bool = False
    dynamic_shape: bool = False


def read_kernel_table(name: str, text: str) -> Target:
    """The kind of table is told by its content. `name` names the target, and the file in errors."""
    text = text.removeprefix("\ufeff")
    try:
        entries = list(_config_entries(text) if _CONFIG_START.match(text) else _aic_entries(text))
    except ReadError as error:
        error.file = name
        raise
    base = load_target(_BASE)
    ops = {op: _assumed(kernels) for op, kernels in base.ops.items()}
    faulty = []
    for op, entry in _by_definition(entries).items():
        kernels = [_kernel(entry, row) for row in entry.rows]
        if entry.is_dynamic and op in ops:
            ops[op] = ops[op]._replace(heavy=entry.heavy or ops[op].heavy)
        elif any(kernels):
            ops[op] = _op_kernels(entry, kernels, ops.get(op))
        if None in kernels:
            faulty.append(entry.op)
    description = f"The kernels that {name} declares, and for the rest those of {_BASE}"
    if faulty:
        description += f". Faulty rows were left out of: {', '.join(faulty)}"
    return Target(name, description, ops, base.c0_by_dtype)


def _by_definition(entries: list[_Entry]) -> dict[str, _Entry]:
    """Of variants such as Concat and ConcatD, the one under our own name wins, else the first."""
    chosen: dict[str, _Entry] = {}
    for entry in sorted(entries, key=lambda entry: lookup(entry.op).name != entry.op):
        chosen.setdefault(lookup(entry.op).name, entry)
    return chosen


def _assumed(op: OpKernels) -> OpKernels:
    return op._replace(kernels=tuple(each._replace(evidence="assumed") for each in op.kernels))


def _op_kernels(entry: _Entry, kernels: list[Kernel | None], base: OpKernels | None) -> OpKernels:
    return OpKernels(
        tuple(dict.fromkeys(filter(None, kernels))),
        _PATTERNS.get(entry.pattern.lower(), "fixed"),
        bool(base and base.heavy) if entry.heavy is None else entry.heavy,
        _slots([axes.strip().upper() for axes in entry.reshape_types], entry.inputs, ""),
    )


def _kernel(entry: _Entry, row: list[tuple[str, str]]) -> Kernel | None:
    """None for a row that names an unknown dtype, or has not one value for each port."""
    dtypes = [parse_dtype(dtype) or "" if dtype.strip() else ANY for dtype, _ in row]
    if not all(dtypes) or len(row) != len(entry.reshape_types):
        return None
    has_pattern = entry.pattern.lower() in _PATTERNS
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


def _config_entries(text: str) -> Iterator[_Entry]:
    lines = []
    for number, line in enumerate(text.split("\n"), 1):
        if line.strip() and not line.lstrip().startswith("#"):
            data = _checked(_json(line, number), dict[str, Any], number)
            if str(data.get("imply_type")).upper() == "TBE":
                lines.append(_checked(data, _ConfigLine, number))
    if not lines:
        raise ReadError(
            "it has no TBE lines, which list the AI Core kernels. Newer MindSpore releases leave "
            "them to CANN: use its aic-*-ops-info.json"
        )
    # An op may be registered a second time, for dynamic shapes.
    for op in sorted(lines, key=lambda op: op.dynamic_shape):
        axes = [port.reshape_type or "" for port in (*op.inputs, *op.outputs)]
        pattern = op.op_pattern or ""
        is_dynamic = op.is_dynamic_format or pattern.lower() == "dynamicformat"
        yield _Entry(op.op_name, len(op.inputs), op.dtype_format, axes, pattern, is_dynamic, None)


def _aic_entries(text: str) -> list[_Entry]:
    table = _json(text, 1) if text.lstrip().startswith("{") else {}
    ops = {op: sections for op, sections in table.items() if isinstance(sections, dict)}
    if not any(_PORT_SECTION.fullmatch(key) for sections in ops.values() for key in sections):
        raise ReadError("this is no kernel table: expected aic-*-ops-info.json or op_info.config")
    return [_aic_entry(op, sections) for op, sections in ops.items()]


def _aic_entry(op: str, sections: dict[str, Any]) -> _Entry:
    def leaf(section: str, key: str) -> str:
        if not isinstance(values := sections.get(section, {}), dict):
            raise ReadError(f"the section '{section}' of {op} must be an object")
        return str(values.get(key, "")).strip()

    matches = filter(None, map(_PORT_SECTION.fullmatch, sections))
    ports = [match[0] for match in sorted(matches, key=lambda match: (match[1], int(match[2])))]
    columns = [leaf(port, key).split(",") for port in ports for key in ("dtype", "format")]
    count = max(map(len, columns), default=0)
    columns = [column * count if len(column) == 1 else column for column in columns]
    # Lists of unequal length cannot be paired up: one empty row marks the op as faulty.
    is_even = all(len(column) == count for column in columns)
    values = zip(*columns, strict=True) if is_even else [()]
    return _Entry(
        op,
        sum(port.startswith("input") for port in ports),
        [list(zip(row[::2], row[1::2], strict=True)) for row in values],
        [leaf(port, "reshapeType") for port in ports],
        leaf("op", "pattern"),
        leaf("dynamicFormat", "flag").lower() == "true",
        leaf("heavyOp", "flag").lower() == "true",
    )


def _json(text: str, first_line: int) -> Any:
    try:
        data = json.loads(text)
        json.dumps(data, ensure_ascii=False).encode()
        return data
    except UnicodeEncodeError:
        raise ReadError("a string holds half of a surrogate pair", line=first_line) from None
    except json.JSONDecodeError as error:
        raise ReadError(f"invalid JSON: {error.msg}", line=first_line + error.lineno - 1) from None
    except (RecursionError, ValueError):
        raise ReadError("the JSON is nested too deeply, or a number is too long") from None


def _checked(data: Any, kind: type[T], line: int) -> T:
    try:
        return msgspec.convert(data, kind)
    except msgspec.ValidationError as error:
        raise ReadError(str(error), line=line) from None
