"""insert-cast, after MindSpore's InsertCast."""

from collections.abc import Iterator

from passlens.conversions.strategy import Strategy
from passlens.engine import Pass, Rewriter, Role, Step, register
from passlens.ir import Node
from passlens.transforms.mindspore import reasons
from passlens.transforms.support.editing import add_cast, data_uses, splice_after
from passlens.transforms.support.origins import Origins


@register
class InsertCast(Pass):
    """Wrap each kernel that works in another dtype than the model's in Casts, there and back.

    The Casts work in the kernel's format, so they sit between it and its TransData.
    """

    name = "insert-cast"
    roles = (Role.INSERTS_CONVERSIONS,)
    strategy = Strategy.WRAP_AND_CANCEL

    def run(self, rewriter: Rewriter) -> Iterator[Step]:
        origins = Origins(rewriter.graph)
        for node in rewriter.nodes():
            for index, port, producer, given in origins.of(node) if node.inputs else ():
                # A kernel's result has been cast back to the model's dtype; a weight is as stored.
                have = given.physical.dtype if producer.id in origins.virtual else given.dtype
                want = port.physical.dtype
                if have != want and have is not None and want is not None and given.is_tensor:
                    yield cast_input(rewriter, node, index, producer, have, want)
            if node.id not in origins.virtual:
                for index, port in enumerate(node.outputs):
                    if port.dtype and port.device and port.device.dtype not in (port.dtype, None):
                        yield cast_output(rewriter, node, index)


def cast_input(
    rewriter: Rewriter, node: Node, index: int, producer: Node, have: str, want: str
) -> Step:
    source, port = node.inputs[index].source, node.inputs[index].port
    assert source is not None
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
