"""Breakpoints and histories of a stored trace."""

from collections.abc import Iterator
from pathlib import Path

from msgspec import Struct

from passlens.analysis.breakpoints import Breakpoint
from passlens.analysis.history import assemble
from passlens.engine.records import StepRecord, decode, encode
from passlens.engine.step import Decline
from passlens.engine.trace import Summary
from passlens_server.store.step_index import StepIndex
from passlens_server.store.trace_folder import TraceFolder


class Stops(Struct):
    """`next` is where continuing stops, and `previous` where going back does; null if nowhere."""

    next: int | None
    previous: int | None
    hits: dict[str, list[int]]
    """For each breakpoint as it was written, all the steps at which it stops."""


def find_stops(folder: Path, summary: Summary, texts: list[str], step: int) -> bytes:
    breakpoints = {text: Breakpoint.parse(text) for text in texts}
    index = StepIndex(folder, summary)
    hits = {text: index.hits(each) for text, each in breakpoints.items()}
    steps = [hit for each in hits.values() for hit in each]
    following = min((hit for hit in steps if hit > step), default=None)
    preceding = max((hit for hit in steps if hit < step), default=None)
    return encode(Stops(following, preceding, hits))


def find_history(folder: Path, summary: Summary, node: str) -> bytes:
    index = StepIndex(folder, summary)

    def declines(names: set[str]) -> list[Decline]:
        lines = (line for name in sorted(names) for line in TraceFolder(folder).declined(name))
        return sorted((decode(bytes(line), Decline) for line in lines), key=lambda each: each.step)

    def records(_: set[int], names: set[str]) -> Iterator[StepRecord]:
        return index.records(index.steps_touching(names))

    return encode(assemble(node, index.namings(), records, declines))
