from pathlib import Path
from typing import Annotated

from typer import Argument

from passlens import timeline
from passlens.io import load
from passlens.io.reading import collector_paused
from passlens.timeline.encodings import comparable
from passlens_server.cli.output import AsJson, Bookkeeping, print_json, print_warnings, say


def diff(
    first: Annotated[Path, Argument(metavar="A", help="Any graph file.")],
    second: Annotated[Path, Argument(metavar="B", help="A later state of it, in any format.")],
    bookkeeping: Bookkeeping = False,
    as_json: AsJson = False,
) -> None:
    """List the nodes that were added, removed and changed between two graph files."""
    with collector_paused():
        old, new = load(first), load(second)
        old, new = comparable(old, new, (first, second))
        difference = timeline.diff(old, new, bookkeeping=bookkeeping)
    print_warnings([*old.warnings, *new.warnings])
    if as_json:
        print_json(difference)
        return
    added, removed, changed = difference.added, difference.removed, difference.changed
    for mark, graph, names in (("+", new, added), ("-", old, removed), ("~", new, changed)):
        for name in names:
            say(f"{mark} {name} ({graph[name].op})")
    say(f"{len(added):,} added, {len(removed):,} removed, {len(changed):,} changed")
