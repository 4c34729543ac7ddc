import sys
from contextlib import redirect_stdout
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from passlens.analysis.verify.real import read_real
from passlens.engine.run import Run
from passlens.io import load
from passlens.io.reading import collector_paused
from passlens.ir import Graph
from passlens.options import RunOptions
from passlens.progress import doing
from passlens.verifying import verify_model
from passlens_server.cli.output import AsJson, exit_if_failed, print_json, print_warnings
from passlens_server.cli.progress import progress_bar
from passlens_server.cli.run_options import run_with_progress, with_run_options
from passlens_server.cli.verification_output import print_learnt, print_verification


@with_run_options
def verify(
    file: Annotated[Path, Argument(metavar="MODEL", help="The model that was compiled.")],
    against: Annotated[
        Path,
        Option(metavar="REAL", help="Its .om, its dump or its profile."),
    ],
    options: RunOptions,
    learn: Annotated[
        Path | None, Option(metavar="OUT.toml", help="Write a target that has what REAL shows.")
    ] = None,
    shows_all: Annotated[bool, Option("--all", help="List more than ten of each kind.")] = False,
    as_json: AsJson = False,
) -> None:
    """Match the predicted conversions of a model with those of a real compile.

    The chip, the input shapes and the flags are those that REAL records, unless they are given.
    """
    with collector_paused(), progress_bar(), redirect_stdout(sys.stderr):
        with doing(f"reading {file.name} and {against.name}"):
            model, real = load(file), read_real(against, with_fusions=learn is not None)
        verification = verify_model(model, real, options, learn_to=learn, finish=_finished)
    print_warnings(verification.warnings)
    if as_json:
        print_json(verification)
        return
    print_verification(verification, shows_all)
    if learn and verification.learnt:
        print_learnt(verification.learnt, learn)


def _finished(model: Graph, options: RunOptions) -> Run:
    run = run_with_progress(model, options)
    print_warnings(run.trace.summary.warnings)
    exit_if_failed(run.trace.summary)
    return run
