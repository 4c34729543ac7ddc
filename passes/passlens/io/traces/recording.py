"""A trace in its encoded form, whether from memory, a data folder or a trace file."""

from bisect import bisect
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from itertools import chain
from typing import NamedTuple, TypeVar

from isal import isal_zlib
from msgspec import Struct
from msgspec.structs import replace

from passlens.engine.records import Snapshot, encode
from passlens.engine.step import RuleSource
from passlens.engine.trace import Summary, Trace
from passlens.io.traces.pieces import GZIP, Piece, checkpoint, packed, pieces_of
from passlens.io.traces.recorder import Recorder
from passlens.io.traces.shared_summary import summary_without_values
from passlens.io.traces.weightless import Weightless
from passlens.progress import Activity, doing

T = TypeVar("T")


class TraceHeader(Struct, kw_only=True):
    name: str
    summary: Summary
    rules: dict[str, RuleSource]
    declines: int
    lineage: str | None = None

    @property
    def pieces(self) -> list[Piece]:
        return pieces_of(self.summary.steps, self.declines)


class Recording(NamedTuple):
    header: TraceHeader
    read: Callable[[Piece], bytes]
    """Gives one of the header's pieces, unpacked. Several threads may call it."""
    quoting: Sequence[int] | None = None
    """The only steps whose reasons may quote a value, in order; None if any may."""

    @classmethod
    def of(cls, trace: Trace, name: str, lineage: str | None = None) -> "Recording":
        header = TraceHeader(
            name=name,
            summary=trace.summary,
            rules=trace.rules,
            declines=len(trace.declines),
            lineage=lineage,
        )
        kept = {checkpoint(0): packed(encode(Snapshot.of(trace.first)))}
        recorder, total = Recorder(trace), len(header.pieces)
        with doing(lambda: Activity("encoding the steps", len(kept), total)):
            for step in trace.steps:
                recorder.add(step)
            backlog = recorder.take_backlog(is_last=True)
            for piece, content in chain(backlog.encoded(), recorder.last_graph()):
                kept[piece] = packed(content)
        return cls(header, lambda piece: isal_zlib.decompress(kept[piece], GZIP))

    def shared(self, weightless: Weightless) -> "Recording":
        """The trace for others: without weights or input data, and no longer marked as running."""
        summary = self.header.summary
        if summary.status in ("queued", "running"):
            summary = replace(summary, status="interrupted")
        if numerics := summary.settings.numerics:
            numerics = replace(numerics, inputs={})
            summary = replace(summary, settings=replace(summary.settings, numerics=numerics))
        if weightless.drops_all:
            summary = summary_without_values(summary)

        def read(piece: Piece) -> bytes:
            content = self.read(piece)
            if piece.kind == "graph":
                return weightless.graph(content)
            if piece.kind == "steps":
                return weightless.steps(weightless.reasons(content, self._quoting_lines(piece)))
            return weightless.reasons(content) if piece.kind == "declines" else content

        return Recording(replace(self.header, summary=summary), read)

    def _quoting_lines(self, piece: Piece) -> list[int] | None:
        if self.quoting is None:
            return None
        first, last = (bisect(self.quoting, step) for step in (piece.start, piece.stop))
        return [step - 1 - piece.start for step in self.quoting[first:last]]


def for_each_piece(
    label: str, work: Callable[[Piece], T], pieces: Sequence[Piece]
) -> Iterator[tuple[Piece, T]]:
    """Yield the results in order, and show the progress. Compression runs on two cores."""
    done = 0
    with doing(lambda: Activity(label, done, len(pieces))), ThreadPoolExecutor(2) as threads:
        for result in threads.map(work, pieces):
            yield pieces[done], result
            done += 1
