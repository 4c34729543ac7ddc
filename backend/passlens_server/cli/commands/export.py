from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Annotated

from typer import Argument, Option

from passlens.engine.trace import Trace
from passlens.errors import UsageError
from passlens.io import load
from passlens.io.files import writing_file
from passlens.io.reading import collector_paused
from passlens.io.text import readable_name
from passlens.io.traces.trace_file import (
    SUFFIX,
    Recording,
    is_trace_file,
    reading_trace,
    write_trace,
)
from passlens.io.writing import left_out_weights, save_step, writer_for
from passlens.offline import require_viewer, write_offline_page
from passlens.options import RunOptions
from passlens.timeline import holds_dumps, open_dumps, replay
from passlens_server.cli.output import (
    Bookkeeping,
    exit_if_failed,
    print_warnings,
    say,
)
from passlens_server.cli.progress import progress_bar
from passlens_server.cli.run_options import Plugins, run_with_progress, with_run_options

_HINT = " To write it, give `--step {step}`."
_WHOLE_TRACE = {SUFFIX: write_trace, ".html": write_offline_page, ".htm": write_offline_page}


@with_run_options
def export(
    source: Annotated[
        Path, Argument(metavar="INPUT", help="A graph file to run, a dump, or a trace file.")
    ],
    output: Annotated[
        Path, Option("--output", "-o", metavar="OUT", help="Its extension chooses the format.")
    ],
    options: RunOptions,
    plugins: Plugins,
    step: Annotated[
        int | None, Option(metavar="N", help="For one graph: at which step. Default: the last.")
    ] = None,
    lineage: Annotated[
        str | None, Option(metavar="L", help="For a dump. Default: the largest back-end graph.")
    ] = None,
    bookkeeping: Bookkeeping = False,
) -> None:
    """Write a whole trace as .passlens or .html, or one step's graph as `convert` would."""
    _check_output(output, step)
    with collector_paused():
        name, lineage, trace = _open(
            source, options, bool(options or plugins), lineage, bookkeeping
        )
        last = len(trace.steps)
        if write := _WHOLE_TRACE.get(output.suffix.lower()):
            with writing_file(output) as file:
                write(Recording.of(trace, name, lineage), file)
            say(f"wrote {output}: {last:,} steps")
            print_warnings(left_out_weights(trace.first, output))
        else:
            step = last if step is None else step
            print_warnings(save_step(trace.graph_at(step), trace, output, _HINT))
            say(f"wrote {output}: step {step:,} of {last:,}")
    if not is_trace_file(source):
        print_warnings(trace.summary.warnings)
        exit_if_failed(trace.summary)


def _check_output(output: Path, step: int | None) -> None:
    write = _WHOLE_TRACE.get(output.suffix.lower())
    if write is None:
        try:
            writer_for(output)
        except UsageError as error:
            raise UsageError(f"{error}; a whole trace goes to {SUFFIX} or .html") from None
    elif step is not None:
        raise UsageError(f"--step chooses one graph, but {output.name} takes every step")
    elif write is write_offline_page:
        require_viewer()


def _open(
    source: Path, options: RunOptions, wants_run: bool, lineage: str | None, bookkeeping: bool
) -> tuple[str, str | None, Trace]:
    """Open or make a trace. Returns its name, its lineage and the trace."""
    name, is_trace = readable_name(source.resolve().name), is_trace_file(source)
    # An archive may hold a single graph, to be run.
    is_dump = source.is_dir() or (holds_dumps(source) and not wants_run)
    if not is_dump and (lineage or bookkeeping):
        raise UsageError(f"{name} is not a dump, so --lineage and --bookkeeping do not apply")
    if not is_dump and not is_trace:
        return name, None, run_with_progress(load(source), options).trace
    if wants_run:
        raise UsageError(f"{name} has its steps already, so the options of a run do not apply")
    if is_trace:
        with reading_trace(source, name) as reader:
            reader.trace.steps += reader.steps()
        return reader.header.name, reader.header.lineage, reader.trace
    with TemporaryDirectory() as scratch, progress_bar() as show:
        chosen = open_dumps(source, Path(scratch), show).lineage(lineage)
        return name, chosen.name, replay(chosen, bookkeeping=bookkeeping, progress=show).finish()
