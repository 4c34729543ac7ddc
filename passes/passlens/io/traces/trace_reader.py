"""What the readers of both versions of the trace file share."""

from abc import ABC, abstractmethod
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cached_property
from typing import Any
from zlib import error as ZlibError

from isal.isal_zlib import error as IsalError

from passlens import limits
from passlens.engine.records import Snapshot, StepRecord
from passlens.engine.step import Decline, Step
from passlens.engine.trace import Trace
from passlens.errors import ReadError
from passlens.io.traces.recording import Recording, TraceHeader
from passlens.io.traces.trace_checks import check_first_graph, replay_checked
from passlens.ir import Graph
from passlens.progress import Activity, doing


class TraceReader(ABC):
    header: TraceHeader

    def __init__(self) -> None:
        self._bytes_left = limits.UNPACKED_BYTES.value

    def trace(self) -> Trace:
        """Read the whole trace, and check every step."""
        trace = self.begin()
        trace.steps += self.steps(trace)
        return trace

    def recording(self) -> Recording:
        return Recording.of(self.trace(), self.header.name, self.header.lineage)

    @cached_property
    def first(self) -> Graph:
        with doing("checking the first graph"), damage_at("its first graph"):
            snapshot = self._first_graph()
            graph = snapshot.to_graph()
            check_first_graph(graph, len(snapshot.nodes))
        limits.NODES.check(graph.node_count)
        return graph

    def begin(self) -> Trace:
        """Read the trace up to its first graph."""
        trace = Trace(self.first, self.header.summary)
        trace.rules = self.header.rules
        return trace

    def steps(self, begun: Trace) -> Iterator[Step]:
        """Yield each step once it is checked. After the last, `begun` gets its declines."""
        graph, records, total = begun.first.copy(), self._records(), self.header.summary.steps
        index = 0
        with doing(lambda: Activity("checking the steps", index, total)):
            while index < total:
                index += 1
                try:
                    step = replay_checked(next(records), index, graph)
                except _FAULTS as error:
                    raise _damaged(f"step {index}", error) from None
                yield step
        with damage_at("its end"):
            begun.declines += self._declines()

    def _count_unpacked(self, size: int) -> None:
        self._bytes_left -= size
        if self._bytes_left < 0:
            limits.UNPACKED_BYTES.check(limits.UNPACKED_BYTES.value + 1)

    @abstractmethod
    def _first_graph(self) -> Snapshot: ...

    @abstractmethod
    def _records(self) -> Iterator[StepRecord]: ...

    @abstractmethod
    def _declines(self) -> Iterator[Decline]: ...


_FAULTS: tuple[Any, ...] = (
    *(EOFError, ReadError, OSError, ZlibError, IsalError),
    *(ValueError, TypeError, OverflowError),
)


@contextmanager
def damage_at(place: str) -> Iterator[None]:
    try:
        yield
    except _FAULTS as error:
        raise _damaged(place, error) from None


def _damaged(place: str, error: Exception) -> ReadError:
    if isinstance(error, EOFError):
        return ReadError(f"the trace file is cut short at {place}")
    if not isinstance(error, ReadError):
        return ReadError(f"the trace file is damaged at {place}: {error}")
    if type(error) is ReadError:
        error.message = f"the trace file is damaged at {place}: {error.message}"
    return error
