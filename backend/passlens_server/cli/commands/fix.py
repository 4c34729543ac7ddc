import sys
from contextlib import redirect_stdout
from pathlib import Path
from typing import Annotated

from typer import Argument, Exit, Option

from passlens.fixing import wording
from passlens.fixing.command import SCRIPT
from passlens.fixing.fixer import fix_file
from passlens.fixing.report import FixReport
from passlens.fp32 import summary_lines
from passlens.options import RunOptions
from passlens_server.cli.output import (
    FAILED,
    AsJson,
    complain,
    print_json,
    print_table,
    say,
)
from passlens_server.cli.progress import progress_bar
from passlens_server.cli.run_options import with_run_options


@with_run_options
def fix(
    file: Annotated[Path, Argument(metavar="MODEL.onnx", help="The model. It is not changed.")],
    output: Annotated[
        Path, Option("--output", "-o", metavar="FOLDER", help="Write the files here.")
    ],
    options: RunOptions,
    change_io: Annotated[
        bool,
        Option("--change-io", help="Also try fp16 inputs and outputs, and small-channel mode."),
    ] = False,
    accuracy: Annotated[
        float | None,
        Option(metavar="BOUND", help="Keep nodes in fp32 until each output's error is within it."),
    ] = None,
    samples: Annotated[
        list[Path] | None,
        Option("--sample", metavar="FILE", help="Measure errors on this .npy or .npz. Repeatable."),
    ] = None,
    as_json: AsJson = False,
) -> None:
    """Rewrite an ONNX model where that pays on your chip, and write it with its atc command.

    Each fix is priced by planning again, and checked on the model's weights. atc is never run.
    """
    with progress_bar() as show, redirect_stdout(sys.stderr):
        show(f"reading {file.name}", 0, 0)
        report = fix_file(
            file,
            output,
            options,
            change_io=change_io,
            accuracy=accuracy,
            samples=samples or (),
            tell=lambda text: show(text, 0, 0),
        )
    if as_json:
        print_json(report)
    else:
        _print_report(report, output)
    for text in report.unchecked:
        complain("warning", text)
    if report.reached is False:
        complain("error", f"the simulated error is not shown to be within {report.accuracy:g}")
        raise Exit(FAILED)


def _print_report(report: FixReport, folder: Path) -> None:
    header = ("Fix", "At", *wording.FIGURES_HEADER)
    if report.fixes:
        rows = [(f.code, wording.place(f), *wording.figures(f)) for f in report.fixes]
        print_table(("Kept", *header[1:]), rows)
        say("")
    if report.declined:
        rows = [(f.code, wording.place(f), *wording.figures(f)[:2], f.why) for f in report.declined]
        print_table(("Declined", *header[1:4], "Why"), rows)
        say("")
    print_table(wording.TOTALS_HEADER, wording.totals_rows(report))
    say("")
    if report.fp32:
        for text in (*summary_lines(report.fp32), *(f"  fp32: {n}" for n in report.kept_in_fp32)):
            say(text)
        say("")
    for text in (report.summary, *report.notes):
        say(text)
    say(f"Wrote {', '.join(report.files)}. To compile: sh {folder / SCRIPT}")
