"""MindSpore's dtype filter: which of an op's dtype rows a precision mode allows."""

from collections.abc import Iterator, Set
from typing import Literal

from passlens.engine.settings import Precision
from passlens.errors import PassLensError
from passlens.ir.dtypes import is_float
from passlens.targets.candidates import Dtypes

Tier = Literal["exact", "raised", "reduced", "forced", "pinned", "borrowed", "fallback"]

_RAISED = {("float16", "float32")}
_HALVED = {("float32", "float16")}
_REDUCED = _HALVED | {("int64", "int32")}


def check_mindspore_precision(precision: Precision) -> None:
    """Refuse a mode that only GE's op judge has."""
    if precision not in ("keep", "allow-fp16", "force-fp16"):
        raise PassLensError(
            f"{precision} is a mode of atc, which MindSpore's kernel selection does not have."
            " Use the ge pipeline, or one of keep, allow-fp16 and force-fp16."
        )


def dtype_tiers(
    logical: Dtypes, options: tuple[Dtypes, ...], precision: Precision
) -> Iterator[tuple[Tier, list[Dtypes]]]:
    """Groups of rows, best first. The first group that has a legal kernel is used."""
    if precision == "force-fp16":
        halved = _allowed(logical, options, _HALVED)
        most = max((_change_count(logical, row) for row in halved), default=0)
        yield "forced", [row for row in halved if 0 < _change_count(logical, row) == most]
    yield "exact", _allowed(logical, options, set())
    yield "raised", _allowed(logical, options, _RAISED)
    if precision != "keep":
        yield "reduced", _allowed(logical, options, _REDUCED)


def pinned_rows(logical: Dtypes, options: tuple[Dtypes, ...], dtype: str) -> list[Dtypes]:
    """The rows whose first tensor has the pinned dtype; other floats may follow suit."""
    changes = {(was, now) for was in logical for now in (dtype, "float32") if is_float(was)}
    changes.add((logical[0], dtype))
    return [row for row in _allowed(logical, options, changes) if row[0] == dtype]


def _allowed(
    logical: Dtypes, options: tuple[Dtypes, ...], changes: Set[tuple[str | None, str]]
) -> list[Dtypes]:
    return [
        row
        for row in options
        if all(
            was in (now, None) or (was, now) in changes
            for was, now in zip(logical, row, strict=True)
        )
    ]


def _change_count(logical: Dtypes, row: Dtypes) -> int:
    return sum(was != now for was, now in zip(logical, row, strict=True))
