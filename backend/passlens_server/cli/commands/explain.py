import sys
from contextlib import redirect_stdout
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Annotated

import msgspec
from typer import Argument, Exit, Option

from passlens.analysis.explain import (
    Comparison,
    Explanation,
    Profile,
    compare,
    explain_profile,
    read_profile,
    to_csv,
)
from passlens.analysis.profiles import is_profile
from passlens.api import resolve_settings
from passlens.conversions.kinds import is_compiled
from passlens.engine.run import Run
from passlens.errors import UsageError
from passlens.explaining import Origin, explain_graph
from passlens.io import load
from passlens.io.files import write_file
from passlens.io.reading import collector_paused
from passlens.ir import Graph
from passlens.options import RunOptions
from passlens.progress import doing
from passlens.targets import load_target
from passlens.targets.loader import chip_warnings
from passlens.timeline import holds_dumps, open_dumps, replay
from passlens_server.cli.conversion_output import print_comparison, print_explanation
from passlens_server.cli.output import (
    FAILED,
    AsJson,
    complain,
    exit_if_failed,
    print_json,
    print_warnings,
)
from passlens_server.cli.progress import progress_bar
from passlens_server.cli.run_options import run_with_progress, with_run_options


@with_run_options
def explain(
    file: Annotated[
        Path,
        Argument(metavar="INPUT", help="A graph file, a dump's folder or archive, or a profile."),
    ],
    options: RunOptions,
    lineage: Annotated[
        str | None, Option(metavar="L", help="Of a dump. Default: the largest back-end graph.")
    ] = None,
    profile: Annotated[
        Path | None, Option(metavar="CSV", help="An op_summary or kernel_details file to rank by.")
    ] = None,
    budget: Annotated[
        int | None,
        Option(
            metavar="BYTES", min=0, help="Exit 1 above this many run-time bytes, or if unknown."
        ),
    ] = None,
    csv: Annotated[Path | None, Option(metavar="OUT", help="Write the table here too.")] = None,
    shows_all: Annotated[
        bool, Option("--all", help="List more than the ten most expensive.")
    ] = False,
    as_json: AsJson = False,
) -> None:
    """List the conversions of a graph, each with its cost, culprit, cause and remedy.

    With a run's options, those of that run's result; a compiled graph is then planned anew.
    """
    if csv and csv.resolve() in {each.resolve() for each in (file, profile) if each}:
        raise UsageError(f"--csv would overwrite {csv.name}, which is an input")
    if not is_profile(file):
        explanation, comparison, options = _of_graph(file, options, lineage, profile)
    elif options or lineage or profile:
        raise UsageError(f"{file.name} is a profile; to join it to a run: explain MODEL --profile")
    else:
        explanation, comparison = explain_profile(_read_profile(file)), None
    if csv:
        write_file(csv, to_csv(explanation))
    if as_json:
        print_json(msgspec.to_builtins(explanation) | {"what_if": comparison})
    else:
        print_explanation(explanation, shows_all)
        if comparison:
            baseline = "a plain replan" if options.get("reset") else "the run without the what-if"
            print_comparison(comparison, baseline, shows_all)
    if budget is not None:
        _check_budget(explanation, budget)


def _read_profile(path: Path) -> Profile:
    profile = read_profile(path)
    for warning in profile.warnings:
        complain("warning", f"the profile: {warning}")
    return profile


def _of_graph(
    file: Path, options: RunOptions, lineage: str | None, profile: Path | None
) -> tuple[Explanation, Comparison | None, RunOptions]:
    """Explain a graph or its run. Also gives the what-if's comparison, and the options used."""
    times = _read_profile(profile) if profile else None
    with (
        collector_paused(),
        progress_bar(),
        redirect_stdout(sys.stderr),
        TemporaryDirectory() as scratch,
    ):
        dump = _replayed(file, lineage, Path(scratch))
        with doing(f"reading {file.name}"):
            graph, comparison = dump.graph if dump else load(file), None
        if _asks_for_run(options, graph):
            options = _replanning(options, graph)
            if options.get("reset") and options.get("precision"):
                complain("note", "a compiled graph keeps its dtypes; change one with --pin")
            run = _finished(run_with_progress(graph, options))
            explanation = explain_graph(run.graph, Origin.of(run.trace), profile=times)
            comparison = _against_baseline(options, graph, explanation)
        else:
            explanation = _as_it_is(graph, dump, options, times)
    return explanation, comparison, options


