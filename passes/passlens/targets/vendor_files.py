"""The entries of the vendor's table files: CANN's `aic-*.json` and MindSpore's `op_info.config`."""

import json
import re
from collections.abc import Iterator
from typing import Any, NamedTuple, TypeVar

import msgspec
from msgspec import Struct

from passlens.errors import ReadError
from passlens.ops import lookup
from passlens.targets.table import MixList
from passlens.validation import explained

T = TypeVar("T")
Row = list[tuple[str, str]]
"""A dtype and a format for every port, inputs first. Either may be blank."""

_PORT_SECTION = re.compile(r"(input|output)(\d{1,6})")
_CONFIG_START = re.compile(r'\s*(?:#.*\s*)*\{.*"(?:op_name|imply_type)"\s*:\s*"')
_MIX_LISTS: dict[str, MixList] = {"true": "white", "false": "black"}
_LEADING_ARGUMENTS = ("concat_dim", "split_dim", "input_size", "filter_size")
"""Our rows leave arguments out. Those that follow all of an op's data do no harm."""


class Entry(NamedTuple):
    """One op as either kind of table gives it. Only CANN's has the last three facts."""

    op: str
    inputs: int
    rows: list[Row]
    reshape_types: list[str]
    pattern: str
    is_dynamic: bool
    """Code picks its formats at compile time."""
    heavy: bool | None = None
    mix_list: MixList | None = None
    no_kernel: bool = False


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


def read_entries(text: str) -> list[Entry]:
    """Read a table of either kind, which its content tells."""
    return list(_config_entries(text) if _CONFIG_START.match(text) else _aic_entries(text))


def _config_entries(text: str) -> Iterator[Entry]:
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
        rows = op.dtype_format
        if pattern and not is_dynamic:  # in this kind of table, the pattern beats listed formats
            rows = [[(dtype, "") for dtype, _ in row] for row in rows]
        yield Entry(op.op_name, len(op.inputs), rows, axes, pattern, is_dynamic)


def _aic_entries(text: str) -> list[Entry]:
    table = _json(text, 1) if text.lstrip().startswith("{") else {}
    ops = {op: sections for op, sections in table.items() if isinstance(sections, dict)}
    if not any(_PORT_SECTION.fullmatch(key) for sections in ops.values() for key in sections):
        raise ReadError("this is no kernel table: expected aic-*-ops-info.json or op_info.config")
    return [_aic_entry(op, sections) for op, sections in ops.items()]


def _aic_entry(op: str, sections: dict[str, Any]) -> Entry:
    def leaf(section: str, key: str) -> str:
        if not isinstance(values := sections.get(section, {}), dict):
            raise ReadError(f"the section '{section}' of {op} must be an object")
        return str(values.get(key, "")).strip()

    def flag(section: str) -> str:
        return leaf(section, "flag").lower()

    def listed(key: str) -> list[Row]:
        pairs = [(leaf(port, "dtype"), leaf(port, key) or leaf(port, "format")) for port in ports]
        return _rows([text.split(",") for pair in pairs for text in pair])

    matches = filter(None, map(_PORT_SECTION.fullmatch, sections))
    names = [match[0] for match in sorted(matches, key=lambda match: (match[1], int(match[2])))]
    inputs = [n for n in names if n[0] == "i" and leaf(n, "name") not in _LEADING_ARGUMENTS]
    if "reversed-in-ge" in lookup(op).traits:
        inputs.reverse()
    ports = inputs + [name for name in names if name[0] == "o"]
    first, fallback = listed("format"), listed("unknownshape_format")
    if flag("dynamicCompileStatic") == "true":
        first, fallback = fallback, first
    served = {_dtypes(row) for row in first}
    return Entry(
        op,
        len(inputs),
        first + [row for row in fallback if _dtypes(row) not in served],
        [leaf(port, "reshapeType") for port in ports],
        leaf("op", "pattern"),
        flag("dynamicFormat") == "true",
        flag("heavyOp") == "true",
        _MIX_LISTS.get(flag("precision_reduce"), "gray"),
        leaf("opFile", "value").lower() == "null",
    )


def _rows(columns: list[list[str]]) -> list[Row]:
    """Pair up each port's lists of dtypes and formats. The format NULL marks an absent row."""
    count = max(map(len, columns), default=0)
    columns = [column * count if len(column) == 1 else column for column in columns]
    if any(len(column) != count for column in columns):
        return [[]]  # one empty row marks the op as faulty
    rows = [list(zip(row[::2], row[1::2], strict=True)) for row in zip(*columns, strict=True)]
    return [row for row in rows if all(layout.strip() != "NULL" for _, layout in row)]


def _dtypes(row: Row) -> tuple[str, ...]:
    return tuple([dtype.strip() for dtype, _ in row])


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
        raise ReadError(explained(error), line=line) from None
