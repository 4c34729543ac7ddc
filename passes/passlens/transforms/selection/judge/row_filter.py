"""An op's ordered rows as the op judge narrows them down, with a record of what removed which."""

from collections.abc import Callable, Iterable
from itertools import groupby
from typing import Any, Literal

from passlens.ir.dtypes import short_name
from passlens.targets.candidates import Candidate, Dtypes
from passlens.targets.operands import Request

Aspect = Literal["dtype", "format"]


class RowFilter:
    """A filter that would leave no row is skipped. The first row left wins."""

    def __init__(self, request: Request, rows: Iterable[Candidate]) -> None:
        self.request = request
        self.rows = list(rows)
        self._positions = request.positions
        self.filters: list[dict[str, Any]] = []
        """Those that removed a row. A row is named by its dtypes or its formats, as filtered."""

    def keep(
        self, aspect: Aspect, fits: Callable[[Candidate], bool], keeps: str, at: int | None = None
    ) -> bool:
        """Keep the rows that fit, and tell whether any does. `at` is the port that is looked at."""
        kept: list[Candidate] = []
        removed: list[Candidate] = []
        for row in self.rows:
            (kept if fits(row) else removed).append(row)
        if kept and removed:
            self.rows = kept
            names = dict.fromkeys(self._row_name(aspect, row) for row in removed)
            self.filters.append({"port": self._port_name(at), "keeps": keeps, "removed": [*names]})
        return bool(kept)

    def keep_dtype(self, at: int, wanted: Iterable[str]) -> None:
        """Keep the rows that have the first of the wanted dtypes which any row has at this port."""
        offered = {row.ports[at].physical.dtype for row in self.rows}
        if dtype := next((each for each in wanted if each in offered), None):
            self.keep("dtype", lambda row: row.ports[at].physical.dtype == dtype, dtype, at)

    def dtypes_of(self, row: Candidate) -> Dtypes:
        return tuple([row.ports[at].physical.dtype for at in self._positions])

    def _port_name(self, at: int | None) -> str | None:
        if at is None:
            return None
        inputs = self.request.input_count
        return f"input {at}" if at < inputs else f"output {at - inputs}"

    def _row_name(self, aspect: Aspect, row: Candidate) -> str:
        sides: tuple[list[str], list[str]] = [], []
        for at in self._positions:
            side = row.ports[at].physical
            name = short_name(side.dtype) if aspect == "dtype" else side.format
            sides[at >= self.request.input_count].append(name)
        if len({*sides[0], *sides[1]}) == 1:
            return (sides[0] or sides[1])[0]
        return " -> ".join(map(_shortened, sides))


def _shortened(names: list[str]) -> str:
    """Join the names, and write a long run of equal ones as a count."""
    runs = [(name, len(list(run))) for name, run in groupby(names)]
    return " ".join(f"{n}*{name}" if n > 3 else " ".join([name] * n) for name, n in runs)
