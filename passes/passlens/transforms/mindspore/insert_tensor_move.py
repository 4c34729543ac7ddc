"""`insert-tensor-move`, after the three callers of MindSpore's CreateTensorMoveOp."""

from collections import Counter
from collections.abc import Callable, Iterator
from functools import cache, partial
from typing import ClassVar

from passlens.conversions.kinds import is_kernel
from passlens.conversions.planning import tensor_of
from passlens.engine import Pass, Rewriter, Step, option, register
from passlens.ir import Graph, Input, Node, Ref
from passlens.ops import definition_of
from passlens.ops.plumbing import real_uses
from passlens.transforms.mindspore import reasons
from passlens.transforms.support.rewiring import follow_back, redirect_all

_LAMB_FUSIONS = frozenset({"LambNextMV", "LambNextMVWithDecay", "LambUpdateWithLR"})


@register
class InsertTensorMove(Pass):
    """Copy GetNext's outputs, and tensors whose memory a communication op must not take over."""

    name: ClassVar[str] = "insert-tensor-move"
    loop_sink: bool = option(
        True, "The device runs many iterations at once, so GetNext fetches while a batch is in use."
    )

    def run(self, rewriter: Rewriter) -> Iterator[Step]:
        is_shared = cache(partial(_is_read_by_a_kernel, rewriter.graph))
        for node in rewriter.nodes(lambda op: op.name == "GetNext" or "communication" in op.traits):
            definition = definition_of(node)
            if definition.name == "GetNext" and self.loop_sink:
                yield from _copy_outputs(rewriter, node)
            elif "communication" in definition.traits and definition.name != "Receive":
                yield from _copy_inputs(rewriter, node, is_shared)


def _copy_outputs(rewriter: Rewriter, node: Node) -> Iterator[Step]:
    graph = rewriter.graph
    readers = graph.consumers(node)
    if not node.outputs or (readers and all(each.op == "TensorMove" for each in readers)):
        return
    outputs = map(node.out, range(len(node.outputs)))
    redirect_all(rewriter, {output: _add_copy(rewriter, output, node) for output in outputs})
    yield rewriter.commit(node, reasons.copy_batch(node=node.name))


def _copy_inputs(
    rewriter: Rewriter, node: Node, is_shared: Callable[[Ref], bool]
) -> Iterator[Step]:
    """Insert a TensorMove before each input that needs one.

    One step for each reason, as a fused AllReduce may have thousands of inputs.
    """
    graph = rewriter.graph
    origins = {
        index: follow_back(graph, edge.source, _is_reshape)
        for index, edge in enumerate(node.inputs)
        if edge.source and graph.port(edge.source).is_tensor
    }
    taken = Counter(origin.node for origin in set(origins.values()))
    copies: dict[str, list[int]] = {}
    for index, origin in origins.items():
        code = _reason_to_copy(graph[origin.node], taken[origin.node])
        if code or is_shared(origin):
            copies.setdefault(code or "copy-shared", []).append(index)
    if origins and not copies:
        rewriter.decline(node, reasons.no_copy_needed(node=node.name))
    for code, indices in copies.items():
        inputs = list(graph[node.id].inputs)
        for index in indices:
            if source := inputs[index].source:
                inputs[index] = Input(_add_copy(rewriter, source, node), inputs[index].port)
        rewriter.update(node, inputs=inputs)
        first = graph[origins[indices[0]].node].name
        reason = reasons.COPIES[code](node=node.name, producer=first, inputs=indices)
        yield rewriter.commit(node, reason)


def _reason_to_copy(producer: Node, outputs_taken: int) -> str | None:
    definition = definition_of(producer)
    if producer.constant or definition.name == "Data":
        return "copy-parameter"
    if "in-place" in definition.traits or definition.name in {"GetNext", *_LAMB_FUSIONS}:
        return "copy-in-place-result"
    if "communication" in definition.traits and outputs_taken < len(producer.outputs):
        return "copy-cascade"
    return None


def _is_reshape(node: Node) -> bool:
    """A reshape makes no buffer of its own."""
    return "reshape" in definition_of(node).traits


def _is_read_by_a_kernel(graph: Graph, origin: Ref) -> bool:
    pending, seen = [origin], {origin}
    for output in pending:
        for use in real_uses(graph, output):
            reader = graph[use.node]
            if _is_reshape(reader) and use.index == 0:
                pending += {reader.out()} - seen
                seen.add(reader.out())
            elif is_kernel(reader) and "communication" not in definition_of(reader).traits:
                return True
    return False


def _add_copy(rewriter: Rewriter, source: Ref, origin: Node) -> Ref:
    port = tensor_of(rewriter.graph.port(source))
    return rewriter.add("TensorMove", [Input(source, port)], [port], origin=origin).out()
