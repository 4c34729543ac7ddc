"""Grouping the conversions that have one cause in repeated blocks."""

from collections.abc import Callable, Hashable, Iterable, Sequence
from math import prod

from passlens.analysis.explain.report import Conversion, Culprit, Group
from passlens.ir import Graph
from passlens.ir.blocks import find_blocks
from passlens.ir.dtypes import bit_width


def group_repeats(graph: Graph, rows: list[Conversion]) -> list[Group]:
    """Group the rows, most expensive first, and give each row its layer and its group."""
    if not rows:
        return []
    blocks = find_blocks(graph)
    patterns: dict[str, str] = {}
    for row in rows:
        culprit = graph[row.culprit]
        # A path with no scope is at the model's top level, whichever block it is drawn in.
        is_top = not culprit.scope and culprit.name.startswith("/")
        row.layer = "" if is_top else blocks.of_node.get(culprit.id, "")
        patterns[row.culprit] = blocks.pattern_of(culprit.id)
    return grouped(
        rows,
        lambda name: graph[name].op,
        patterns.__getitem__,
        lambda row: _least_bytes(graph, row),
    )


def _least_bytes(graph: Graph, row: Conversion) -> int:
    """For ranking only: an unknown dim counts as 1."""
    if row.bytes is not None:
        return row.bytes
    sides = (port.physical for port in graph[row.node].ports)
    return sum(abs(prod(side.shape or ())) * (bit_width(side.dtype) or 0) // 8 for side in sides)


def grouped(
    rows: list[Conversion],
    op_of: Callable[[str], str],
    pattern_of: Callable[[str], str] = lambda _: "",
    weight: Callable[[Conversion], int] = lambda row: row.bytes or 0,
) -> list[Group]:
    """The functions give a culprit's op, the pattern of its block, and a row's size to rank by."""
    members: dict[Hashable, list[Conversion]] = {}
    for row in rows:
        pattern = pattern_of(row.culprit)
        place = (pattern, op_of(row.culprit)) if "*" in pattern else row.culprit
        members.setdefault((place, row.code, row.op == "Cast", row.runtime), []).append(row)
    pairs = [
        (_group(some, op_of(some[0].culprit), pattern_of(some[0].culprit)), some)
        for some in members.values()
    ]
    pairs.sort(key=lambda p: (-(p[0].time_us or 0), not p[1][0].runtime, -sum(map(weight, p[1]))))
    for index, (_, some) in enumerate(pairs):
        for row in some:
            row.group = index
    return [group for group, _ in pairs]


def _group(rows: list[Conversion], op: str, block: str) -> Group:
    culprits = list(dict.fromkeys(row.culprit for row in rows))
    is_dynamic = any(row.bytes is None for row in rows)
    return Group(
        pattern=f"{block}/{op}" if len(culprits) > 1 else _with_layer(culprits[0], rows[0].layer),
        count=len(rows),
        bytes=None if is_dynamic else _static_bytes(rows),
        nodes=[row.node for row in rows],
        culprits=culprits,
        op=op,
        code=rows[0].code,
        time_us=_total_time(rows),
    )


def _with_layer(name: str, layer: str) -> str:
    """Name a node with its layer, unless its name has that in it."""
    path = name.strip("/")
    return name if path.startswith(layer) else f"{layer}/{path}"


def culprit_totals(rows: Iterable[Conversion], empty: Callable[[str], Culprit]) -> list[Culprit]:
    """Add up the rows of each culprit, most expensive first."""
    members: dict[str, list[Conversion]] = {}
    for row in rows:
        members.setdefault(row.culprit, []).append(row)
    totals = list(map(empty, members))
    for total, some in zip(totals, members.values(), strict=True):
        paid = [row for row in some if row.runtime]
        total.conversions, total.time_us = len(some), _total_time(some)
        total.bytes, total.dynamic = _static_bytes(paid), sum(row.bytes is None for row in paid)
    return sorted(totals, key=lambda each: (-(each.time_us or 0), -each.bytes))


def _static_bytes(rows: Sequence[Conversion]) -> int:
    return sum(row.bytes or 0 for row in rows)


def _total_time(rows: Sequence[Conversion]) -> float | None:
    times = [row.time_us for row in rows if row.time_us is not None]
    return round(sum(times), 3) if times else None
