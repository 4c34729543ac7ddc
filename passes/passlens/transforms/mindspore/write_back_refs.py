"""`write-back-refs`, after MindSpore's DealRefAndSpiltUnSupportedTransdata."""

from collections.abc import Iterator
from typing import ClassVar

from passlens.conversions.agreement import same_memory_layout
from passlens.conversions.planning import Hop, layout_then_cast, tensor_of
from passlens.engine import Pass, Rewriter, Step, register
from passlens.ir import Input, Node, Port, Ref
from passlens.ir.dtypes import holds_exactly
from passlens.ir.shapes import has_rank
from passlens.ops import definition_of
from passlens.transforms.mindspore import reasons
from passlens.transforms.support.editing import add_hops, splice_after
from passlens.transforms.support.reasons import unknown_dtype
from passlens.transforms.support.rewiring import follow_back

WRITTEN_BACK = "written_back"
"""The attribute of an in-place op that lists the inputs which have their write-back."""
WRITES_TO = "writes_to"
"""The attribute of a write-back's last node: the name of the node whose memory it fills."""

_CONVERSIONS = frozenset({"Cast", "TransData", "TransDataRNN", "Transpose"})


@register
class WriteBackRefs(Pass):
    """Where an in-place op updates a converted copy of a parameter, convert the result back."""

    name: ClassVar[str] = "write-back-refs"

    def run(self, rewriter: Rewriter) -> Iterator[Step]:
        # The result of an in-place op is the parameter again, which a later op may update too.
        aliases: dict[Ref, Ref] = {}
        for node in rewriter.nodes(lambda op: "in-place" in op.traits):
            for output, index in enumerate(_written_inputs(node)):
                if copy := node.inputs[index].source:
                    origin = follow_back(rewriter.graph, copy, _converts)
                    origin = aliases[node.out(output)] = aliases.get(origin, origin)
                    if index not in node.attrs.get(WRITTEN_BACK, ()):
                        yield from _write_back(rewriter, node, index, output, origin)


def _written_inputs(node: Node) -> list[int]:
    """Output k is the new value of the k-th of these."""
    definition = definition_of(node)
    written = definition.signature.written if definition.signature else [0]
    return [index for index in written if index < len(node.inputs)]


def _converts(node: Node) -> bool:
    definition = definition_of(node)
    return definition.name in _CONVERSIONS or "reshape" in definition.traits


def _write_back(
    rewriter: Rewriter, node: Node, index: int, output: int, origin: Ref
) -> Iterator[Step]:
    graph = rewriter.graph
    node = graph[node.id]
    stored, parameter = graph.port(origin), graph[origin.node].name
    # An op that lists no output for what it writes leaves the result in its input's buffer.
    has_output = output < len(node.outputs)
    result = node.out(output) if has_output else node.inputs[index].source
    assert result is not None
    have = tensor_of(node.outputs[output] if has_output else node.inputs[index].port)
    if not (have.physical.dtype and stored.physical.dtype):
        rewriter.decline(node, unknown_dtype(node=node.name, other=parameter, input=index))
        return
    if _differ_in_layout(have, stored) and have.shape != stored.shape:
        rewriter.decline(
            node, reasons.other_shape(node=node.name, parameter=parameter, input=index)
        )
        return
    uses = graph.uses(result)
    if not (chain := add_hops(rewriter, result, _plan_write_back(have, stored), node)):
        reason = reasons.nothing_to_write_back(node=node.name, parameter=parameter, input=index)
        rewriter.decline(node, reason)
        return
    last = rewriter.set_attrs(chain[-1], **{WRITES_TO: parameter})
    rewriter.set_attrs(node, **{WRITTEN_BACK: (*node.attrs.get(WRITTEN_BACK, ()), index)})
    if has_output:
        inputs = [Input(result, have), Input(last.out(), last.outputs[0])]
        splice_after(rewriter, result, uses, rewriter.add("Depend", inputs, [have], origin=node))
    else:
        rewriter.order_after(chain[0], [node.id])
    _run_before_successors(rewriter, node, last, of_data=not (has_output and uses))
    is_exact = holds_exactly(have.physical.dtype, stored.physical.dtype)
    reason = reasons.write_back(
        node=node.name,
        parameter=parameter,
        input=index,
        copy=str(have.physical),
        stored=str(stored.physical),
    )
    yield rewriter.commit(node, reason, exactness="exact" if is_exact else "precision-changing")


def _differ_in_layout(have: Port, stored: Port) -> bool:
    return not (has_rank(have.shape) and len(have.shape) < 2) and not same_memory_layout(
        have, stored
    )


def _plan_write_back(have: Port, stored: Port) -> tuple[Hop, ...]:
    """The layout first, and then the dtype."""
    if not _differ_in_layout(have, stored):
        stored = have.with_device_dtype(stored.physical.dtype)
    return layout_then_cast(have, tensor_of(stored))


def _run_before_successors(rewriter: Rewriter, node: Node, last: Node, *, of_data: bool) -> None:
    """Whatever waits for the op must see the parameter updated. Its own write-backs need not."""
    graph = rewriter.graph
    for successor in graph.followers(node) + (graph.consumers(node) if of_data else []):
        if successor.inserted_by != rewriter.pass_name or successor.op == "Depend":
            is_waiting = any(edge.source == last.out() for edge in successor.inputs)
            rewriter.order_after(successor, [] if is_waiting else [last.id])
