"""insert-transdata, after MindSpore's InsertTransOp."""

from collections.abc import Iterator

from passlens.conversions.agreement import needs_transdata
from passlens.conversions.strategy import Strategy
from passlens.engine import Pass, PassError, Rewriter, Role, Step, register
from passlens.ir import Node, Port, Ref
from passlens.ops import definition_of
from passlens.transforms.mindspore import reasons
from passlens.transforms.support.editing import add_packing, add_unpacking, data_uses, splice_after
from passlens.transforms.support.origins import Origins
from passlens.transforms.support.reasons import unconvertible_format


@register
class InsertTransData(Pass):
    """Wrap each kernel in TransData, from the default format to its own and back.

    It does not look at what the neighbours use: later passes cancel the pairs.
    """

    name = "insert-transdata"
    roles = (Role.INSERTS_CONVERSIONS,)
    strategy = Strategy.WRAP_AND_CANCEL

    def run(self, rewriter: Rewriter) -> Iterator[Step]:
        origins = Origins(rewriter.graph)
        for node in rewriter.nodes():
            for index, port, holder, stored in origins.of(node) if node.inputs else ():
                if holder.id in origins.virtual and needs_transdata(stored):
                    yield unpack_stored_tensor(rewriter, node, index, holder, stored)
                if needs_transdata(port):
                    yield convert_input(rewriter, node, index)
            if node.id not in origins.virtual:
                for index, port in enumerate(node.outputs):
                    if needs_transdata(port) or port.physical.format == "NC1KHKWHWC0":
                        yield convert_output(rewriter, node, index)


def unpack_stored_tensor(
    rewriter: Rewriter, node: Node, index: int, holder: Node, port: Port
) -> Step:
    """A weight or graph input that is held in a device format is unpacked once per reader."""
    source = node.inputs[index].source
    assert source is not None
    _refuse_hardware_format(holder, port)
    chain = add_unpacking(rewriter, source, port.with_device_dtype(port.dtype), node)
    rewriter.set_input(node, index, chain[-1].out())
    reason = reasons.stored_format(
        node=node.name,
        holder=holder.name,
        input=index,
        format=port.physical.format,
        logical=port.logical_format,
    )
    return rewriter.commit(node, reason)


def convert_input(rewriter: Rewriter, node: Node, index: int) -> Step:
    edge = rewriter.graph[node.id].inputs[index]
    assert edge.source is not None
    port, producer = edge.port, rewriter.graph[edge.source.node]
    chain = add_packing(rewriter, edge.source, port.with_device_dtype(port.dtype), node)
    rewriter.set_input(node, index, chain[-1].out())
    reason = reasons.input_format(
        node=node.name,
        producer=producer.name,
        input=index,
        format=port.physical.format,
        logical=port.logical_format,
        reshaped=len(chain) > 1,
    )
    return rewriter.commit(node, reason)


def convert_output(rewriter: Rewriter, node: Node, index: int) -> Step:
    port, output = node.outputs[index], node.out(index)
    _refuse_hardware_format(node, port)
    uses = data_uses(rewriter, output)
    chain = add_unpacking(rewriter, output, port.with_device_dtype(port.dtype), node)
    splice_after(rewriter, output, uses, chain[-1])
    if len(chain) > 1 and "refreshes-shape" in definition_of(node).traits:
        _refresh_gradient_shape(rewriter, output, chain[0])
    reason = reasons.output_format(
        node=node.name,
        output=index,
        format=port.physical.format,
        logical=port.logical_format,
        reshaped=len(chain) > 1,
    )
    return rewriter.commit(node, reason)


def _refresh_gradient_shape(rewriter: Rewriter, output: Ref, transdata: Node) -> None:
    """The LSTM weight gradient takes the first two dims of its padded shape as its own."""
    port, padded = rewriter.graph.port(output), transdata.outputs[0].shape
    assert padded is not None
    rewriter.set_output(rewriter.graph[output.node], output.index, port.replace(shape=padded[:2]))
    rewriter.set_input(transdata, 0, port=transdata.inputs[0].port.replace(shape=padded[:2]))


def _refuse_hardware_format(node: Node, port: Port) -> None:
    if port.physical.format == "NC1KHKWHWC0":
        raise PassError(node, unconvertible_format(node=node.name, format=port.physical.format))
