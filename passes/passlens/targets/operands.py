"""A node as a kernel table sees it, whatever its dialect."""

from typing import Any, NamedTuple

from passlens.ir import Graph, Node, Port
from passlens.ir.device_shapes import CUBE
from passlens.ir.dtypes import is_integer
from passlens.ir.shapes import has_rank
from passlens.ops import OpDef, definition_of

_ONE_OPERAND_FAMILIES = ("activation", "reduction", "movement")
_SEVERAL_OPERANDS = ("Concat", "Pack", "PReLU", "ReluGrad")
_ONE_OPERAND = ("Cast", "Dropout", "Softmax", "LogSoftmax", "LRN", "MaxPool", "MaxPoolWithArgmax")
_BY_RANK = {("Conv2D", 5): "Conv3D", ("MaxPool", 5): "MaxPool3D"}
_SETTING_KINDS = ("scalar", "tuple", "dtype")


class Request(NamedTuple):
    """All that decides which kernels a node may have. Equal nodes share one answer."""

    op: str
    family: str
    ports: tuple[Port, ...]
    """Inputs, then outputs, with no device side."""
    input_count: int
    operands: tuple[int | None, ...]
    """For each input of the table's rows, the node's input that fills it."""
    axes: tuple[int, ...] | None = None
    """The axes that it reduces, joins or cuts along; None where they are not known."""
    keeps_dims: bool = False
    offset: int | None = 0
    """Where a slice starts along the channels."""
    groups: int = 1
    rnn_sizes: tuple[int, int] = (CUBE, CUBE)

    @property
    def positions(self) -> list[int]:
        """The indices into `ports` of the tensors that the kernel reads and writes."""
        inputs = [index for index in self.operands if index is not None]
        outputs = range(self.input_count, len(self.ports))
        return inputs + [index for index in outputs if self.ports[index].is_tensor]

    @property
    def fused_inputs(self) -> list[int]:
        """Inputs past a Conv's or MatMul's bias that have the shape of its output.

        They belong to an element-wise op that a compiler fused in, and lie as the output does.
        """
        if not self.op.startswith(("Conv", "MatMul", "BatchMatMul", "Depthwise", "Fully")):
            return []
        late = (index for index in self.operands[3:] if index is not None)
        return [index for index in late if self.ports[index].shape == self.ports[-1].shape]


def request_for(graph: Graph, node: Node) -> Request:
    definition = definition_of(node)
    ports = tuple([port.with_device(None) for port in node.ports])
    operands = _operands(graph, node, definition)
    first = next((ports[index] for index in operands if index is not None), Port())
    rank = len(first.shape) if has_rank(first.shape) else 0
    op = _BY_RANK.get((definition.name, rank), definition.name)
    if op == "MatMul" and any(len(port.shape or ()) > 2 for port in ports):
        op = "BatchMatMul"
    request = Request(op, definition.family, ports, len(node.inputs), operands)
    if definition.family == "convolution":
        return request._replace(groups=_size(node, 1, "group", "groups"))
    if op == "DynamicRNN":
        sizes = _size(node, CUBE, "input_size"), _size(node, CUBE, "hidden_size")
        return request._replace(rnn_sizes=sizes)
    if definition.family == "reduction" and rank:
        keeps_dims = bool(node.outputs) and len(node.outputs[0].shape or ()) == rank
        return request._replace(axes=_reduced_axes(graph, node, rank), keeps_dims=keeps_dims)
    if op in ("Slice", "StridedSlice") and rank == 4:
        return request._replace(offset=_channel_offset(graph, node, first))
    return request


def _operands(graph: Graph, node: Node, definition: OpDef) -> tuple[int | None, ...]:
    """Leave out the inputs that only configure the op, such as a shape, an axis or a dtype."""
    name, indices = definition.name, list(range(len(node.inputs)))
    is_ge = graph.dialect == "ge"
    if name in (
        "Split",
        "Concat",
        "Conv2DTranspose",
        "Conv2DBackpropInput",
        "Conv2DBackpropFilter",
    ):
        indices = [index for index in indices if not _is_setting(node, index, name)]
        if is_ge and "Backprop" in name:
            indices.reverse()
    if name == "Gather":
        indices = indices[:2]
    elif name in _ONE_OPERAND or (
        definition.family in _ONE_OPERAND_FAMILIES and name not in _SEVERAL_OPERANDS
    ):
        indices = indices[:1]
    return tuple([index if _is_data(graph, node, index, definition) else None for index in indices])


def _is_setting(node: Node, index: int, op: str) -> bool:
    """GE puts the axis or the sizes of these ops first, or last, among their inputs."""
    port = node.inputs[index].port
    rank = 0 if op in ("Split", "Concat") else 1
    return is_integer(port.dtype) and port.shape is not None and len(port.shape) == rank


def _is_data(graph: Graph, node: Node, index: int, definition: OpDef) -> bool:
    producer = graph.producer(node, index)
    if producer is None or not node.inputs[index].port.is_tensor:
        return False
    if index and producer.constant and producer.constant.kind in _SETTING_KINDS:
        return definition.family in ("elementwise", "state") or definition.name == "Gather"
    return True


def _size(node: Node, default: int, *keys: str) -> int:
    sizes = (node.attrs.get(key) for key in keys)
    return next((size for size in sizes if isinstance(size, int) and size > 0), default)


def _integers(graph: Graph, node: Node, index: int, *keys: str) -> tuple[int, ...] | None:
    """A list that the node has as an attribute, or else as a constant input."""
    value: Any = next((node.attrs[key] for key in keys if key in node.attrs), None)
    if value is None and (producer := graph.producer(node, index)) and producer.constant:
        value = producer.constant.value
    values = value if isinstance(value, tuple) else (value,)
    return values if all(isinstance(item, int) for item in values) else None


def _reduced_axes(graph: Graph, node: Node, rank: int) -> tuple[int, ...] | None:
    axes = _integers(graph, node, 1, "axes", "axis")
    return tuple([axis % rank for axis in axes]) if axes else None


def _channel_offset(graph: Graph, node: Node, port: Port) -> int | None:
    channel = max(port.logical_format.find("C"), 1)
    starts = _integers(graph, node, 1, "starts", "offsets", "begin")
    axes = strides = None
    if graph.dialect == "onnx":
        axes, strides = _integers(graph, node, 3, "axes"), _integers(graph, node, 4)
    else:
        strides = _integers(graph, node, 3, "strides")
    if starts is None or any(stride != 1 for stride in strides or ()):
        return None
    start_of = dict(zip([axis % 4 for axis in axes or range(4)], starts, strict=False))
    return start_of.get(channel, 0)
