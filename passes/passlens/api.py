"""Starting a run."""

from os import PathLike
from typing import Unpack

from passlens.analysis.numerics import NumericCheck
from passlens.engine.course import Turn
from passlens.engine.pass_specs import build_pass
from passlens.engine.run import Observer, Run
from passlens.engine.settings import Settings
from passlens.engine.verifier import Verifier
from passlens.io import load
from passlens.ir import Graph
from passlens.options import RunOptions as RunOptions
from passlens.options import read_target as read_target
from passlens.options import resolve_settings as resolve_settings
from passlens.options import vary as vary
from passlens.plugins import load_plugins
from passlens.targets import load_target


def run(graph: Graph | str | PathLike[str], **options: Unpack[RunOptions]) -> Run:
    """Prepare a run. Iterate over it for one step at a time, or call its `finish`."""
    load_plugins()
    graph = graph if isinstance(graph, Graph) else load(graph)
    return start(graph, resolve_settings(graph, **options))


def start(graph: Graph, settings: Settings) -> Run:
    first, *later = _turns(settings)
    observers: list[Observer] = [Verifier(graph)] if settings.verify_each else []
    if settings.numerics:
        observers.append(check := NumericCheck(graph, settings))
        graph = check.first
    return Run(graph, first.passes, first.target, first.settings, observers, later)


def _turns(settings: Settings) -> list[Turn]:
    """One for the run, after those of the runs that it was forked from."""
    turns: list[Turn] = []
    current: Settings | None = settings
    while current:
        fork, passes = current.fork, [build_pass(spec) for spec in current.passes]
        turns.append(Turn(fork.step if fork else 0, passes, load_target(current.target), current))
        current = fork.settings if fork else None
    return turns[::-1]
