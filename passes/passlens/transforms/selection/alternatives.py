"""The other formats that a node could work in, once its dtypes are settled."""

from functools import lru_cache

from passlens.conversions.kinds import handles_tuples, is_conversion, is_kernel
from passlens.engine.pins import pin_of
from passlens.engine.settings import Settings
from passlens.ir import Graph, Node, Port
from passlens.ops import definition_of
from passlens.targets import Target
from passlens.targets.candidates import (
    Candidate,
    Layout,
    borrowed_candidates,
    candidates,
    table_entry,
)
from passlens.targets.operands import Request
from passlens.transforms.selection.choice import pretended_candidates


def is_free(graph: Graph, target: Target, settings: Settings, node: Node, request: Request) -> bool:
    """Whether a pass may change the node's format: it is not heavy, pinned or a conversion."""
    pin = pin_of(settings, graph, node)
    is_model_cast = definition_of(node).name == "Cast" and not node.inserted_by
    is_inserted = is_conversion(node) and not is_model_cast
    if not is_kernel(node) or is_inserted or (pin and pin.format) or handles_tuples(graph, node):
        return False
    return not table_entry(target, request).heavy


def alternatives(
    target: Target, settings: Settings, node: Node, request: Request, also: tuple[Layout, ...]
) -> tuple[Candidate, ...]:
    """The legal kernels with the node's present dtypes. `also` holds its neighbours' layouts."""
    pretended = settings.supports.get(node.name)
    return _with_dtypes_of(target, request, node.ports, also, pretended)


@lru_cache(maxsize=4096)
def _with_dtypes_of(
    target: Target,
    request: Request,
    ports: tuple[Port, ...],
    also: tuple[Layout, ...],
    pretended_format: str | None,
) -> tuple[Candidate, ...]:
    dtypes = tuple([ports[position].physical.dtype for position in request.positions])
    if not dtypes:
        return ()
    found = candidates(target, request, dtypes, also)
    if not found and not all(port.is_default for port in ports):
        found = borrowed_candidates(target, request, dtypes)
    return *found, *pretended_candidates(target, request, [dtypes], pretended_format)