def _replayed(file: Path, lineage: str | None, scratch: Path) -> Run | None:
    if not holds_dumps(file):
        if lineage:
            raise UsageError(f"--lineage is for a dump's folder or archive, not for {file.name}")
        return None
    with progress_bar() as show:
        run = replay(open_dumps(file, scratch, show).lineage(lineage), progress=show)
        run.finish()
    exit_if_failed(run.trace.summary)
    return run


def _asks_for_run(options: RunOptions, graph: Graph) -> bool:
    """Whether the options ask for a run. For a compiled graph, --target alone names its chip."""
    given = {key for key, value in options.items() if value or value == ""}
    return bool(given - {"target"}) or (bool(given) and not is_compiled(graph))


def _is_what_if(options: RunOptions) -> bool:
    return bool(options.keys() & {"pins", "supports", "skip", "optimize"})


def _replanning(options: RunOptions, graph: Graph) -> RunOptions:
    """Add --reset for a compiled graph, unless a bare --pipeline or --passes is given."""
    is_literal = "passes" in options or (options.get("pipeline") and not _is_what_if(options))
    return options | {"reset": True} if not is_literal and is_compiled(graph) else options


def _finished(run: Run) -> Run:
    print_warnings(run.trace.summary.warnings)
    exit_if_failed(run.trace.summary)
    return run


def _against_baseline(options: RunOptions, graph: Graph, after: Explanation) -> Comparison | None:
    if not _is_what_if(options):
        return None
    run = run_with_progress(
        graph, options | {"pins": None, "supports": None, "skip": None, "optimize": None}
    )
    if error := run.trace.summary.error:
        complain("warning", f"nothing to compare with: the plain run fails: {error.message}")
        return None
    return compare(explain_graph(run.graph, Origin.of(run.trace), what_ifs=False), after)


def _as_it_is(
    graph: Graph, dump: Run | None, options: RunOptions, profile: Profile | None
) -> Explanation:
    defaults = resolve_settings(graph, **options)
    own_warnings = [*graph.warnings, *chip_warnings(graph, defaults.target)]
    print_warnings(dump.trace.summary.warnings if dump else own_warnings)
    origin = Origin.of(dump.trace) if dump else None
    explanation = explain_graph(graph, origin, target=load_target(defaults.target), profile=profile)
    if explanation.unknown == "not-planned":
        hint = f"to see what a compiler would insert, add --pipeline {defaults.pipeline}"
        complain("note", f"no kernel of this graph has been chosen; {hint}")
    return explanation


def _check_budget(explanation: Explanation, budget: int) -> None:
    if problem := _budget_problem(explanation, budget):
        complain("error", problem)
        raise Exit(FAILED)


def _budget_problem(explanation: Explanation, budget: int) -> str | None:
    if explanation.unknown == "cannot-compile":
        return "the plan cannot compile, so it meets no budget"
    if explanation.runtime_bytes > budget:
        least = "at least " if explanation.unknown else ""
        moved = f"conversions move {least}{explanation.runtime_bytes:,} bytes at every inference"
        return f"{moved}, which is over the budget of {budget:,}"
    if explanation.unknown == "not-planned":
        why = "no pass has chosen this graph's kernels and inserted its conversions"
        return f"the budget cannot be checked: {why}; run a whole pipeline with --pipeline"
    if explanation.unknown:
        why = "the size of a conversion is dynamic or not recorded"
        hint = "; give the input shapes with --shape" if explanation.target else ""
        return f"the budget cannot be checked: {why}{hint}"
    return None
