"""The rows of a kernel table that a real compile shows.

One compile shows that a kernel takes some shapes, and not why. So each row is limited to the
ranks that were seen, and to the sizes of the axes that a format cuts into blocks.
"""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from passlens.analysis.verify.differences import absorbs
from passlens.analysis.verify.plans import Op, Plan, layout
from passlens.ir import Device, Graph, Port, formats
from passlens.ir.device_shapes import FormatError
from passlens.ir.shapes import element_count, has_rank
from passlens.ops import definition_of
from passlens.targets import Slots, Target
from passlens.targets.candidates import listed_name
from passlens.targets.notation import row_text
from passlens.targets.operands import Request, request_for
from passlens.targets.table import ANY

_BY_OFFSET = ("Slice", "StridedSlice")
"""Their kernels also depend on where they start, to which a row cannot be limited."""


class ObservedRow(NamedTuple):
    op: str
    shapes: str
    row: str
    differs: bool
    """Whether the prediction gave the node other formats."""


def observed_rows(graph: Graph, predicted: Plan, real: Plan, target: Target) -> list[ObservedRow]:
    """Describe, for each predicted op that the real compile has too, the kernel that it got."""
    rows = (
        row
        for op in predicted.ops
        if op.computes and not op.is_transparent
        for row in _row_of(graph, op, real.twins(op), target)
    )
    return list(dict.fromkeys(rows))


def _row_of(graph: Graph, op: Op, twins: list[Op], target: Target) -> Iterator[ObservedRow]:
    # An op that absorbed a conversion shows its neighbours' formats, and not its kernel's.
    if len(twins) != 1 or absorbs(twins[0], "TransData") or absorbs(twins[0], "Cast"):
        return
    node, twin = graph[op.name], twins[0]
    request = request_for(graph, node)
    seen: dict[int, Device] = {}
    for at in request.positions:
        is_input = at < request.input_count
        tensors, index = (twin.inputs, at) if is_input else (twin.outputs, at - request.input_count)
        own_index = index if twin.names <= op.names else None
        if not (tensor := _tensor_of(request.ports[at], request.groups, tensors, own_index)):
            return
        seen[at] = tensor
    ours = {at: node.ports[at].physical for at in seen}
    differs = any(layout(seen[at]) != layout(ours[at]) for at in seen)
    # Nor can it name the axes of a short tensor, which the op's pattern does where it agrees.
    is_short = any(
        seen[at].format == "NC1HWC0" and len(request.ports[at].shape or ()) < 4 for at in seen
    )
    is_loose = is_short or definition_of(node).base in _BY_OFFSET
    if not any(at < request.input_count for at in seen) or (is_loose and not differs):
        return
    if not any(at >= request.input_count for at in seen):
        return
    dtypes = _slots(request, {at: str(tensor.dtype) for at, tensor in seen.items()}, ANY)
    layouts = {at: _format(request.ports[at], tensor) for at, tensor in seen.items()}
    shapes = {at: _pattern(request.ports[at], {seen[at].format, ours[at].format}) for at in seen}
    yield ObservedRow(
        listed_name(target, request) or request.compiler_op,
        row_text(_slots(request, shapes, "?")),
        row_text(dtypes, _slots(request, layouts, "Default")),
        differs,
    )


def _tensor_of(
    port: Port, groups: int, tensors: Sequence[Device], index: int | None
) -> Device | None:
    """Find the real tensor that holds a port: at its own index, or else the only one that can."""
    if index is not None and index < len(tensors) and _holds(tensors[index], port, groups):
        return tensors[index]
    fitting = {(each.dtype, layout(each)): each for each in tensors if _holds(each, port, groups)}
    return next(iter(fitting.values())) if len(fitting) == 1 else None


def _holds(tensor: Device, port: Port, groups: int) -> bool:
    if tensor.dtype is None or not has_rank(port.shape) or not has_rank(tensor.shape):
        return False
    if tensor.format in formats.PLAIN:
        return element_count(tensor.shape) == element_count(port.shape)
    if tensor.format not in formats.PACKED or not tensor.shape:
        return False
    groups = groups if tensor.format in formats.GROUPED else 1
    try:
        packed = port.laid_out(tensor.format, tensor.dtype, c0=tensor.c0, groups=groups)
    except FormatError:
        return False
    return packed.physical.shape == tensor.shape


def _format(port: Port, tensor: Device) -> str:
    is_default = tensor.format in formats.COMMON or tensor.format == port.logical_format
    return "Default" if is_default else tensor.format


def _pattern(port: Port, layouts: set[str]) -> str:
    shape = port.shape or ()
    kept = set(range(len(shape))[-2:]) if "FRACTAL_NZ" in layouts else set()
    if len(shape) == len(port.logical_format) and "C" in port.logical_format:
        kept.add(port.logical_format.index("C"))
    elif len(shape) > 1 and not kept:
        kept.add(1)
    dims = (str(dim) if axis in kept and dim >= 0 else "?" for axis, dim in enumerate(shape))
    return ",".join(dims) or "scalar"


def _slots(request: Request, values: dict[int, str], unused: str) -> Slots:
    outputs = range(request.input_count, len(request.ports))
    return Slots(
        tuple(unused if at is None else values[at] for at in request.operands),
        tuple(values.get(at, unused) for at in outputs),
    )
