"""Pairing the conversions of two compiles of one model, by where they stand in that model.

The number in a name such as `trans_TransData_7` is a counter of the compiler's, and is never used.
"""

from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Iterator, Set

from passlens.analysis.verify.plans import Kind, Op, Plan, Side, layout, neighbours, same_tensor

_MAX_CANDIDATES = 8
_SIDES: tuple[tuple[Side, Side], ...] = (("up", "down"), ("down", "up"))

Candidate = tuple[Op, Op, int]
"""A predicted conversion, a real one that it may be, and how far apart they are."""


def match(predicted: Plan, real: Plan, kind: Kind) -> dict[Op, Op]:
    """Map predicted conversions to real ones, one to one: as many and as near as can be."""
    find = _by_edges if real.has_edges else _by_order
    return _assign(list(find(predicted, real, kind)))


def moved(extra: list[Op], missed: list[Op], shared: Set[str]) -> dict[Op, Op]:
    """Map to each other the unmatched conversions that are alike, but one op apart."""
    found: dict[Op, Op] = {}
    for side, opposite in _SIDES:
        beside = {name: op for op in missed for name in _names_beside(op, opposite, shared)}
        for ours in extra:
            for name in sorted(beside.keys() & _names_beside(ours, side, shared)):
                theirs = beside[name]
                is_alike = _change(ours) == _change(theirs) and _same_tensors(ours, theirs)
                if is_alike and ours not in found and theirs not in found:
                    found |= {ours: theirs, theirs: ours}
    return found


def _by_edges(predicted: Plan, real: Plan, kind: Kind) -> Iterator[Candidate]:
    """Two conversions match if they make the same change, and share a producer and a reader."""
    shared = predicted.by_name.keys() & real.by_name.keys()
    behind: defaultdict[str, list[tuple[Op, Set[str]]]] = defaultdict(list)
    for theirs in real.conversions(kind):
        readers = _names_beside(theirs, "down", shared)
        for name in _names_beside(theirs, "up", shared):
            behind[name].append((theirs, readers))
    for ours in predicted.conversions(kind):
        readers = _names_beside(ours, "down", shared)
        found = {
            theirs: len(readers ^ others) + (not _same_tensors(ours, theirs))
            for name in _names_beside(ours, "up", shared)
            for theirs, others in behind[name]
            if _change(ours) == _change(theirs) and (readers & others or readers == others)
        }
        yield from _nearest(ours, found)


def _by_order(predicted: Plan, real: Plan, kind: Kind) -> Iterator[Candidate]:
    """A task matches if it has the same tensors, and ran between the producer and a reader."""
    tasks, shared = real.conversions(kind), real.by_name.keys()
    positions = [task.position for task in tasks]

    def rows(ours: Op, side: Side) -> list[int]:
        return [twin.position for op in neighbours(ours, side, shared) for twin in real.twins(op)]

    for ours in predicted.conversions(kind):
        before, after = rows(ours, "up"), rows(ours, "down")
        if not before and not after:
            continue
        first, last = min(before, default=-1), max(after, default=len(real.ops))
        if len(neighbours(ours, "up", shared)) > 1:  # behind a Concat that runs no task
            first = max(before)
        found = {
            task: min(abs(task.position - row) for row in before + after)
            for task in tasks[bisect_right(positions, first) : bisect_left(positions, last)]
            if _may_be(ours, task)
        }
        yield from _nearest(ours, found)


def _may_be(ours: Op, task: Op) -> bool:
    if task.names and ours.names:
        return not task.names.isdisjoint(ours.names)
    return not task.sides or (_change(ours) == _change(task) and _same_sizes(ours, task))


def _names_beside(op: Op, side: Side, shared: Set[str]) -> Set[str]:
    return {
        name for other in neighbours(op, side, shared) for name in other.names if name in shared
    }


def _change(op: Op) -> tuple[str | None, ...]:
    return tuple(side.dtype if op.kind == "Cast" else layout(side) for side in op.sides or ())


def _same_tensors(one: Op, other: Op) -> bool:
    return all(map(same_tensor, one.sides or (), other.sides or ()))


def _same_sizes(one: Op, other: Op) -> bool:
    """Whether they convert as much. Which of a Cast and a TransData comes first does not count."""
    if one.kind == "Cast" and one.sides and other.sides:
        return layout(one.sides[0]) != layout(other.sides[0]) or _same_tensors(one, other)
    sides = zip(one.sides or (), other.sides or (), strict=False)
    return _same_tensors(one, other) or any(
        ours.shape == theirs.shape for ours, theirs in sides if ours.dtype != theirs.dtype
    )


def _nearest(ours: Op, distances: dict[Op, int]) -> Iterator[Candidate]:
    nearest = sorted(distances, key=lambda op: (distances[op], op.position))[:_MAX_CANDIDATES]
    return ((ours, theirs, distances[theirs]) for theirs in nearest)


def _assign(candidates: list[Candidate]) -> dict[Op, Op]:
    pairs = {ours: theirs for ours, theirs, _ in candidates}
    if len(set(pairs.values())) == len(candidates):
        return pairs
    import networkx  # here, because it is slow to import and most conversions have one candidate

    # Numbers, unlike objects, hash alike in every run. Those of real conversions are negative.
    ops: dict[int, Op] = {}
    graph: networkx.Graph[int] = networkx.Graph()
    farthest = max(distance for *_, distance in candidates)
    for ours, theirs, distance in candidates:
        ops |= {ours.position: ours, ~theirs.position: theirs}
        graph.add_edge(ours.position, ~theirs.position, weight=farthest + 1 - distance)
    return {
        ops[max(edge)]: ops[min(edge)]
        for part in networkx.connected_components(graph)
        for edge in networkx.max_weight_matching(graph.subgraph(part).copy(), maxcardinality=True)
    }
