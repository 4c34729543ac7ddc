"""Reading a profile: the tasks of one step, in the order in which they ran."""

import math
import re
from collections import Counter, defaultdict
from collections.abc import Sequence
from decimal import Decimal
from itertools import zip_longest
from pathlib import Path
from typing import NamedTuple

from passlens.analysis.profiles.table import Row, has_header, timed_rows
from passlens.errors import ReadError, reading_file
from passlens.io.source import Source
from passlens.io.text import decode
from passlens.ir import Device
from passlens.ir.dtypes import parse_dtype
from passlens.ir.formats import parse_format
from passlens.ir.graph import TRANSDATA_OPS
from passlens.ir.shapes import Shape
from passlens.wording import counted

# For a table without op types: `trans_TransData_7`, or `aclnnTopk_CastAiCore_Cast`.
_CONVERSION_NAME = re.compile(r"(?:trans_|aclnn\w+_)?(TransData(?:RNN)?|Cast)(?:_?\d+)?")
_SPELLINGS = {op.casefold(): op for op in (*TRANSDATA_OPS, "Cast")}
_STEADY_SHARE = 0.85
_NO_MODEL = str(2**32 - 1)


class Task(NamedTuple):
    """An op that ran on the device. Its tensors are empty if the profile has no formats."""

    name: str
    op: str
    inputs: tuple[Device, ...]
    outputs: tuple[Device, ...]
    time_us: float
    """In one step, on average over all steps."""
    calls: float
    """Likewise. An eager framework runs one op many times in a step."""

    @property
    def bytes(self) -> int | None:
        """Read plus written in one call; None if the profile does not tell."""
        sizes = [tensor.byte_size for tensor in (*self.inputs, *self.outputs)]
        return None if None in sizes or not sizes else sum(filter(None, sizes))


class Profile(NamedTuple):
    name: str
    steps: int
    tasks: list[Task]
    warnings: tuple[str, ...] = ()

    @property
    def total_us(self) -> float:
        return round(sum(task.time_us for task in self.tasks), 3)


def is_profile(path: Path) -> bool:
    """Whether a file is a profiler's table, by its content."""
    with reading_file(path.name):
        return path.is_file() and has_header(Source(path, path.name).head_text)


def read_profile(path: Path, name: str | None = None) -> Profile:
    """Read an `op_summary` or `kernel_details` file. `name` is what errors call it."""
    name = name or path.name
    with reading_file(name):
        data = path.read_bytes()
        if data.startswith((b"PK\x03\x04", b"\xd0\xcf\x11\xe0")):
            raise ReadError("this is a workbook or an archive; save the table as CSV")
        text, notices = decode(data)
        rows, untimed = timed_rows(text)
    rows, warnings = _in_order(rows), [notice.message for notice in notices]
    if untimed:
        count = counted(len(untimed), "row")
        warnings.append(f"Left out: {count} with no duration, the first on line {untimed[0].line}.")
    if not (steps := len({(row.device, row.step) for row, _ in rows if row.step})):
        steps = _repeats([row.name for row, _ in rows])
        if steps > 1:
            warnings.append(f"No row has a step's number. The ops repeat as in {steps} steps.")
    if len(models := {row.model for row, _ in rows if row.model.isdecimal()} - {_NO_MODEL}) > 1:
        warnings.append(f"The rows are of {len(models)} models, and their times are added up.")
    return Profile(name, steps, _tasks(rows, steps), tuple(warnings))


def _in_order(rows: list[tuple[Row, float]]) -> list[tuple[Row, float]]:
    """Sort by start time, since people sort the table by duration before they save it."""
    if not all(re.fullmatch(r"[0-9]+([.,][0-9]+)?", row.start) for row, _ in rows):
        return rows
    return sorted(rows, key=lambda each: Decimal(each[0].start.replace(",", ".")))


def _repeats(names: Sequence[str]) -> int:
    """Count the steps of a table that does not number them.

    A compiled graph runs nearly every op once in each step, and the last step may be cut short.
    An eager framework reuses names within a step, so only a common factor of the counts tells.
    """
    counts = Counter(names).values()
    steady = sum(count for count in counts if count >= max(2, max(counts) - 1))
    return max(counts) if steady >= _STEADY_SHARE * len(names) else math.gcd(*counts)


def _tasks(rows: list[tuple[Row, float]], steps: int) -> list[Task]:
    runs: defaultdict[Row, list[float]] = defaultdict(list)
    for row, time in rows:
        runs[row._replace(line=0, duration="", step="", device="", start="")].append(time)
    return [_task(row, sum(times) / steps, len(times) / steps) for row, times in runs.items()]


def _task(row: Row, time_us: float, calls: float) -> Task:
    named = _CONVERSION_NAME.fullmatch(row.name)
    row = row._replace(op=_SPELLINGS.get(row.op.casefold().rstrip("."), row.op))
    # The compiler keeps `trans_` for its conversions. A row of another type describes another op.
    if named and row.op not in ("", named[1]) and row.name.startswith("trans_"):
        row = row._replace(op="", input_formats="", output_formats="")
    inputs = _tensors(row.input_dtypes, row.input_formats, row.input_shapes)
    outputs = _tensors(row.output_dtypes, row.output_formats, row.output_shapes)
    return Task(
        row.name, row.op or (named[1] if named else ""), inputs, outputs, round(time_us, 4), calls
    )


def _tensors(dtypes: str, formats: str, shapes: str) -> tuple[Device, ...]:
    """Read three lists with `;` between tensors. A format may end in its groups: `FRACTAL_Z:64`."""
    if not formats:
        return ()
    columns = (text.strip('" ').split(";") if text else [] for text in (dtypes, formats, shapes))
    return tuple(
        Device(
            parse_dtype(dtype.strip()) if dtype else None,
            parse_format(format.partition(":")[0]),
            _shape(shape),
        )
        for dtype, format, shape in zip_longest(*columns)
        if format
    )


def _shape(text: str | None) -> Shape | None:
    dims = [dim.strip() for dim in text.split(",")] if text else []
    if text is None or not all(re.fullmatch(r"-?[0-9]{1,18}", dim) for dim in dims):
        return None
    return tuple(map(int, dims))
