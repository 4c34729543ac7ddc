"""Shapes across the boundaries of loops: GE's While, and ONNX's Loop, Scan and SequenceMap."""

from passlens.engine import Rewriter
from passlens.ir import UNKNOWN_DIM, Graph, Node, Port, Shape
from passlens.ir.shapes import has_rank, is_static
from passlens.ops import definition_of
from passlens.ops.inference import KNOWN_VALUE
from passlens.ops.onnx_types import container, contents, element_of
from passlens.ops.shape_rules.common import axis_index, with_dim
from passlens.ops.shape_rules.plumbing import UNBOUNDED, joined
from passlens.transforms.inference.base import set_input_ports
from passlens.transforms.inference.ports import reshaped
from passlens.transforms.inference.sites import input_values

_LOOP_CONTROLS = 2
"""A Loop's trip count and condition come before the tensors that it carries."""


def is_onnx_loop(node: Node) -> bool:
    return definition_of(node).name == "Loop"


def is_stacked_output(node: Node, index: int) -> bool:
    """Whether an output of an ONNX Loop stacks the results of all iterations."""
    return is_onnx_loop(node) and index >= len(node.inputs) - _LOOP_CONTROLS


def body_argument(graph: Graph, loop: Node, index: int, data: Node) -> Port:
    """Return what each iteration receives for an input, without the first one's values."""
    port = loop.inputs[index].port
    port = port.replace(attrs=port.attrs.without(KNOWN_VALUE))
    own = data.outputs[0].shape if data.outputs else None
    if is_onnx_loop(loop) and index < _LOOP_CONTROLS:
        return Port(("int64", "bool")[index], own if has_rank(own) else port.shape or ())
    if definition_of(loop).name == "SequenceMap" and port.dtype == "sequence":
        return element_of(port)
    if definition_of(loop).name == "Scan" and has_rank(port.shape):
        return Port(port.dtype, _scanned_slice(graph, loop, index, port.shape))
    if graph.dialect == "mindspore" and has_rank(own) and not is_static(own):
        # MindSpore typed the parameter for all of the function's callers.
        return joined([port, Port(port.dtype, own)])
    return port


def loop_result(graph: Graph, loop: Node, index: int, port: Port) -> Port:
    """Infer an output of a loop from what one iteration returns for it."""
    if definition_of(loop).name == "SequenceMap":
        return container("sequence", port)
    if not has_rank(port.shape):
        return port
    if is_stacked_output(loop, index):
        return Port(port.dtype, (_trip_count(graph, loop), *port.shape))
    if definition_of(loop).name == "Scan":
        return Port(port.dtype, _stacked(graph, loop, index, port.shape))
    return port


def widen(rewriter: Rewriter, loop: Node) -> bool:
    """Make each carried tensor's shape hold for every iteration. True if an input changed."""
    name = definition_of(loop).name
    if name not in ("While", "Loop"):
        return False
    first = _LOOP_CONTROLS if name == "Loop" else 0
    inputs, outputs = {}, list(loop.outputs)
    for index, (edge, result) in enumerate(zip(loop.inputs[first:], loop.outputs, strict=False)):
        if not edge.port.is_tensor or not result.is_tensor:
            if edge.port.dtype == result.dtype and edge.port != (
                both := _either(edge.port, result)
            ):
                inputs[first + index], outputs[index] = both, _either(result, edge.port)
        elif (shape := joined([edge.port, result]).shape or ()) != result.shape or (
            shape != edge.port.shape
        ):
            outputs[index] = _widened(result, shape)
            # GE gives up on a While that changes a rank, and does not look at its body again.
            if shape != edge.port.shape and (has_rank(shape) or name == "Loop"):
                inputs[first + index] = _widened(edge.port, shape)
    set_input_ports(rewriter, loop, inputs)
    rewriter.update(loop, outputs=outputs)
    return bool(inputs)


def _widened(port: Port, shape: Shape) -> Port:
    ranges = tuple([UNBOUNDED if dim < 0 else (dim, dim) for dim in shape])
    return reshaped(port, shape).replace(shape_range=ranges if has_rank(shape) else None)


def _either(port: Port, other: Port) -> Port:
    """A sequence or optional whose elements may also be those of `other`."""
    mine, theirs = element_of(port), element_of(other)
    if not mine.is_tensor or mine.shape is None or mine.shape == theirs.shape:
        return port
    element = joined([mine, theirs])
    return port.replace(attrs=port.attrs.updated(contents(container("sequence", element))))


def _trip_count(graph: Graph, loop: Node) -> int:
    """Return the number of iterations, which is unknown if a condition can end the loop."""
    if not loop.inputs or (len(loop.inputs) > 1 and loop.inputs[1].source is not None):
        return UNKNOWN_DIM
    count = next(iter(input_values(graph, loop.inputs[0]) or ()), None)
    return UNKNOWN_DIM if count is None else max(int(count), 0)


def _is_batched(graph: Graph) -> bool:
    """Before opset 9 a Scan has a first input of lengths, and a batch axis on all the others."""
    return bool(graph.attrs.get("opsets", {}).get("ai.onnx", 9) < 9)


def _first_scanned(scan: Node) -> int:
    return len(scan.inputs) - int(scan.attrs.get("num_scan_inputs", 1))


def _scan_axis(scan: Node, attribute: str, position: int, rank: int) -> int:
    axes = scan.attrs.get(attribute, ())
    return axis_index(axes[position] if position < len(axes) else 0, rank)


def _scanned_slice(graph: Graph, scan: Node, index: int, shape: Shape) -> Shape:
    shape = shape[_is_batched(graph) :]
    if (position := index - _first_scanned(scan)) < 0:
        return shape
    return with_dim(shape, _scan_axis(scan, "scan_input_axes", position, len(shape)))


def _stacked(graph: Graph, scan: Node, index: int, shape: Shape) -> Shape:
    is_batched, scanned = _is_batched(graph), scan.inputs[_first_scanned(scan)].port.shape
    batch, length = (UNKNOWN_DIM,) * is_batched, UNKNOWN_DIM
    if has_rank(scanned):
        batch, rest = scanned[:is_batched], scanned[is_batched:]
        length = rest[_scan_axis(scan, "scan_input_axes", 0, len(rest))]
    if (position := index - (_first_scanned(scan) - is_batched)) >= 0:
        axis = _scan_axis(scan, "scan_output_axes", position, len(shape) + 1)
        shape = (*shape[:axis], length, *shape[axis:])
    return (*batch, *shape)
