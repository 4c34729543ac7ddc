"""Telling the pins that are patterns from those that name one node, and checking them."""

from itertools import takewhile

from msgspec.structs import replace

from passlens.engine.pass_roles import has_role
from passlens.engine.pass_specs import build_pass
from passlens.engine.pins import is_pattern, matches
from passlens.engine.roles import Role
from passlens.engine.run import Run
from passlens.engine.settings import Settings
from passlens.engine.what_if import last_graph
from passlens.errors import UsageError
from passlens.ir import Graph
from passlens.targets import load_target


def with_pin_patterns(graph: Graph, settings: Settings) -> Settings:
    """Note which pins are patterns, and refuse one that matches no node."""
    patterns = tuple([key for key in settings.pins if is_pattern(key) and key not in graph])
    unmatched = _unmatched(patterns, graph, settings)
    # A fusion, or a shape, may give a node the op type that is asked for.
    if unmatched and (prepared := before_kernel_choice(graph, settings)):
        unmatched = _unmatched(unmatched, prepared, settings)
    for pattern in unmatched:
        message = f"'{pattern}' matches no op that can be pinned to {settings.pins[pattern]}"
        raise UsageError(message, field="pins")
    return replace(settings, pin_patterns=patterns)


def _unmatched(patterns: tuple[str, ...], graph: Graph, settings: Settings) -> tuple[str, ...]:
    def is_matched(pattern: str) -> bool:
        return any(matches(pattern, settings.pins[pattern], graph, node) for node in graph)

    return tuple([pattern for pattern in patterns if not is_matched(pattern)])


def before_kernel_choice(graph: Graph, settings: Settings) -> Graph | None:
    specs = takewhile(lambda spec: not has_role([spec], Role.SELECTS_KERNELS), settings.passes)
    return last_graph(Run(graph, map(build_pass, specs), load_target(settings.target), settings))
