"""Which tensors must be padded, and where, so that a Concat or Split cuts between blocks."""

from bisect import bisect
from collections import defaultdict
from itertools import accumulate, pairwise

from passlens.engine import reason
from passlens.engine.step import Reason
from passlens.ir import Graph, Node, Ref
from passlens.transforms.fixes import edits
from passlens.transforms.fixes.linear_maps import CONVOLUTIONS, linear_map
from passlens.transforms.fixes.movable_ops import ACTIVATIONS, data_inputs
from passlens.transforms.support.onnx_nodes import input_value, integers, rank_of

_POOLINGS = ("MaxPool", "AveragePool", "GlobalAveragePool", "GlobalMaxPool")
_FINITE_ARITHMETIC = ("Add", "Sub", "Mul", "Max", "Min", "Sum", "PRelu", "Div")
_RANK = 4


def channels(graph: Graph, tensor: Ref | None) -> int:
    """A tensor's channels; -1 if they are not known."""
    if tensor is None or (rank := rank_of(port := graph.port(tensor))) is None or rank > _RANK:
        return -1
    return edits.channel_count(port)


def pieces_of(node: Node) -> tuple[Ref | None, list[Ref | None]] | None:
    """The whole and the pieces of a Concat or Split along the channels of a feature map."""
    if not edits.is_op(node, "Concat", "Split") or rank_of(node.outputs[0]) != _RANK:
        return None
    if node.attrs.get("axis", 0) % _RANK != 1:
        return None
    if node.op == "Concat":
        return node.out(), [edge.source for edge in node.inputs]
    return node.inputs[0].source, [node.out(index) for index in range(len(node.outputs))]


def is_depthwise(graph: Graph, node: Node) -> bool:
    linear = linear_map(graph, node) if node.op in CONVOLUTIONS else None
    return linear is not None and 1 < linear.groups == linear.input_count == linear.output_count


def _ignores_channels(graph: Graph, shape: Node) -> bool:
    """Whether only other dims are taken from a Shape, as for the size of a Resize."""
    axes = range(_RANK)[shape.attrs.get("start", 0) : shape.attrs.get("end")]

    def takes_others(use: Ref) -> bool:
        reader = graph[use.node]
        if edits.is_op(reader, "Gather") and (at := integers(graph, reader, "indices", 1)):
            return all(index % len(axes) != axes.index(1) for index in at)
        if edits.is_op(reader, "Slice") and integers(graph, reader, "steps", 4) in ((), (1,)):
            starts, ends = integers(graph, reader, "starts", 1), integers(graph, reader, "ends", 2)
            return bool(starts and ends and 1 not in axes[starts[0] : ends[0]])
        return False

    return 1 not in axes or all(map(takes_others, graph.uses(shape.out())))


