"""What commands print. Text from a file is never read as markup or as a terminal escape."""

import sys
from collections.abc import Iterable, Sequence
from typing import Annotated

import typer

from passlens.engine.records import encode
from passlens.engine.trace import Summary
from passlens.ir import Notice
from passlens.wording import counted

FAILED = 1
BAD_USAGE = 2

AsJson = Annotated[bool, typer.Option("--json", help="Print one JSON value, and nothing else.")]
Bookkeeping = Annotated[
    bool, typer.Option("--bookkeeping", help="Count ids, offsets and streams as changes too.")
]

_MAX_WARNINGS = 20


def printable(text: str) -> str:
    """Escape control characters, line breaks included."""
    return "".join(char if char.isprintable() else repr(char)[1:-1] for char in text)


def say(text: str) -> None:
    print(printable(text))


def complain(severity: str, text: str) -> None:
    print(f"{severity}: {printable(text)}", file=sys.stderr)


def print_json(value: object) -> None:
    sys.stdout.buffer.write(encode(value) + b"\n")
    sys.stdout.buffer.flush()


def print_table(headers: Sequence[str], rows: Iterable[Sequence[str | int]]) -> None:
    """Print a table, with numbers aligned right. In a pipe no line is wrapped."""
    from rich import box
    from rich.console import Console
    from rich.table import Table
    from rich.text import Text

    rows = list(rows)
    table = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False)
    for column, header in enumerate(headers):
        is_number = any(isinstance(row[column], int) for row in rows)
        table.add_column(header, justify="right" if is_number else "left", overflow="fold")
    for row in rows:
        table.add_row(*(Text(f"{c:,}" if isinstance(c, int) else printable(c)) for c in row))
    Console(width=None if sys.stdout.isatty() else 10_000).print(table)


def print_warnings(warnings: Sequence[Notice]) -> None:
    for warning in warnings[:_MAX_WARNINGS]:
        place = f"step {warning.step}: " if warning.step else ""
        complain("warning", f"{place}{warning.message} [{warning.code}]")
    if len(warnings) > _MAX_WARNINGS:
        complain("warning", f"and {len(warnings) - _MAX_WARNINGS:,} more")


def print_summary(summary: Summary, unit: str = "Pass") -> None:
    rows = [
        (each.name, each.steps, each.nodes, each.transdata, each.casts) for each in summary.passes
    ]
    print_table((unit, "Steps", "Nodes", "TransData", "Casts"), rows)
    is_void = any(warning.code == "cannot-compile" for warning in summary.warnings)
    caveat = ", but this plan cannot compile, so its counts mean nothing" if is_void else ""
    say(f"{summary.status}: {counted(summary.steps, 'step')}{caveat}")
    print_warnings(summary.warnings)


def exit_if_failed(summary: Summary) -> None:
    if error := summary.error:
        node = f", node '{error.node}'" if error.node else ""
        complain("error", f"step {error.step}, {error.pass_name}{node}: {error.message}")
        raise typer.Exit(FAILED)
    if report := summary.results.get("numerics"):
        from passlens.analysis.numerics import unmet_max_error

        if message := unmet_max_error(report):
            complain("error", message)
            raise typer.Exit(FAILED)
