"""A verification, for a terminal."""

from pathlib import Path

from passlens.analysis.verify.report import Learnt, Placed, Score, Verification
from passlens.wording import counted
from passlens_server.cli.conversion_output import size
from passlens_server.cli.output import print_table, say

_SHOWN = 10


def print_verification(verification: Verification, shows_all: bool) -> None:
    scores: dict[str, Score] = {"TransData": verification, "Cast": verification.casts}
    say(f"The prediction for {verification.target}, against {verification.against}:")
    print_table(
        ["At run time", "Real", "Predicted", "Matched", "F1"],
        [[op, it.real, it.predicted, it.matched, f"{it.f1:.2f}"] for op, it in scores.items()],
    )
    limit = None if shows_all else _SHOWN
    missed = verification.missed + verification.casts.missed
    extra = verification.extra + verification.casts.extra
    _print_rows("Missed, only in the real compile:", missed, limit)
    _print_rows("Extra, only in the prediction:", extra, limit)
    _print_rows("Matched:", verification.matches + verification.casts.matches, limit)
    if not missed and not extra:
        print()
        say("No difference.")


def print_learnt(learnt: Learnt, path: Path) -> None:
    print()
    parts = (counted(learnt.rows, "observed row"), counted(learnt.fusions, "fusion"))
    speeds = ", and the speeds of conversions" if learnt.speeds else ""
    say(f"Wrote {path}, with {' and '.join(parts)}{speeds}. Use it with --target.")
    say(f"With it, the prediction has {counted(learnt.differences, 'difference')}.")


def _print_rows(title: str, rows: list[Placed], limit: int | None) -> None:
    if rows:
        print()
        say(title)
    for row in rows[:limit]:
        name = row.node if row.real_node in (None, row.node) else f"{row.node} = {row.real_node}"
        time = "" if row.time_us is None else f"{row.time_us:,.1f} us measured"
        cells = [name, row.change, row.tensor, row.change and size(row.bytes), time]
        say("  " + "  ".join(filter(None, cells)))
        if row.producer or row.readers:
            say(f"    Between {row.producer or '?'} and {', '.join(row.readers) or '?'}")
        say(f"    {row.cause}")
    if limit and len(rows) > limit:
        say(f"  and {len(rows) - limit:,} more, which --all lists")