class ChannelCuts:
    """A cut is a channel number after which a tensor is padded up to a multiple of `block`.

    Cuts spread both ways, through the ops that treat each channel alone, up to the convolutions
    that make and read the tensors. A tensor whose cuts all lie between blocks does not change.
    """

    def __init__(self, graph: Graph, node: Node, block: int) -> None:
        self._graph, self._block = graph, block
        self._cuts: defaultdict[Ref, set[int]] = defaultdict(set)
        self._pending = {node.id: None}
        self.nodes: dict[int, Node] = {}
        """The nodes that make or read a padded tensor."""
        self.obstacle: Reason | None = None
        # Cuts are only ever added, and a tensor has finitely many channels, so this ends.
        while self._pending:
            del self._pending[(each := graph[next(iter(self._pending))]).id]
            self.nodes[each.id] = each
            if not self._spread(each):
                self.obstacle = cannot_pad(node=node.name, blocker=each.name, op=each.op)
                break

    def is_padded(self, tensor: Ref | None) -> bool:
        return tensor is not None and any(cut % self._block for cut in self._cuts.get(tensor, ()))

    def sources(self, tensor: Ref) -> tuple[int, ...]:
        """For each new channel, the old one that it holds. Padding has the old count."""
        count, sources = channels(self._graph, tensor), list[int]()
        cuts = [0, *sorted(self._cuts[tensor])]
        for start, end in pairwise(cuts):
            sources += [*range(start, end), *[count] * ((start - end) % self._block)]
        return (*sources, *range(cuts[-1], count))

    def _spread(self, node: Node) -> bool:
        """Pass cuts between a node's tensors. False if it cannot work on padded ones."""
        graph = self._graph
        if any(self.is_padded(edge.source) for edge in node.inputs[len(data_inputs(node)) :]):
            return False
        if found := pieces_of(node):
            return self._spread_over_pieces(node, *found)
        if edits.is_op(node, "Shape"):
            return _ignores_channels(graph, node)
        if len(node.outputs) != 1 or rank_of(node.outputs[0]) != _RANK:
            return False
        if node.op in CONVOLUTIONS and not is_depthwise(graph, node):
            return (linear := linear_map(graph, node)) is not None and linear.groups == 1
        if not self._treats_channels_alone(node):
            return False
        tensors, count = [node.out()], channels(graph, node.out())
        for index in data_inputs(node):
            edge = node.inputs[index]
            if edge.source is None or channels(graph, edge.source) not in (1, count) or count < 1:
                return False
            is_broadcast = channels(graph, edge.source) < count
            if is_broadcast and self.is_padded(edge.source):
                return False
            is_operand = len(data_inputs(node)) > 1 and edits.weight_of(graph, edge)
            if not is_broadcast and not is_operand:
                tensors.append(edge.source)
        cuts = set[int]().union(*[self._cuts[tensor] for tensor in tensors])
        for tensor in tensors:
            self._add(tensor, cuts)
        return True

    def _spread_over_pieces(self, node: Node, whole: Ref | None, pieces: list[Ref | None]) -> bool:
        sizes = [channels(self._graph, piece) for piece in pieces]
        if whole is None or min(sizes) < 1:
            return False
        spans = list(zip(filter(None, pieces), accumulate(sizes, initial=0), sizes, strict=False))
        # The kernel of a Concat takes a last piece of any size.
        cuts = {start + size for _, start, size in spans[: -1 if node.op == "Concat" else None]}
        cuts |= {start + cut for piece, start, _ in spans for cut in self._cuts[piece]}
        self._add(whole, cuts)
        ordered = sorted(self._cuts[whole])
        for piece, start, size in spans:
            inside = ordered[bisect(ordered, start) : bisect(ordered, start + size)]
            self._add(piece, {cut - start for cut in inside})
        return True

    def _treats_channels_alone(self, node: Node) -> bool:
        """The padding must also stay finite: the readers' zero weights do not remove a NaN."""
        graph = self._graph
        if edits.is_op(node, "Div"):
            return bool(edits.weight_of(graph, node.inputs[1]))
        if edits.is_op(node, "BatchNormalization"):
            return all(edits.weight_of(graph, edge) for edge in node.inputs[1:])
        if edits.is_op(node, "Resize", "Upsample"):
            scales = input_value(graph, node, len(node.inputs) - 1)
            has_scales = len(node.inputs) < 4 and scales is not None and "axes" not in node.attrs
            is_plain = "tf_" not in node.attrs.get("coordinate_transformation_mode", "")
            return has_scales and is_plain and scales is not None and scales.tolist()[1:2] == [1]
        return edits.is_op(node, *ACTIVATIONS, *_FINITE_ARITHMETIC, *_POOLINGS, *CONVOLUTIONS)

    def _add(self, tensor: Ref, cuts: set[int]) -> None:
        if not cuts <= self._cuts[tensor]:
            self._cuts[tensor] |= cuts
            if self.is_padded(tensor):
                readers = (use.node for use in self._graph.uses(tensor))
                self._pending |= dict.fromkeys([tensor.node, *readers])


@reason("cannot-pad")
def cannot_pad(*, node: str, blocker: str, op: str) -> str:
    return f"The padding for {node} would reach {blocker} ({op}), which cannot take more channels."
