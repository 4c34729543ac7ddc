"""Fixing a model. Python, the command line and the service all start here."""

import math
import shutil
from collections.abc import Callable, Iterable, Iterator, Mapping
from os import PathLike
from pathlib import Path
from typing import Unpack

from passlens.analysis.explain.prices import Plan, why_incomparable
from passlens.api import resolve_settings
from passlens.conversions.kinds import is_transdata
from passlens.conversions.times import estimated_us, moved_bytes
from passlens.engine.atc_flags import NAMES_AN_UNREAD_FILE, effect_of
from passlens.engine.atc_words import Flags, bare_name, parse_flags
from passlens.engine.numeric_options import NumericOptions
from passlens.errors import PassLensError, UsageError
from passlens.fixing import command as commands
from passlens.fixing import wording
from passlens.fixing.boundary import with_aipp
from passlens.fixing.command import AIPP_TEMPLATE, MODEL, REPORT, SCRIPT, Command
from passlens.fixing.folder import check_folder, draft_of
from passlens.fixing.markdown import markdown
from passlens.fixing.report import AippOffer, FixReport, PlanTotals
from passlens.fixing.search import INFERENCE, Search, plan_of
from passlens.fp32 import SampleFile, check_bound, read_samples
from passlens.io import load
from passlens.io.reading import Loadable
from passlens.io.writing import save
from passlens.ir import Graph
from passlens.options import RunOptions, load_files
from passlens.plugins import load_plugins
from passlens.wording import counted

Progress = Callable[[str], None]


def fix(
    model: Graph | Loadable,
    folder: str | PathLike[str],
    *,
    change_io: bool = False,
    accuracy: float | None = None,
    samples: Iterable[str | PathLike[str]] = (),
    **options: Unpack[RunOptions],
) -> FixReport:
    """Rewrite an ONNX model where that pays on the chip, and write it with its atc command.

    `change_io` also allows flags that change what the compiled model takes and gives. `accuracy`
    keeps nodes in fp32 until each output's error is within it, on the `.npy` or `.npz` `samples`.
    """
    load_plugins()
    return fix_file(
        model,
        Path(folder),
        load_files(options),
        change_io=change_io,
        accuracy=accuracy,
        samples=samples,
    )


def fix_file(
    model: Graph | Loadable,
    folder: Path,
    options: RunOptions,
    *,
    change_io: bool = False,
    accuracy: float | None = None,
    samples: Iterable[str | PathLike[str]] = (),
    tell: Progress = lambda _: None,
) -> FixReport:
    """Fix a model on the user's own machine, where the files that atc's flags name can be read."""
    graph = model if isinstance(model, Graph) else load(model)
    check_folder(folder, Path(model) if isinstance(model, str | PathLike) else None)
    given = parse_flags(options.get("atc") or "")
    paths = {flag: Path(given[flag]) for flag in NAMES_AN_UNREAD_FILE if given.get(flag)}
    with draft_of(folder) as draft:
        return fix_graph(
            graph,
            draft,
            options,
            change_io=change_io,
            accuracy=accuracy,
            samples=[(path.name, path) for path in map(Path, samples)],
            tell=tell,
            copies=paths,
        )


def check_fixable(graph: Graph) -> None:
    if graph.dialect != "onnx":
        raise UsageError(
            f"only an ONNX model can be fixed, and {graph.name} has {graph.dialect} ops"
        )


