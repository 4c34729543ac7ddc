"""insert-cast, after MindSpore's InsertCast."""

from collections.abc import Iterator

from passlens.conversions.kinds import is_kernel
from passlens.conversions.strategy import Strategy
from passlens.engine import Pass, Rewriter, Role, Step, register
from passlens.ir import Node, Ref
from passlens.ops.plumbing import data_inputs, real_source
from passlens.transforms.mindspore import reasons
from passlens.transforms.support.editing import add_cast, data_uses, splice_after


@register
class InsertCast(Pass):
    """Wrap each kernel that works in another dtype than the model's in Casts, there and back.

    The Casts work in the kernel's format, so they sit between it and its TransData.
    """

    name = "insert-cast"
    roles = (Role.INSERTS_CONVERSIONS,)
    strategy = Strategy.WRAP_AND_CANCEL

    def run(self, rewriter: Rewriter) -> Iterator[Step]:
        for node in rewriter.nodes():
            for index, source in data_inputs(node):
                if step := cast_input(rewriter, node, index, source):
                    yield step
            if is_kernel(node):
                for index, port in enumerate(node.outputs):
                    if port.dtype and port.device and port.device.dtype not in (port.dtype, None):
                        yield cast_output(rewriter, node, index)


def cast_input(rewriter: Rewriter, node: Node, index: int, source: Ref) -> Step | None:
    graph, port = rewriter.graph, node.inputs[index].port
    origin = real_source(graph, source)
    producer = graph[origin.node]
    given = producer.outputs[origin.index]
    # A kernel's result has been cast back to the model's dtype; a weight stays as it is stored.
    have = given.dtype if is_kernel(producer) else given.physical.dtype
    want = port.physical.dtype
    if have == want or have is None or want is None or not given.is_tensor:
        return None
    cast = add_cast(rewriter, source, port.with_device_dtype(have), want, node)
    rewriter.set_input(node, index, cast.out())
    reason = reasons.input_dtype(
        node=node.name, producer=producer.name, input=index, source=have, target=want
    )
    return rewriter.commit(node, reason)


def cast_output(rewriter: Rewriter, node: Node, index: int) -> Step:
    port, output = node.outputs[index], node.out(index)
    uses = data_uses(rewriter, output)
    splice_after(rewriter, output, uses, add_cast(rewriter, output, port, port.dtype, node))
    have = port.physical.dtype
    reason = reasons.output_dtype(node=node.name, output=index, source=have, target=port.dtype)
    return rewriter.commit(node, reason)
