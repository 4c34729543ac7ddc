"""Verifying a prediction. Python, the command line and the service all start here."""

from collections.abc import Callable, Iterator
from os import PathLike
from pathlib import Path
from typing import NamedTuple, Unpack

from msgspec.structs import asdict

from passlens.analysis.verify.checks import check_aipp, check_same_model
from passlens.analysis.verify.input_shapes import input_shapes
from passlens.analysis.verify.names import ModelNames
from passlens.analysis.verify.plans import graph_plan
from passlens.analysis.verify.real import Real, read_real
from passlens.analysis.verify.report import Verification
from passlens.analysis.verify.scoring import Cause, score
from passlens.api import resolve_settings, start
from passlens.conversions.kinds import is_compiled
from passlens.engine.atc_flags import NAMES_A_FILE, SETS_SHAPES
from passlens.engine.atc_words import Flags, parse_flags, write_flags
from passlens.engine.run import Run
from passlens.engine.settings import Settings
from passlens.errors import PassLensError, UsageError
from passlens.explaining import Origin, explain_graph
from passlens.io import load
from passlens.io.files import write_file
from passlens.io.reading import Loadable
from passlens.ir import Graph, Notice
from passlens.learning import learn as learn_target
from passlens.options import RunOptions, load_files
from passlens.options.atc.applying import recorded_flags
from passlens.plugins import load_plugins
from passlens.progress import doing
from passlens.targets.loader import target_of_chip

_PRECISION_FLAGS = {"precision_mode", "precision_mode_v2"}


class Prediction(NamedTuple):
    """How to predict a real compile."""

    options: RunOptions
    warnings: list[Notice]


def verify(
    model: Graph | Loadable,
    against: Graph | str | PathLike[str],
    *,
    learn: str | PathLike[str] | None = None,
    **options: Unpack[RunOptions],
) -> Verification:
    """Predict a model's conversions, and match them with a compiled model, a dump or a profile.

    The chip, the input shapes and the flags are those that `against` records, unless given.
    `learn` is a `.toml` file to write, with a target that has what the real compile shows.
    """
    load_plugins()
    graph = model if isinstance(model, Graph) else load(model)
    if isinstance(against, Graph):
        real = Real(against.name, against)
    else:
        real = read_real(Path(against), with_fusions=learn is not None)
    path = None if learn is None else Path(learn)
    return verify_model(graph, real, load_files(options), learn_to=path)


def verify_model(
    model: Graph,
    real: Real,
    given: RunOptions,
    *,
    learn_to: Path | None = None,
    finish: Callable[[Graph, RunOptions], Run] | None = None,
) -> Verification:
    """Run a model and match the result. `finish` may run it in its own way, as with progress."""
    if learn_to and learn_to.suffix.lower() != ".toml":
        raise UsageError(
            f"a target's file must end in .toml, unlike {learn_to.name}", field="learn"
        )
    options, warnings = prediction_for(model, real, given)
    run = finish(model, options) if finish else start(model, resolve_settings(model, **options))
    trace = run.finish()
    if error := trace.summary.error:
        raise PassLensError(f"the prediction fails: {error.message}")
    with doing(f"matching with {real.name}"):
        verification = verify_graph(run.graph, Origin.of(trace), real)
    verification.warnings += warnings
    if learn_to:
        with doing("learning a target"):
            text, verification.learnt = learn_target(model, trace.summary.settings, real)
        write_file(learn_to, text.encode())
    return verification


def prediction_for(model: Graph, real: Real, given: RunOptions) -> Prediction:
    """Complete a run's options with what the real compile records."""
    options: RunOptions = {"reset": True} if is_compiled(model) and not given.get("passes") else {}
    own = parse_flags(given.get("atc") or "")
    recorded = _recorded_flags(real, own, has_shapes=is_compiled(model))
    warnings = [
        Notice(
            "missing-file", f"{real.name} was compiled with --{flag}. Give that file with --atc."
        )
        for flag in recorded
        if flag in NAMES_A_FILE
    ]
    flags = {flag: value for flag, value in recorded.items() if flag not in NAMES_A_FILE} | own
    if flags:
        given = given | {"atc": write_flags(flags)}
    if not given.get("target") and "soc_version" not in flags:
        if target := target_of_chip(real.chip):
            options["target"] = target
        else:
            why = f"is for {real.chip}, which is unknown" if real.chip else "records no chip"
            message = f"{real.name} {why}, so the default is assumed. Choose a target."
            warnings.append(Notice("guessed-chip", message))
    if flags.keys().isdisjoint(SETS_SHAPES) and (shapes := input_shapes(model, real)):
        given = given | {"shapes": {**shapes, **(given.get("shapes") or {})}}
    try:
        resolve_settings(model, **options | given)
    except UsageError as error:
        if not recorded or error.field != "atc":
            raise
        message = f"{error} (with the flags that {real.name} records; is it of this model?)"
        raise UsageError(message, field="against") from None
    return Prediction(options | given, warnings)


def verify_graph(graph: Graph, origin: Origin, real: Real) -> Verification:
    """Match the last graph of a run with a real compile."""
    names = ModelNames(origin.first())
    ours, theirs = graph_plan(graph, names), real.plan(names)
    warnings = [
        *check_same_model(ours, theirs, real.name),
        *check_aipp(ours, theirs, real.name),
        *_other_chip(origin.summary.settings, real),
        *_about_file(real),
    ]
    explanation = explain_graph(graph, origin, what_ifs=False)
    causes = {row.node: Cause(row.culprit, row.code, row.cause) for row in explanation.conversions}
    return Verification(
        **asdict(score(ours, theirs, "TransData", causes)),
        casts=score(ours, theirs, "Cast", causes),
        against=real.name,
        kind="graph" if theirs.has_edges else "profile",
        target=explanation.target,
        warnings=warnings,
    )


def _recorded_flags(real: Real, own: Flags, *, has_shapes: bool) -> Flags:
    """The real compile's flags, less those that the user's own flags replace."""
    replaced = {*own, *(SETS_SHAPES if has_shapes else ())}
    for alternatives in (_PRECISION_FLAGS, SETS_SHAPES):
        replaced |= set() if own.keys().isdisjoint(alternatives) else set(alternatives)
    recorded = recorded_flags(real.content) if isinstance(real.content, Graph) else {}
    return {flag: value for flag, value in recorded.items() if flag not in replaced}


def _other_chip(settings: Settings, real: Real) -> Iterator[Notice]:
    theirs = target_of_chip(real.chip)
    if theirs and theirs != settings.target and target_of_chip(settings.target):
        message = (
            f"{real.name} was compiled for {real.chip}, but this run is for {settings.target}."
        )
        yield Notice("chip-differs", message)


def _about_file(real: Real) -> Iterator[Notice]:
    if isinstance(real.content, Graph):
        yield from real.content.warnings
        return
    yield from (Notice("profile", message) for message in real.content.warnings)
    if not any(task.inputs for task in real.content.tasks):
        message = f"{real.name} has no formats or shapes, so matches go by order alone."
        yield Notice("no-formats", message)
