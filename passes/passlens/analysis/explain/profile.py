"""Reading a profiler's table of op times, as the profiler or a spreadsheet saved it."""

import csv
import io
import math
import re
from collections import defaultdict
from collections.abc import Iterator, Set
from itertools import islice
from pathlib import Path
from typing import NamedTuple

from passlens.analysis.explain.report import ProfileJoin, Timing
from passlens.errors import ReadError, reading_file
from passlens.io.text import decode
from passlens.ir import Graph

# Headers without case, spaces and underscores; the first that a file has is used.
_NAME = ("opname", "name", "fullopname", "kernelname")
_TYPE = ("optype", "type")
_STEP = ("stepid", "inferid", "iterationid")
_DURATION = re.compile(r"(?:task)?duration(?:[(\[]?(ns|us|μs|ms|s)[)\]]?)?")
_MICROSECONDS = {"ns": 1e-3, "ms": 1e3, "s": 1e6}
_MISSING = ("", "n/a", "na", "#n/a", "nan", "null", "none", "-")
_MAX_TITLE_ROWS = 20
_NUMBER = re.compile(r"\+?[\d.,]*\d[.,]?(?:e[-+]?\d+)?", re.IGNORECASE | re.ASCII)


class Profile(NamedTuple):
    steps: int
    timings: list[Timing]
    warnings: tuple[str, ...] = ()


class _Header(NamedTuple):
    delimiter: str
    row: int
    name: int
    duration: int
    scale: float
    op: int | None
    step: int | None


class _Row(NamedTuple):
    line: int
    name: str
    op: str
    step: str
    duration: str


def read_profile(path: Path, name: str | None = None) -> Profile:
    """Read an `op_summary` or `kernel_details` file. `name` is what errors call it."""
    with reading_file(name or path.name):
        data = path.read_bytes()
        if data.startswith((b"PK\x03\x04", b"\xd0\xcf\x11\xe0")):
            raise ReadError("this is a workbook or an archive; save the table as CSV")
        text, warnings = decode(data)
        return _parse(text)._replace(warnings=tuple(each.message for each in warnings))


def join(profile: Profile, graph: Graph, conversions: Set[str]) -> ProfileJoin:
    """Match timings to nodes: by name, by name within a scope, or by a name fused into a node."""
    names = {other: node.name for node in graph for other in node.original_names}
    names |= {f"{node.scope}/{node.name}": node.name for node in graph if node.scope}
    times: defaultdict[str, float] = defaultdict(float)
    unmatched = []
    for timing in profile.timings:
        if node := timing.name if timing.name in graph else names.get(timing.name):
            times[node] += timing.time_us
        else:
            unmatched.append(timing)
    return ProfileJoin(
        profile.steps,
        round(sum(timing.time_us for timing in profile.timings), 3),
        round(sum(time for node, time in times.items() if node in conversions), 3),
        dict(times),
        sorted(unmatched, key=lambda timing: -timing.time_us),
        list(profile.warnings),
    )


def _parse(text: str) -> Profile:
    header = _find_header(text)
    rows = list(_rows(text, header))
    if not rows:
        raise ReadError("the table has no row with an op's name and its duration")
    mark = _decimal_mark(rows, header.delimiter)
    times: defaultdict[str, defaultdict[str | int, float]] = defaultdict(lambda: defaultdict(float))
    for row in rows:
        # Without a step's number, each row of an op stands for one step.
        times[row.name][row.step or row.line] += _number(row, mark) * header.scale
    ops = {row.name: row.op for row in rows}
    return Profile(
        len({row.step for row in rows if row.step}) or max(map(len, times.values())),
        [
            Timing(name, ops[name], round(sum(by.values()) / len(by), 4))
            for name, by in times.items()
        ],
    )


def _records(text: str, delimiter: str) -> Iterator[tuple[int, list[str]]]:
    reader = csv.reader(io.StringIO(text), delimiter=delimiter, skipinitialspace=True)
    try:
        for cells in reader:
            yield reader.line_num, cells
    except csv.Error as error:
        raise ReadError(f"not a table: {error}", line=reader.line_num) from None


def _find_header(text: str) -> _Header:
    for delimiter in ",;\t|":
        for index, (_, cells) in enumerate(islice(_records(text, delimiter), _MAX_TITLE_ROWS)):
            keys = [re.sub(r"[\s_-]", "", cell).casefold() for cell in cells]
            name, op, step = (
                next((keys.index(key) for key in known if key in keys), None)
                for known in (_NAME, _TYPE, _STEP)
            )
            for column, key in enumerate(keys):
                if name is not None and (match := _DURATION.fullmatch(key)):
                    scale = _MICROSECONDS.get(match[1], 1.0)
                    return _Header(delimiter, index, name, column, scale, op, step)
    raise ReadError(
        "found no header with 'Op Name' and 'Task Duration(us)', or 'Name' and 'Duration(us)';"
        " a profile is an op_summary or kernel_details file"
    )


def _rows(text: str, header: _Header) -> Iterator[_Row]:
    records = islice(_records(text, header.delimiter), header.row, None)
    _, titles = next(records)
    for line, cells in records:
        if cells == titles or sum(bool(cell.strip()) for cell in cells) < 2:
            continue
        if len(cells) <= max(header.name, header.duration) or any(
            map(str.strip, cells[len(titles) :])
        ):
            raise ReadError(
                f"the row has {len(cells)} cells, and the header {len(titles)}", line=line
            )
        name = cells[header.name].strip()
        op, step, duration = (_cell(cells, at) for at in (header.op, header.step, header.duration))
        if name and duration:
            yield _Row(line, name, op, step, re.sub(r"[\s'\u2019]", "", duration))


def _cell(cells: list[str], index: int | None) -> str:
    text = cells[index].strip() if index is not None and index < len(cells) else ""
    return "" if text.lower() in _MISSING else text


def _decimal_mark(rows: list[_Row], delimiter: str) -> str:
    """Find the decimal mark from the whole column, since 1,234 alone may be either."""
    shown: dict[str, _Row] = {}
    doubtful: dict[str, _Row] = {}
    for row in rows:
        if marks := re.findall("[.,]", row.duration):
            last = marks[-1]
            if marks.count(last) > 1:
                shown.setdefault("." if last == "," else ",", row)
            elif re.fullmatch(r"[1-9]\d{0,2}[.,]\d{3}", row.duration):
                doubtful.setdefault(last, row)
            else:
                shown.setdefault(last, row)
    if len(shown) == 1:
        return next(iter(shown))
    if not shown and "," not in doubtful:
        return "."
    if not shown and "." not in doubtful and delimiter == ";":
        return ","
    row = (shown or doubtful)[","]
    raise ReadError(
        f"cannot tell whether the comma in '{row.duration}' marks decimals or thousands;"
        " write every duration with a decimal point, and no other mark",
        line=row.line,
    )


def _number(row: _Row, mark: str) -> float:
    digits = row.duration.replace("." if mark == "," else ",", "").replace(",", ".")
    if _NUMBER.fullmatch(row.duration) and digits.count(".") < 2 and math.isfinite(float(digits)):
        return float(digits)
    raise ReadError(f"the duration of {row.name}, '{row.duration}', is not a time", line=row.line)
