"""Joining a profile to a graph: which node each measured time belongs to."""

from collections import defaultdict
from collections.abc import Iterator, Set

from passlens.analysis.explain.report import ProfileJoin, Timing
from passlens.analysis.profiles import Profile
from passlens.analysis.verify.matching import match
from passlens.analysis.verify.names import ModelNames
from passlens.analysis.verify.plans import Op, Plan, graph_plan, layout, profile_plan
from passlens.ir import Graph


def join(profile: Profile, graph: Graph, conversions: Set[str]) -> ProfileJoin:
    """Give each task's time to a node: by its name, or for a conversion by where it stands."""
    names = ModelNames(graph)
    ours, theirs = graph_plan(graph, names), profile_plan(profile, names)
    nodes = dict(_nodes(graph, ours, theirs))
    times: defaultdict[str, float] = defaultdict(float)
    strays: defaultdict[tuple[str, str], float] = defaultdict(float)
    for op, task in zip(theirs.ops, profile.tasks, strict=True):
        if op in nodes:
            times[nodes[op]] += task.time_us
        else:
            strays[task.name, task.op] += task.time_us
    measured = [time for node, time in times.items() if node in conversions]
    unplaced = [op for op in theirs.ops if op.kind and op not in nodes]
    # Zero is a measurement only if neither the graph nor a profile of it has a conversion.
    is_known = measured or (times and not conversions and not unplaced)
    return ProfileJoin(
        profile.steps,
        profile.total_us,
        round(sum(measured), 3),
        dict(times),
        [Timing(*key, round(strays[key], 4)) for key in sorted(strays, key=lambda k: -strays[k])],
        list(profile.warnings),
        bool(is_known),
    )


def _nodes(graph: Graph, ours: Plan, theirs: Plan) -> Iterator[tuple[Op, str]]:
    aliases = {other: node.name for node in graph for other in node.original_names}
    aliases |= {f"{node.scope}/{node.name}": node.name for node in graph if node.scope}
    aliases |= {node.name: node.name for node in graph}
    by_name = {
        op: aliases[op.name]
        for op in theirs.ops
        if op.name in aliases and not _contradicts(op, graph, aliases[op.name])
    }
    by_place: dict[Op, str] = {}
    # Only the graph that was profiled has all its conversions under the same numbers.
    if any(op.kind and op not in by_name for op in theirs.ops):
        pairs = match(ours, theirs, "TransData") | match(ours, theirs, "Cast")
        by_place = {task: node.name for node, task in pairs.items()}
    placed = set(by_place.values())
    for op in theirs.ops:
        if op in by_place:
            yield op, by_place[op]
        elif op in by_name and by_name[op] not in placed:
            yield op, by_name[op]
        elif not op.kind and (twins := ours.twins(op)):
            yield op, twins[0].name


def _contradicts(task: Op, graph: Graph, name: str) -> bool:
    """Whether a conversion only shares its number with the node of that name."""
    node = graph[name]
    if not (task.kind and task.sides and node.inputs and node.outputs):
        return False
    ours = node.inputs[0].port.physical, node.outputs[0].physical
    return list(map(layout, task.sides)) != list(map(layout, ours))
