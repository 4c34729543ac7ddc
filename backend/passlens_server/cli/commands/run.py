from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from passlens.io.reading import collector_paused, load_in_place
from passlens.options import RunOptions
from passlens.progress import doing
from passlens_server.cli import keep_until_exit
from passlens_server.cli.output import (
    AsJson,
    exit_if_failed,
    print_json,
    print_summary,
    print_warnings,
    say,
)
from passlens_server.cli.progress import progress_bar
from passlens_server.cli.run_options import run_with_progress, with_run_options

_HINT = " To write it, use `passlens export` with the same options and `--step {step}`."


@with_run_options
def run(
    file: Annotated[Path, Argument(metavar="INPUT", help="Any graph file.")],
    options: RunOptions,
    output: Annotated[
        Path | None, Option("--output", "-o", metavar="OUT", help="Write the last graph here.")
    ] = None,
    as_json: AsJson = False,
) -> None:
    """Run passes on a graph, and count what each one did."""
    if output:
        from passlens.io.writing import save_step, writer_for

        writer_for(output)
    with collector_paused():
        with progress_bar():
            with doing(f"reading {file.name}"):
                graph = load_in_place(file)
            finished = run_with_progress(graph, options)
        keep_until_exit(finished)
        if output:
            with progress_bar(), doing(f"writing {output.name}"):
                warnings = save_step(finished.graph, finished.trace, output, _HINT)
            print_warnings(warnings)
        summary = finished.trace.summary
        (print_json if as_json else print_summary)(summary)
        if not as_json and "numerics" in summary.results:
            from passlens.analysis.numerics import report_lines

            for line in report_lines(summary.results["numerics"]):
                say(line)
        exit_if_failed(summary)