def fix_graph(
    graph: Graph,
    folder: Path,
    options: RunOptions,
    *,
    change_io: bool = False,
    accuracy: float | None = None,
    samples: Iterable[SampleFile] = (),
    tell: Progress = lambda _: None,
    copies: Mapping[str, Path] = {},
) -> FixReport:
    """Search, and write into an empty folder. `copies` has, by flag, files that only atc reads."""
    check_fixable(graph)
    check_bound(accuracy or 0)
    settings, given = resolve_settings(graph, **options), parse_flags(options.get("atc") or "")
    command = _with_unread_values(
        commands.command_for(graph, settings, options), given, copies, folder
    )
    tell("planning the model as it is")
    before = plan_of(graph, command)
    numerics = settings.numerics or NumericOptions()
    search = Search(graph, command, numerics, tell, read_samples(graph, settings, samples))
    bound = min((each for each in (accuracy, numerics.max_error) if each is not None), default=None)
    search.save_conversions()
    search.protect_accuracy(bound)
    fp32 = None if accuracy is None else search.keep_in_fp32(accuracy)
    if change_io:
        search.change_boundary(bound)
    best = search.best
    errors = search.error_of(search.first), search.error_of(best)

    tell("writing the files")
    notices = save(best.graph if best.specs else graph, folder / MODEL)
    # The figures are those of the file, so that `explain` gives the same ones.
    after = plan_of(load(folder / MODEL), best.command)
    offer = _offer_aipp(search, folder) if change_io else None
    for name, text in best.command.files.items():
        _write(folder / name, text)
    _write(folder / SCRIPT, commands.script(best.command, given))
    (folder / SCRIPT).chmod((folder / SCRIPT).stat().st_mode | 0o111)
    is_known = (
        before.compiles and after.compiles and not (before.cost.dynamic or after.cost.dynamic)
    )
    report = FixReport(
        fixes=list(best.kept),
        declined=search.declined,
        runtime_bytes_before=before.cost.bytes,
        runtime_bytes_after=after.cost.bytes,
        gain=round(1 - after.cost.bytes / before.cost.bytes, 4)
        if is_known and before.cost.bytes
        else None,
        before=_totals(before, errors[0]),
        after=_totals(after, errors[1]),
        target=after.settings.target,
        atc_flags=best.command.words,
        kept_in_fp32=fp32.kept if fp32 else [],
        fp32=fp32,
        accuracy=bound,
        reached=_is_within(errors[1], bound),
        error_before=_finite(errors[0]),
        error_after=_finite(errors[1]),
        unchecked=search.checks.unchecked,
        notes=[*_plan_notes(after), *best.command.notes, *(each.message for each in notices)],
        aipp=offer,
        passes=[INFERENCE, *best.specs] if best.specs else [],
        files=sorted([REPORT, *(file.name for file in folder.iterdir())]),
    )
    report.summary, report.notes = wording.headline(report), list(wording.remarks(report))
    _write(folder / REPORT, markdown(report))
    return report


def _with_unread_values(
    command: Command, given: Flags, copies: Mapping[str, Path], folder: Path
) -> Command:
    """Give back their folders to the flags that PassLens only passes on, or copy their files."""
    for flag in [flag for flag in command.flags if effect_of(flag) != "modelled"]:
        command, name = command.with_flags(**{flag: given[flag]}), bare_name(given[flag])
        if flag in copies and copies[flag].is_file():
            is_free = commands.is_free_name(name) and name not in command.files
            name = name if is_free and not (folder / name).exists() else f"my_{flag}.cfg"
            shutil.copyfile(copies[flag], folder / name)
            command = command.with_flags(**{flag: name})
        elif flag in NAMES_AN_UNREAD_FILE:
            note = f"--{flag} names {given[flag]}, which is not here. {SCRIPT} runs in its folder."
            command = command.noting(note)
    return command


def _offer_aipp(search: Search, folder: Path) -> AippOffer | None:
    best = search.best
    if not (found := with_aipp(best.graph, best.command, best.plan.settings)):
        return None
    name, command = found
    try:
        plan = plan_of(best.graph, command)
    except PassLensError:  # It is only an offer.
        return None
    if why_incomparable(best.plan, plan) or plan.cost.bytes >= best.plan.cost.bytes:
        return None
    _write(folder / AIPP_TEMPLATE, command.files[AIPP_TEMPLATE])
    return AippOffer(name, AIPP_TEMPLATE, best.plan.cost.bytes - plan.cost.bytes)


def _totals(plan: Plan, error: float | None) -> PlanTotals:
    rows = [(node, plan.basis.of(node)) for node in plan.conversions]
    return PlanTotals(
        transdata=sum(is_transdata(node) for node in plan.conversions),
        casts=sum(node.op == "Cast" for node in plan.conversions),
        dynamic=plan.cost.dynamic,
        assumed_bytes=sum(moved_bytes(node) or 0 for node, basis in rows if basis == "assumed"),
        estimated_us=estimated_us(plan.conversions, plan.target.speeds) if plan.compiles else None,
        compiles=plan.compiles,
        overflows=error == math.inf,
    )


def _plan_notes(plan: Plan) -> Iterator[str]:
    yield from (row.text for row in plan.unsupported)
    if plan.cost.dynamic:
        yield (
            f"The size of {counted(plan.cost.dynamic, 'conversion')} is not known, so the bytes "
            "leave them out. If the model's inputs have open dims, give --shape."
        )
    yield from plan.settings.atc.warnings


def _is_within(error: float | None, bound: float | None) -> bool | None:
    return None if bound is None else error is not None and error <= bound


def _finite(error: float | None) -> float | None:
    return error if error is not None and math.isfinite(error) else None


def _write(path: Path, text: str) -> None:
    path.write_bytes(text.encode(errors="replace"))
