"""A node as a kernel table sees it, whatever its dialect."""

from functools import cached_property, lru_cache
from typing import Any, Literal

from msgspec import Struct
from msgspec.structs import replace

from passlens.ir import Dialect, Graph, Node, Port
from passlens.ir.device_shapes import CUBE
from passlens.ir.shapes import has_rank
from passlens.ops import OpDef, OperandRole, definition_of
from passlens.ops.operand_roles import roles_of_ports
from passlens.ops.vocabulary import ARGUMENT_ROLES
from passlens.targets.compiler_ops import compiler_op

_ARGUMENT_KINDS = ("scalar", "tuple", "dtype")

_Source = Literal["tensor", "argument"] | None
"""What an input is connected to. An argument is a constant number, tuple or dtype."""


class Request(Struct, frozen=True, cache_hash=True, dict=True):
    """All that decides which kernels a node may have. Equal requests share one cached answer."""

    op: str
    family: str
    ports: tuple[Port, ...]
    """Inputs, then outputs, with no device side."""
    input_count: int
    operands: tuple[int | None, ...]
    """For each input of the table's rows, the node's input that fills it.

    Arguments, such as a shape or an axis, are left out.
    """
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

    @cached_property
    def positions(self) -> tuple[int, ...]:
        """The indices into `ports` of the tensors that the kernel reads and writes."""
        inputs = [index for index in self.operands if index is not None]
        outputs = range(self.input_count, len(self.ports))
        return (*inputs, *[index for index in outputs if self.ports[index].is_tensor])

    @property
    def fused_inputs(self) -> list[int]:
        """The inputs of a fused element-wise op that have the output's shape, and so its layout."""
        fused = (at for at in self.operands if at is not None and self.roles[at] == "fused")
        return [at for at in fused if self.ports[at].shape == self.ports[-1].shape]


def request_for(graph: Graph, node: Node) -> Request:
    definition = definition_of(node)
    sources: list[_Source] = []
    for edge in node.inputs:
        if edge.source is None:
            sources.append(None)
        else:
            constant = graph._nodes[edge.source.node].constant
            sources.append(
                "argument" if constant and constant.kind in _ARGUMENT_KINDS else "tensor"
            )
    vendor_type = compiler_op(graph, node)
    request = _by_types(definition, graph.dialect, node.ports, tuple(sources), vendor_type)
    arguments = _arguments(graph, node, definition, request)
    return _with_arguments(request, **arguments) if arguments else request


@lru_cache(maxsize=4096)
def _by_types(
    definition: OpDef,
    dialect: Dialect,
    ports: tuple[Port, ...],
    sources: tuple[_Source, ...],
    vendor_type: str,
) -> Request:
    """Make the part of a request that no attribute and no constant's value decides."""
    ports = tuple([port.with_device(None) for port in ports])
    roles = tuple(roles_of_ports(definition, ports[: len(sources)]))
    indices = [index for index, role in enumerate(roles) if role not in ARGUMENT_ROLES]
    if dialect == "ge" and "reversed-in-ge" in definition.traits:
        indices.reverse()

    def is_data(index: int) -> bool:
        if sources[index] is None or not ports[index].is_tensor:
            return False
        if index and sources[index] == "argument":
            return roles[index] == "indices" or definition.family in ("elementwise", "state")
        return True

    operands = tuple([index if is_data(index) else None for index in indices])
    op = _table_name(definition, _rank(_first_operand(ports, operands)), ports)
    return Request(
        op, definition.family, ports, len(sources), operands, roles, compiler_op=vendor_type
    )


def _arguments(graph: Graph, node: Node, definition: OpDef, request: Request) -> dict[str, Any]:
    """Read the fields of a request that the node's attributes and constant inputs decide."""
    if definition.name in ("GlobalAveragePool", "GlobalMaxPool"):
        rank = _rank(_first_operand(request.ports, request.operands))
        return {"axes": tuple(range(2, rank)) or None, "keeps_dims": True}
    if definition.family == "convolution":
        return {"groups": _size(node, 1, "group", "groups")}
    if (base := definition.base) == "DynamicRNN":
        return {"rnn_sizes": (_size(node, CUBE, "input_size"), _size(node, CUBE, "hidden_size"))}
    if definition.family == "reduction" or base in ("Slice", "StridedSlice"):
        rank = _rank(first := _first_operand(request.ports, request.operands))
        if definition.family == "reduction" and rank:
            keeps_dims = bool(node.outputs) and len(node.outputs[0].shape or ()) == rank
            return {"axes": _reduced_axes(graph, node, rank), "keeps_dims": keeps_dims}
        if rank == 4:
            return {"offset": _channel_offset(graph, node, first)}
    return {}


@lru_cache(maxsize=4096)
def _with_arguments(request: Request, **arguments: Any) -> Request:
    """Equal requests are one object, so that each is hashed once and compared at a glance."""
    return replace(request, **arguments)


def _first_operand(ports: tuple[Port, ...], operands: tuple[int | None, ...]) -> Port:
    return next((ports[index] for index in operands if index is not None), Port())


def _rank(port: Port) -> int:
    return len(port.shape) if has_rank(port.shape) else 0


def _table_name(definition: OpDef, rank: int, ports: tuple[Port, ...]) -> str:
    """Return the name under which kernel tables list the op for tensors of this rank."""
    if definition.in_3d and rank == 5:
        return definition.in_3d
    if definition.batched and any(len(port.shape or ()) > 2 for port in ports):
        return definition.batched
    return definition.name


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
