"""`remove-internal-output-conversions`, after MindSpore's RemoveInternalOutput passes."""

from collections.abc import Iterator
from typing import ClassVar

from passlens.conversions.kinds import is_transdata
from passlens.engine import Pass, Rewriter, Step, register
from passlens.engine.step import Exactness
from passlens.ir import Node, Ref
from passlens.ir.order import execution_order
from passlens.ops import definition_of
from passlens.ops.plumbing import is_ordering_input, real_source, real_uses
from passlens.transforms.mindspore import reasons
from passlens.transforms.support.editing import INTERNAL_OUTPUT, describe_downstream
from passlens.transforms.support.reasons import internal_output


@register
class RemoveInternalOutputConversions(Pass):
    """Drop the conversions on an output that the next graph reads just as the device holds it."""

    name: ClassVar[str] = "remove-internal-output-conversions"

    def run(self, rewriter: Rewriter) -> Iterator[Step]:
        graph = rewriter.graph
        if not any(map(_is_marked, graph)):
            return
        # Readers first: the mark moves up a chain of conversions as each one goes.
        for node in graph.current(reversed(execution_order(graph))):
            rewriter.visiting = node
            if (
                _is_marked(node)
                and _is_transdata_or_cast(node)
                and (source := node.inputs[0].source)
            ):
                yield from _remove(rewriter, node, source)


def _is_marked(node: Node) -> bool:
    return len(node.outputs) == 1 and bool(node.outputs[0].attrs.get(INTERNAL_OUTPUT))


def _is_transdata_or_cast(node: Node) -> bool:
    return bool(node.inputs) and (is_transdata(node) or definition_of(node).name == "Cast")


def _is_models_cast(node: Node) -> bool:
    if definition_of(node).name != "Cast":
        return False
    return not (node.attrs.get("is_backend_cast") or node.attrs.get("is_backed_cast"))


def _remove(rewriter: Rewriter, node: Node, source: Ref) -> Iterator[Step]:
    graph = rewriter.graph
    if _is_models_cast(node):
        rewriter.decline(node, reasons.models_cast(node=node.name))
        return
    uses = list(real_uses(graph, node.out()))
    for use in uses:
        reader = graph[use.node]
        is_result = definition_of(reader).name in ("MakeTuple", "NetOutput")
        if not is_result and not is_ordering_input(reader, use.index):
            rewriter.decline(node, reasons.read_inside(node=node.name, reader=reader.name))
            return
    origin = real_source(graph, source)
    port = graph.port(origin)
    rewriter.bypass(node)
    marked = port.replace(attrs=port.attrs.updated({INTERNAL_OUTPUT: True}))
    rewriter.set_output(graph[origin.node], origin.index, marked)
    for use in uses:
        reader = graph[use.node]
        if (described := reader.inputs[use.index].port).device != port.device:
            rewriter.set_input(reader, use.index, port=described.with_device(port.device))
    describe_downstream(rewriter, source)
    reason = internal_output(
        node=node.name, producer=graph[origin.node].name, layout=str(port.physical)
    )
    is_cast = definition_of(node).name == "Cast"
    exactness: Exactness = "precision-changing" if is_cast else "exact"
    yield rewriter.commit(node, reason, exactness=exactness)
