"""A node as a kernel table sees it, whatever its dialect."""

from typing import Any, NamedTuple

from passlens.ir import Graph, Node, Port
from passlens.ir.device_shapes import CUBE
from passlens.ir.shapes import has_rank
from passlens.ops import OpDef, OperandRole, definition_of, operand_roles
from passlens.ops.vocabulary import ARGUMENT_ROLES
from passlens.targets.compiler_ops import compiler_op

_ARGUMENT_KINDS = ("scalar", "tuple", "dtype")


class Request(NamedTuple):
    """All that decides which kernels a node may have. Equal requests share one cached answer."""

    op: str
    family: str
    ports: tuple[Port, ...]
    """Inputs, then outputs, with no device side."""
    input_count: int
    operands: tuple[int | None, ...]
    """For each input of the table's rows, the node's input that fills it."""
    roles: tuple[OperandRole, ...] = ()
    """The role of each of the node's inputs."""
    axes: tuple[int, ...] | None = None
    """The axes that it reduces, joins or cuts along; None where they are not known."""
    keeps_dims: bool = False
    offset: int | None = 0
    """Where a slice starts along the channels."""
    groups: int = 1
    rnn_sizes: tuple[int, int] = (CUBE, CUBE)
    compiler_op: str = ""
    """The vendor's type for the node, under which today's compiler lists its rows."""

    @property
    def positions(self) -> list[int]:
        """The indices into `ports` of the tensors that the kernel reads and writes."""
        inputs = [index for index in self.operands if index is not None]
        outputs = range(self.input_count, len(self.ports))
        return inputs + [index for index in outputs if self.ports[index].is_tensor]

    @property
    def fused_inputs(self) -> list[int]:
        """The inputs of a fused element-wise op that have the output's shape, and so its layout."""
        fused = (at for at in self.operands if at is not None and self.roles[at] == "fused")
        return [at for at in fused if self.ports[at].shape == self.ports[-1].shape]


def request_for(graph: Graph, node: Node) -> Request:
    definition = definition_of(node)
    ports = tuple([port.with_device(None) for port in node.ports])
    roles = tuple(operand_roles(node))
    operands = _operands(graph, node, roles)
    first = next((ports[index] for index in operands if index is not None), Port())
    rank = len(first.shape) if has_rank(first.shape) else 0
    op = _table_name(definition, rank, ports)
    vendor_type = compiler_op(graph, node)
    request = Request(
        op, definition.family, ports, len(node.inputs), operands, roles, compiler_op=vendor_type
    )
    if definition.name in ("GlobalAveragePool", "GlobalMaxPool"):
        return request._replace(axes=tuple(range(2, rank)) or None, keeps_dims=True)
    if definition.family == "convolution":
        return request._replace(groups=_size(node, 1, "group", "groups"))
    if definition.base == "DynamicRNN":
        sizes = _size(node, CUBE, "input_size"), _size(node, CUBE, "hidden_size")
        return request._replace(rnn_sizes=sizes)
    if definition.family == "reduction" and rank:
        keeps_dims = bool(node.outputs) and len(node.outputs[0].shape or ()) == rank
        return request._replace(axes=_reduced_axes(graph, node, rank), keeps_dims=keeps_dims)
    if definition.base in ("Slice", "StridedSlice") and rank == 4:
        return request._replace(offset=_channel_offset(graph, node, first))
    return request


def _table_name(definition: OpDef, rank: int, ports: tuple[Port, ...]) -> str:
    """Return the name under which kernel tables list the op for tensors of this rank."""
    if definition.in_3d and rank == 5:
        return definition.in_3d
    if definition.batched and any(len(port.shape or ()) > 2 for port in ports):
        return definition.batched
    return definition.name


def _operands(graph: Graph, node: Node, roles: tuple[OperandRole, ...]) -> tuple[int | None, ...]:
    """List the inputs that the kernel reads, without arguments such as a shape or an axis."""
    indices = [index for index, role in enumerate(roles) if role not in ARGUMENT_ROLES]
    if graph.dialect == "ge" and "reversed-in-ge" in definition_of(node).traits:
        indices.reverse()
    return tuple([at if _is_data(graph, node, at, roles[at]) else None for at in indices])


def _is_data(graph: Graph, node: Node, index: int, role: OperandRole) -> bool:
    producer = graph.producer(node, index)
    if producer is None or not node.inputs[index].port.is_tensor:
        return False
    if index and producer.constant and producer.constant.kind in _ARGUMENT_KINDS:
        return role == "indices" or definition_of(node).family in ("elementwise", "state")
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
