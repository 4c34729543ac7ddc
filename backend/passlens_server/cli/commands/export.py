from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Annotated, NamedTuple

from typer import Argument, Option

from passlens.engine.trace import Summary, Trace
from passlens.errors import UsageError
from passlens.io import load
from passlens.io.files import writing_file
from passlens.io.reading import collector_paused
from passlens.io.text import readable_name
from passlens.io.traces.recording import Recording
from passlens.io.traces.trace_file import (
    SUFFIX,
    is_trace_file,
    reading_trace,
    write_trace,
)
from passlens.io.writing import left_out_weights, save_step, writer_for
from passlens.ir import Graph
from passlens.offline import require_viewer, write_offline_page
from passlens.options import RunOptions
from passlens.progress import doing
from passlens.timeline import holds_dumps, open_dumps, replay
from passlens_server.cli.output import (
    Bookkeeping,
    exit_if_failed,
    print_warnings,
    say,
)
from passlens_server.cli.progress import ShowProgress, progress_bar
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
    write = _WHOLE_TRACE.get(output.suffix.lower())
    with (
        collector_paused(),
        progress_bar() as show,
        _opened(source, options, bool(options or plugins), lineage, bookkeeping, show) as opened,
    ):
        summary = opened.summary
        if write:
            recording = opened.recording()
            with writing_file(output) as file:
                write(recording, file)
            held, warnings = f"{summary.steps:,} steps", left_out_weights(opened.first(), output)
        else:
            trace, step = opened.trace(), summary.steps if step is None else step
            with doing(f"writing {output.name}"):
                warnings = save_step(trace.graph_at(step), trace, output, _HINT)
            held = f"step {step:,} of {summary.steps:,}"
    say(f"wrote {output}: {held}")
    print_warnings(warnings)
    if not is_trace_file(source):
        print_warnings(summary.warnings)
        exit_if_failed(summary)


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


class _Source(NamedTuple):
    """A trace, in each form that an export may need. Only what is asked for is made."""

    summary: Summary
    first: Callable[[], Graph]
    trace: Callable[[], Trace]
    recording: Callable[[], Recording]

    @classmethod
    def of(cls, trace: Trace, name: str, lineage: str | None) -> "_Source":
        recording = partial(Recording.of, trace, name, lineage)
        return cls(trace.summary, lambda: trace.first, lambda: trace, recording)


@contextmanager
def _opened(
    source: Path,
    options: RunOptions,
    wants_run: bool,
    lineage: str | None,
    bookkeeping: bool,
    show: ShowProgress,
) -> Iterator[_Source]:
    """Open a trace file, read a dump, or run a graph."""
    name, is_trace = readable_name(source.resolve().name), is_trace_file(source)
    # An archive may hold a single graph, to be run.
    is_dump = source.is_dir() or (holds_dumps(source) and not wants_run)
    if not is_dump and (lineage or bookkeeping):
        raise UsageError(f"{name} is not a dump, so --lineage and --bookkeeping do not apply")
    if wants_run and (is_dump or is_trace):
        raise UsageError(f"{name} has its steps already, so the options of a run do not apply")
    if is_trace:
        with reading_trace(source, name) as file:
            yield _Source(file.header.summary, lambda: file.first, file.trace, file.recording)
    elif is_dump:
        with TemporaryDirectory() as scratch:
            chosen = open_dumps(source, Path(scratch), show).lineage(lineage)
            trace = replay(chosen, bookkeeping=bookkeeping, progress=show).finish()
        show("", 0, 0)
        yield _Source.of(trace, name, chosen.name)
    else:
        yield _Source.of(run_with_progress(load(source), options).trace, name, None)
