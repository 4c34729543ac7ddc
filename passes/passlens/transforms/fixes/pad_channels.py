"""pad-channels: zero channels that align the pieces of a Concat or Split with the blocks."""

from collections.abc import Iterator

from passlens.engine import Fix, Match, Rewriter, Step, reason, register
from passlens.ir import Constant, Input, Node, Port, Ref
from passlens.ir.constant import Operand
from passlens.ir.dtypes import is_float
from passlens.ops.onnx_types import tensor_port
from passlens.transforms.fixes import edits
from passlens.transforms.fixes.channel_cuts import ChannelCuts, channels, is_depthwise, pieces_of
from passlens.transforms.fixes.linear_maps import CONVOLUTIONS, linear_map
from passlens.transforms.fixes.movable_ops import BROADCASTING
from passlens.transforms.support.onnx_nodes import opset_of
from passlens.transforms.support.recipes import add_value

_SIZES_INPUT_SINCE = 13
_Sources = dict[Ref | None, tuple[int, ...]]
"""For each padded tensor, the old channel that each new one holds."""


@register
class PadChannels(Fix):
    """Pad channels with zeros, so that a Concat or Split along them can stay packed."""

    name = "pad-channels"

    def matches(self, rewriter: Rewriter) -> Iterator[Match]:
        graph, block = rewriter.graph, rewriter.target.c0("float16")
        for node in edits.main_nodes(rewriter, "Concat", "Split"):
            if (found := pieces_of(node)) and is_float(node.outputs[0].dtype):
                pieces = found[1][: -1 if node.op == "Concat" else None]
                if any(channels(graph, piece) % block for piece in pieces):
                    yield Match(graph, {}, [node])

    def rewrite(self, rewriter: Rewriter, match: Match) -> Step | None:
        graph, root, block = match.graph, match.root, rewriter.target.c0("float16")
        cuts = ChannelCuts(graph, root, block)
        if cuts.obstacle:
            rewriter.decline(root, cuts.obstacle)
            return None
        tensors = [node.out(at) for node in cuts.nodes.values() for at in range(len(node.outputs))]
        padded: _Sources = {
            tensor: cuts.sources(tensor) for tensor in tensors if cuts.is_padded(tensor)
        }
        former = [edge.source for node in cuts.nodes.values() for edge in node.inputs]
        for node in cuts.nodes.values():
            _pad(rewriter, node, padded)
        edits.remove_dead(rewriter, former, heir=root)
        convolutions = [node.name for node in cuts.nodes.values() if node.op in CONVOLUTIONS]
        why = channels_padded(node=root.name, block=block, convolutions=len(convolutions))
        return rewriter.commit(root, why, exactness="reassociating")


def _pad(rewriter: Rewriter, node: Node, padded: _Sources) -> None:
    graph, attrs = rewriter.graph, dict(node.attrs)

    def widened(tensor: Ref | None, port: Port) -> Port:
        if tensor not in padded or not port.shape:
            return port
        return tensor_port(port.dtype, (port.shape[0], len(padded[tensor]), *port.shape[2:]))

    def pad_weight(index: int, axis: int, sources: tuple[int, ...] | None, fill: float) -> None:
        if sources and index < len(inputs) and (weight := edits.weight_of(graph, inputs[index])):
            former, weight = inputs[index].source, _spread(weight, axis, sources, fill)
            inputs[index] = edits.add_weight(rewriter, node, "padded", weight)
            edits.remove_dead(rewriter, [former], heir=node)

    inputs = [Input(edge.source, widened(edge.source, edge.port)) for edge in node.inputs]
    outputs = [widened(node.out(index), port) for index, port in enumerate(node.outputs)]
    made, read = padded.get(node.out()), padded.get(inputs[0].source)
    if linear := linear_map(graph, node):
        if made and is_depthwise(graph, node):
            attrs["group"] = len(made)
            pad_weight(1, 0, made, 0)
        else:
            pad_weight(1, linear.output_axis, made, 0)
            pad_weight(1, 1 - linear.output_axis, read, 0)
        pad_weight(2, 0, made, 0)
    elif node.op == "BatchNormalization":
        for index in range(1, len(inputs)):
            pad_weight(index, 0, made, 1)
    elif node.op in BROADCASTING:
        for index, edge in enumerate(node.inputs):
            if edits.channel_count(edge.port) > 1:
                pad_weight(index, len(edits.shape_of(edge)) - 3, made, 1)
    elif node.op == "Split":
        sizes = tuple([(port.shape or ())[1] for port in outputs])
        attrs.pop("num_outputs", None)
        if opset_of(graph) < _SIZES_INPUT_SINCE:
            attrs["split"] = sizes
        else:
            inputs[1:] = [add_value(rewriter, node, "sizes", sizes, "int64")]
    rewriter.update(node, inputs=inputs, outputs=outputs, attrs=attrs)


def _spread(weight: Operand, axis: int, sources: tuple[int, ...], fill: float) -> Operand:
    """Take the slices `sources` along an axis. The one past the last is filled with `fill`."""
    shape = weight.shape or ()

    def sized(constant: Constant, size: int) -> Operand:
        return Operand(constant, weight.dtype, (*shape[:axis], size, *shape[axis + 1 :]))

    along, padding = edits.integer_operand(axis), sized(Constant(fill=fill), 1)
    longer = sized(Constant(derive="concat", operands=(weight, padding, along)), shape[axis] + 1)
    operands = (longer, edits.integer_operand(sources), along)
    return sized(Constant(derive="take", operands=operands), len(sources))


@reason("channels-padded")
def channels_padded(*, node: str, block: int, convolutions: int) -> str:
    return (
        f"The pieces of {node} are padded to multiples of {block} channels, so it can stay packed. "
        f"Zeros in the filters of {convolutions} convolutions make and ignore the new channels."
    )
