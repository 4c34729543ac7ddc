from collections.abc import Sequence
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Annotated

from msgspec.structs import asdict, replace
from typer import Argument, Option

from passlens.engine.trace import Summary
from passlens.io.ge.fusion_result import FusionCount, load_fusion_result
from passlens.io.reading import collector_paused
from passlens.timeline import Dumps, Lineage, Skipped, open_dumps, replay
from passlens.timeline.fusions import fusions_of
from passlens.timeline.gaps import GAP_NOTES
from passlens.wording import counted
from passlens_server.cli.output import (
    AsJson,
    Bookkeeping,
    exit_if_failed,
    print_json,
    print_summary,
    print_table,
    print_warnings,
    say,
)
from passlens_server.cli.progress import progress_bar

_MAX_SKIPPED = 10


def timeline(
    dump: Annotated[Path, Argument(metavar="FOLDER_OR_ARCHIVE", help="A compiler's dump files.")],
    lineage: Annotated[
        str | None, Option(metavar="L", help="Default: the largest back-end graph.")
    ] = None,
    fusions: Annotated[
        Path | None,
        Option(metavar="FILE", help="The compile's fusion_result.json. Default: the dump's."),
    ] = None,
    bookkeeping: Bookkeeping = False,
    as_json: AsJson = False,
) -> None:
    """Read a compiler's dumps as a trace, and count what each stage did."""
    with collector_paused(), TemporaryDirectory() as scratch, progress_bar() as show:
        dumps = open_dumps(dump, Path(scratch), show)
        chosen = dumps.lineage(lineage)
        if fusions:
            chosen = replace(chosen, fusions=_given_fusions(fusions, chosen))
        summary = replay(chosen, bookkeeping=bookkeeping, progress=show).finish().summary
    if as_json:
        names = [each.name for each in dumps.lineages]
        added = {"lineage": chosen.name, "lineages": names, "skipped": dumps.skipped}
        print_json(asdict(summary) | added)
    else:
        _print_stages(summary)
        _print_fusions(chosen.fusions)
        _print_lineages(dumps, chosen)
        _print_skipped(dumps.skipped)
    exit_if_failed(summary)


def _given_fusions(file: Path, lineage: Lineage) -> tuple[FusionCount, ...]:
    """The counts of the lineage's graph; or all, if the file does not tell which that is."""
    counts = load_fusion_result(file)
    return fusions_of(lineage.name, "", {"": counts}) or tuple(counts)


def _print_stages(summary: Summary) -> None:
    gaps = [each for each in summary.warnings if each.code in GAP_NOTES]
    if not gaps:
        print_summary(summary, "Stage")
        return
    notes = {each.pass_name: GAP_NOTES[each.code] for each in gaps}
    rows = [
        (each.name, each.steps, each.nodes, each.transdata, each.casts, notes.get(each.name, ""))
        for each in summary.passes
    ]
    print_table(("Stage", "Steps", "Nodes", "TransData", "Casts", "Gap"), rows)
    say(f"{summary.status}, with gaps: {counted(summary.steps, 'step')}")
    print_warnings(summary.warnings)


def _print_fusions(counts: Sequence[FusionCount]) -> None:
    if counts:
        applied = sorted((each for each in counts if each.applied), key=lambda each: -each.applied)
        print()
        say(f"Fusions that took effect: {len(applied):,} of the {len(counts):,} that matched.")
        rows = [(each.name, each.kind, each.graph, each.matched, each.applied) for each in applied]
        if rows:
            print_table(("Fusion", "Kind", "Graph", "Matched", "Applied"), rows)


def _print_lineages(dumps: Dumps, chosen: Lineage) -> None:
    if len(dumps.lineages) > 1:
        print()
        say(f"That was the lineage {chosen.name}. Choose another with --lineage:")
        rows = [(each.name, each.kind, len(each.stages), each.nodes) for each in dumps.lineages]
        print_table(("Lineage", "Kind", "Stages", "Nodes"), rows)


def _print_skipped(skipped: Sequence[Skipped]) -> None:
    if skipped:
        print()
    for each in skipped[:_MAX_SKIPPED]:
        say(f"skipped {each.file}: {each.reason}")
    if len(skipped) > _MAX_SKIPPED:
        say(f"and {len(skipped) - _MAX_SKIPPED:,} more files, which --json lists")
