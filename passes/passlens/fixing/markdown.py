"""report.md. A name from the model is never read as markup."""

import re
from collections.abc import Iterable, Iterator

from passlens.fixing import wording
from passlens.fixing.report import FixReport
from passlens.fixing.wording import Row
from passlens.fp32 import summary_lines

_MARKUP = re.compile(r"[\\`*\[\]<>|&~$#!]|(?<![^\W_])_|_(?![^\W_])")


def markdown(report: FixReport) -> str:
    return "\n\n".join(_paragraphs(report)) + "\n"


def _paragraphs(report: FixReport) -> Iterator[str]:
    yield "# What PassLens changed"
    yield _text(report.summary) + " `sh atc.sh` compiles `model.onnx`."
    yield _table(wording.TOTALS_HEADER, wording.totals_rows(report))
    yield (
        "These are predictions for the run-time conversions. The error is from a simulation of "
        "the chip's dtypes: the largest of any output, as a share of its largest value."
    )
    if report.fixes:
        yield "## Kept"
        rows = [
            (f.code, wording.place(f), *wording.figures(f), f.description) for f in report.fixes
        ]
        yield _table(("Fix", "At", *wording.FIGURES_HEADER, "What it does"), rows)
    if report.declined:
        yield "## Declined"
        rows = [(f.code, wording.place(f), *wording.figures(f), f.why) for f in report.declined]
        yield _table(("Fix", "At", *wording.FIGURES_HEADER, "Why"), rows)
    lists = {
        "Accuracy": summary_lines(report.fp32) if report.fp32 else [],
        "Kept in fp32": report.kept_in_fp32,
        "Unchecked": report.unchecked,
        "Notes": report.notes,
    }
    for title, items in lists.items():
        if items:
            yield f"## {title}"
            yield "\n".join(f"- {_text(item)}" for item in items)


def _table(header: Row, rows: Iterable[Row]) -> str:
    lines = ["| " + " | ".join(map(_text, row)) + " |" for row in (header, *rows)]
    return "\n".join([lines[0], "|" + "---|" * len(header), *lines[1:]])


def _text(text: str) -> str:
    return _MARKUP.sub(r"\\\g<0>", "".join(char if char.isprintable() else " " for char in text))
