"""The conversions as a table that a spreadsheet opens safely."""

import csv
import io

import msgspec

from passlens.analysis.explain.report import Explanation

_COLUMNS = """node op change tensor bytes bytes_read bytes_written time_us runtime pass step culprit
    code cause evidence needed remedy share estimated_us basis layer group means action
    saving""".split()  # noqa: SIM905


def to_csv(explanation: Explanation) -> bytes:
    """Write the table as UTF-8 with a byte order mark, without which Excel reads only ASCII."""
    text = io.StringIO()
    writer = csv.writer(text)
    writer.writerow(_COLUMNS)
    for row in msgspec.to_builtins(explanation.conversions):
        writer.writerow([_cell(row[column]) for column in _COLUMNS])
    return text.getvalue().encode("utf-8-sig", errors="replace")


def _cell(value: object) -> object:
    """Format a value. An apostrophe keeps a spreadsheet from reading a name as a formula."""
    if isinstance(value, bool):
        return str(value).lower()
    if isinstance(value, str) and (
        value.lstrip()[:1] in tuple("=+-@") or value[:1] in tuple("\t\r")
    ):
        return f"'{value}"
    return value
