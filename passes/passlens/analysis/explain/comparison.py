"""The conversions of two graphs, side by side."""

from collections import defaultdict
from collections.abc import Callable, Hashable

from msgspec import Struct

from passlens.analysis.explain.report import Conversion, Explanation
from passlens.analysis.explain.unsupported import new_gaps
from passlens.conversions.kinds import FREE_OPS
from passlens.ir import formats


class Totals(Struct):
    runtime_bytes: int
    conversions: int
    """Those that run at every inference."""
    dynamic: int
    compiles: bool


class Resized(Struct):
    before: Conversion
    after: Conversion


class Comparison(Struct):
    before: Totals
    after: Totals
    saved_bytes: int
    """Negative if the second graph moves more. If a plan cannot compile, nothing is compared."""
    gone: list[Conversion]
    new: list[Conversion]
    resized: list[Resized]
    new_gaps: list[str] = []
    """On the ops that lack a kernel only in the second plan. Their conversions are unknown."""


def compare(before: Explanation, after: Explanation) -> Comparison:
    """Match the conversions of two graphs by their edges, since their names are generated."""
    if not (before.compiles and after.compiles):
        return Comparison(_totals(before), _totals(after), 0, [], [], [])
    gone, new = before.conversions, after.conversions
    pairs: list[Resized] = []
    for key in _KEYS:
        waiting: defaultdict[Hashable, list[Conversion]] = defaultdict(list)
        for row in reversed(new):
            waiting[_work(row), key(row)].append(row)
        unmatched, taken = [], set()
        for row in gone:
            if twins := waiting[_work(row), key(row)]:
                pairs.append(Resized(row, twins.pop()))
                taken.add(pairs[-1].after.node)
            else:
                unmatched.append(row)
        gone, new = unmatched, [row for row in new if row.node not in taken]
    resized = [pair for pair in pairs if pair.before.bytes != pair.after.bytes]
    saved = before.runtime_bytes - after.runtime_bytes
    gaps = [gap.text for gap in new_gaps(before.unsupported, after.unsupported)]
    return Comparison(_totals(before), _totals(after), saved, gone, new, resized, gaps)


# A shared conversion may gain or lose a reader, and a folded weight gets a generated name too.
_KEYS: tuple[Callable[[Conversion], Hashable], ...] = (
    lambda row: (row.source, *sorted(row.readers)),
    lambda row: row.source,
    lambda row: tuple(sorted(row.readers)) or row.source,
)


def _work(row: Conversion) -> Hashable:
    sides = ["ND" if side in formats.COMMON else side for side in (row.before, row.after)]
    return row.op, row.runtime, *(() if row.op in FREE_OPS else sides)


def _totals(explanation: Explanation) -> Totals:
    count = sum(row.runtime for row in explanation.conversions)
    return Totals(explanation.runtime_bytes, count, explanation.dynamic, explanation.compiles)
