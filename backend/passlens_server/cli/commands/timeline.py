from collections.abc import Sequence
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Annotated

from msgspec.structs import asdict
from typer import Argument, Option

from passlens.io.reading import collector_paused
from passlens.timeline import Dumps, Lineage, Skipped, open_dumps, replay
from passlens_server.cli.output import (
    AsJson,
    Bookkeeping,
    exit_if_failed,
    print_json,
    print_summary,
    print_table,
    progress_bar,
    say,
)

_MAX_SKIPPED = 10


def timeline(
    dump: Annotated[Path, Argument(metavar="FOLDER_OR_ARCHIVE", help="A compiler's dump files.")],
    lineage: Annotated[
        str | None, Option(metavar="L", help="Default: the largest back-end graph.")
    ] = None,
    bookkeeping: Bookkeeping = False,
    as_json: AsJson = False,
) -> None:
    """Read a compiler's dumps as a trace, and count what each stage did."""
    with collector_paused(), TemporaryDirectory() as scratch, progress_bar() as show:
        dumps = open_dumps(dump, Path(scratch), show)
        chosen = dumps.lineage(lineage)
        summary = replay(chosen, bookkeeping=bookkeeping, progress=show).finish().summary
    if as_json:
        names = [each.name for each in dumps.lineages]
        added = {"lineage": chosen.name, "lineages": names, "skipped": dumps.skipped}
        print_json(asdict(summary) | added)
    else:
        print_summary(summary, "Stage")
        _print_lineages(dumps, chosen)
        _print_skipped(dumps.skipped)
    exit_if_failed(summary)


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
