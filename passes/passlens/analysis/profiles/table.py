"""The rows of a profiler's table, as the profiler or a spreadsheet saved it."""

import csv
import io
import math
import re
from collections.abc import Iterator
from itertools import islice
from typing import NamedTuple
from unicodedata import normalize

from passlens.errors import ReadError

# Headers without case, spaces and underscores; the first that a file has is used.
_COLUMNS = {
    "name": ("opname", "name", "fullopname", "kernelname"),
    "op": ("optype", "type"),
    "step": ("stepid", "inferid", "iterationid"),
    "device": ("deviceid",),
    "model": ("modelid",),
    "start": ("taskstarttime(us)", "starttime(us)", "taskstarttime", "starttime"),
    "input_shapes": ("inputshapes",),
    "input_dtypes": ("inputdatatypes",),
    "input_formats": ("inputformats",),
    "output_shapes": ("outputshapes",),
    "output_dtypes": ("outputdatatypes",),
    "output_formats": ("outputformats",),
}
_DURATION = re.compile(r"(?:task)?duration(?:[(\[]?(ns|us|μs|ms|s)[)\]]?)?")
_MICROSECONDS = {"ns": 1e-3, "ms": 1e3, "s": 1e6}
_MISSING = ("", "n/a", "na", "#n/a", "nan", "null", "none", "-")
_TIME_TITLE = re.compile(f"{_DURATION.pattern}|totaltime.*")
_MAX_TITLE_ROWS = 20
_NUMBER = re.compile(r"\+?[\d.,]*\d[.,]?(?:e[-+]?\d+)?", re.IGNORECASE | re.ASCII)


class Row(NamedTuple):
    """One run of one op. A cell that is missing is empty."""

    line: int
    duration: str
    name: str
    op: str
    step: str
    device: str
    model: str
    start: str
    input_shapes: str
    input_dtypes: str
    input_formats: str
    output_shapes: str
    output_dtypes: str
    output_formats: str


class _Header(NamedTuple):
    delimiter: str
    row: int
    name: int
    duration: int
    scale: float
    columns: dict[str, int | None]


def timed_rows(text: str) -> tuple[list[tuple[Row, float]], list[Row]]:
    """Read the table's rows, each with its duration in microseconds, and those without one."""
    header = _find_header(text)
    named = list(_rows(text, header))
    rows = [row for row in named if row.duration]
    if not rows:
        raise ReadError("the table has no row with an op's name and its duration")
    mark = _decimal_mark(rows, header.delimiter)
    timed = [(row, _number(row, mark) * header.scale) for row in rows]
    return timed, [row for row in named if not row.duration]


def has_header(text: str) -> bool:
    """Whether the text begins like a profiler's table, of single ops or of totals."""
    for line in text.splitlines()[:_MAX_TITLE_ROWS]:
        keys = [_key(cell).strip('"') for cell in re.split(r"[,;\t|]", line)]
        if any(map(_TIME_TITLE.fullmatch, keys)) and {*keys} & {*_COLUMNS["name"], *_COLUMNS["op"]}:
            return True
    return False


def _key(title: str) -> str:
    return re.sub(r"[\s_-]", "", normalize("NFKC", title)).casefold()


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
            keys = list(map(_key, cells))
            columns = {
                field: next((keys.index(key) for key in known if key in keys), None)
                for field, known in _COLUMNS.items()
            }
            for column, key in enumerate(keys):
                if (name := columns["name"]) is not None and (match := _DURATION.fullmatch(key)):
                    scale = _MICROSECONDS.get(match[1], 1.0)
                    return _Header(delimiter, index, name, column, scale, columns)
    raise ReadError(
        "found no header with 'Op Name' and 'Task Duration(us)', or 'Name' and 'Duration(us)';"
        " a profile is an op_summary or kernel_details file"
    )


def _rows(text: str, header: _Header) -> Iterator[Row]:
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
        texts = {field: _cell(cells, at) for field, at in header.columns.items()}
        texts["name"] = cells[header.name].strip()
        if texts["name"]:
            duration = _cell(cells, header.duration)
            yield Row(line, re.sub(r"[\s'\u2019]", "", duration), **texts)


def _cell(cells: list[str], index: int | None) -> str:
    text = (
        normalize("NFKC", cells[index]).strip() if index is not None and index < len(cells) else ""
    )
    return "" if text.lower() in _MISSING else text


def _decimal_mark(rows: list[Row], delimiter: str) -> str:
    """Find the decimal mark from the whole column, since 1,234 alone may be either."""
    shown: dict[str, Row] = {}
    doubtful: dict[str, Row] = {}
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


def _number(row: Row, mark: str) -> float:
    digits = row.duration.replace("." if mark == "," else ",", "").replace(",", ".")
    if _NUMBER.fullmatch(row.duration) and digits.count(".") < 2 and math.isfinite(float(digits)):
        return float(digits)
    raise ReadError(f"the duration of {row.name}, '{row.duration}', is not a time", line=row.line)
