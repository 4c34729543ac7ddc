"""Starting a run."""

from collections.abc import Iterator
from copy import copy
from itertools import takewhile
from typing import Unpack

from passlens.engine.pass_roles import has_role, passes_with_role
from passlens.engine.pass_specs import build_pass, pass_names
from passlens.engine.roles import Role
from passlens.engine.run import Observer, Run
from passlens.engine.schedule import Phase
from passlens.engine.settings import Settings
from passlens.engine.verifier import Verifier
from passlens.io import load
from passlens.io.reading import Loadable
from passlens.ir import Graph, Node, Notice
from passlens.ir.added_weights import AddedWeights
from passlens.options import RunOptions as RunOptions
from passlens.options import apply_what_if as apply_what_if
from passlens.options import load_files
from passlens.options import resolve_settings as resolve_settings
from passlens.options.atc import NameCheck, atc_warnings
from passlens.plugins import load_plugins
from passlens.targets import load_target


def run(graph: Graph | Loadable, **options: Unpack[RunOptions]) -> Run:
    """Prepare a run. Iterate over it for one step at a time, or call its `finish`."""
    load_plugins()
    graph = graph if isinstance(graph, Graph) else load(graph)
    return start(graph, resolve_settings(graph, **load_files(options)))


def start(graph: Graph, settings: Settings) -> Run:
    first, *later = _turns(settings)
    graph = open_to_new_weights(graph)
    observers: list[Observer] = [Verifier(graph)] if settings.verify_each else []
    if settings.numerics:
        from passlens.analysis.numerics import NumericCheck

        observers.append(check := NumericCheck(graph, settings))
        graph = check.first
    if settings.atc.words:
        observers.append(NameCheck(graph))
    run = Run(graph, first.passes, first.target, first.settings, observers, later)
    run.trace.summary.warnings.extend(_missing_shapes(graph, settings))
    run.trace.summary.warnings.extend(atc_warnings(graph, settings))
    return run


def open_to_new_weights(graph: Graph) -> Graph:
    """The graph at every step, and each observer, must see the weights that a pass stores."""
    if not isinstance(graph.weights, AddedWeights):
        graph = copy(graph)
        graph.weights = AddedWeights(graph.weights)
    return graph


def _missing_shapes(graph: Graph, settings: Settings) -> Iterator[Notice]:
    """Warn if a pass that needs shapes comes before inference, and they are missing or outdated."""
    before = takewhile(
        lambda name: not has_role([name], Role.INFERS_SHAPES), pass_names(settings.passes)
    )
    if not (needing := passes_with_role(before, Role.NEEDS_SHAPES)):
        return
    why = f"{needing[0]} needs shapes, but no pass before it infers them"
    if settings.shapes:
        yield Notice("missing-shapes", f"{why}, so it does not see the given input shapes.")
    elif node := next(filter(_lacks_shape, graph), None):
        yield Notice("missing-shapes", f"{why}, and {node.name} has none.", node.name)


def _lacks_shape(node: Node) -> bool:
    return node.constant is None and any(port.shape is None for port in node.outputs)


def _turns(settings: Settings) -> list[Phase]:
    """The settings that apply from each step on: first those of the runs it was forked from."""
    turns: list[Phase] = []
    current: Settings | None = settings
    while current:
        fork, passes = current.fork, [build_pass(spec) for spec in current.passes]
        turns.append(Phase(fork.step if fork else 0, passes, load_target(current.target), current))
        current = fork.settings if fork else None
    return turns[::-1]
