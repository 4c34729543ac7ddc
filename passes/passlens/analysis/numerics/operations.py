"""Evaluating one node on the values that it reads."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from passlens.analysis.numerics.control_flow import RunSubgraph, flow_of
from passlens.analysis.numerics.elements import HALF_FLOATS
from passlens.analysis.numerics.faults import gap_of, raise_if_limit, second_opinion
from passlens.analysis.numerics.sources import Sources
from passlens.analysis.numerics.tensors import (
    MAX_ELEMENTS,
    Gap,
    Misfit,
    Tensor,
    Unsupported,
    Value,
    placed,
    read,
    with_sizes_of,
    write,
)
from passlens.errors import PassLensError
from passlens.ir import Graph, Node, Port, formats
from passlens.ir.constant import INLINE_LIMIT, Array
from passlens.ir.dtypes import is_float
from passlens.ir.shapes import element_count, is_static, shape_text
from passlens.ops import definition_of
from passlens.ops.boundary import MODEL_INPUT
from passlens.ops.definition import spelling_of
from passlens.ops.kernels import kernel_for
from passlens.ops.plumbing import hands_on, tuple_index
from passlens.ops.site import Site


class Result(NamedTuple):
    """A node's outputs. With a `gap` they are stand-ins, so that later nodes can be checked."""

    outputs: tuple[Value, ...]
    gap: Gap | None = None


def is_source(node: Node) -> bool:
    """Whether its value comes from outside the graph, and so is generated."""
    is_input = "source" in definition_of(node).traits or MODEL_INPUT in node.attrs
    return is_input and node.constant is None


def missing_kernel(graph: Graph, node: Node) -> Gap | None:
    """Say why a node cannot be evaluated; None if it has a kernel or needs none."""
    definition = definition_of(node)
    if node.constant or is_source(node) or hands_on(node) or definition.name == "MakeTuple":
        return None
    if flow_of(graph, node):
        return None
    gives_data = any(port.dtype not in ("monad", "type", "none") for port in node.outputs)
    if not gives_data or definition.name in ("NetOutput", "UpdateState") or kernel_for(graph, node):
        return None
    return Gap(f"{node.op} has no kernel")


def run_node(
    graph: Graph,
    node: Node,
    inputs: Sequence[Value],
    sources: Sources,
    run_subgraph: RunSubgraph | None = None,
) -> Result:
    """Evaluate a node on `inputs`, which are as its ports describe them."""
    gap = missing_kernel(graph, node)
    if not gap and not hands_on(node) and definition_of(node).name != "MakeTuple":
        gap = next((value for value in inputs if isinstance(value, Gap)), None)
    if not gap:
        try:
            if run_subgraph and (flow := flow_of(graph, node)):
                outputs = [*map(as_seen_by, flow(node, inputs, run_subgraph), node.outputs)]
            else:
                outputs = _outputs(graph, node, inputs, sources)
        except Exception as error:
            gap = gap_of(node, error)
            # The shapes in a subgraph are those of one iteration until inference has ended.
            gap = Gap(gap.reason) if node.subgraphs else gap
        else:
            missing = Gap(f"{node.op} has no kernel for its output {len(outputs)}")
            return Result((*outputs, *[missing] * (len(node.outputs) - len(outputs))))
    indices = range(len(node.outputs))
    return Result(tuple([_stand_in(node, index, gap, sources) for index in indices]), gap)


def as_seen_by(value: Value, port: Port) -> Value:
    """A value that crosses the boundary of a subgraph."""
    return read(value, port) if isinstance(value, Tensor) and port.is_tensor else value


def _stand_in(node: Node, index: int, gap: Gap, sources: Sources) -> Value:
    if node.outputs[index].dtype in ("monad", "none"):
        return None
    try:
        return write(sources.drawn(node, index), node.outputs[index])
    except PassLensError:
        return Gap(gap.reason)


def _outputs(graph: Graph, node: Node, inputs: Sequence[Value], sources: Sources) -> list[Value]:
    name = definition_of(node).name
    if node.constant:
        return [_constant(node, sources)]
    if is_source(node):
        return [
            write(sources.drawn(node, index), port) if port.dtype != "monad" else None
            for index, port in enumerate(node.outputs)
        ]
    if name == "TupleGetItem":
        return [_element(graph, node, inputs[0])]
    if hands_on(node):
        return [inputs[0]]
    if name == "MakeTuple":
        return [list(inputs)]
    if name == "NetOutput" or not (kernel := kernel_for(graph, node)) or not node.outputs:
        return [None] * len(node.outputs)
    if inputs and isinstance(first := inputs[0], Tensor):
        port = node.outputs[0]
        if node.inserted_by and name in ("Reshape", "TransData"):
            port = with_sizes_of(first, node.inputs[0].port, port)
        if _relabels_bytes(node, first):
            return [read(first, port, converts=False)]
        if port is not node.outputs[0]:
            return [placed(first.elements, first.shape, port)]
    if max(element_count(port.shape) or 0 for port in node.outputs) > MAX_ELEMENTS:
        raise Unsupported(f"a tensor has more than {MAX_ELEMENTS:,} elements")
    operands = _operands(node, inputs)
    site = _site(graph, node, operands)
    if name == "Transpose" and isinstance(first := operands[0], Tensor) and _reorders_device(node):
        return [_transposed_on_device(node, site, first)]
    arrays = [each.widened() if isinstance(each, Tensor) else None for each in operands]
    try:
        made = kernel(site, *arrays)
    except Exception as error:
        raise_if_limit(error)
        second_opinion(graph, node, site)
        raise
    results = [*map(np.asarray, made if isinstance(made, Sequence) else [made])]
    _check_sizes(graph, node, site, results, sources)
    pairs = zip(operands, arrays, strict=True)
    given = {id(array): each for each, array in pairs if isinstance(each, Tensor)}
    return [
        _written(node, site, array, port, given.get(id(array)))
        for array, port in zip(results, node.outputs, strict=False)
    ]


def _check_sizes(
    graph: Graph, node: Node, site: Site, results: list[Array], sources: Sources
) -> None:
    # Until `infer-shapes` has run, the ports do not know of a shape that the user gave.
    for index, (array, port) in enumerate(zip(results, node.outputs, strict=False)):
        is_stated = is_static(port.shape) and port.format not in formats.PACKED
        is_trusted = is_stated and port.dtype != "none" and not sources.shapes
        if is_trusted and element_count(port.shape) != array.size:
            sizes = f"{shape_text(array.shape)}, not {shape_text(port.shape)}"
            inferred = second_opinion(graph, node, site)[index : index + 1]
            if inferred and inferred[0].shape == port.shape:
                raise Unsupported(f"the kernel of {node.op} disagrees with its shape rule: {sizes}")
            raise Misfit(f"it gives {sizes}")


def _constant(node: Node, sources: Sources) -> Value:
    if (operand := node.operand) is None or operand.constant.kind == "monad":
        return None
    if isinstance(value := operand.constant.value, str) and not is_float(operand.dtype):
        return value
    if operand.dtype == "none":
        return None
    if not node.outputs[0].is_tensor or node.outputs[0].format in formats.PACKED:
        raise Unsupported("a constant is no tensor with a logical shape")
    return sources.constant(operand, node.outputs[0])


def _element(graph: Graph, getitem: Node, value: Value) -> Value:
    """Evaluate a TupleGetItem. It may be wired to the output that it picks, or read a vector."""
    index, producer = tuple_index(graph, getitem), graph.producer(getitem)
    is_vector = isinstance(value, Tensor) and len(value.shape) == 1
    is_vector &= bool(producer and len(producer.outputs) == 1) and not getitem.outputs[0].shape
    if not isinstance(value, list) and not is_vector:
        return value
    if index is None:
        raise Unsupported("a tuple's element is picked at run time")
    if isinstance(value, Tensor):
        return write(np.asarray(value.logical()[index]), getitem.outputs[0])
    assert isinstance(value, list)
    element: Value = value[index]
    return element


def _relabels_bytes(node: Node, given: Tensor) -> bool:
    """Whether it moves no bytes: ReFormat, or an inserted Reshape next to a packed format."""
    is_packed = not (given.port.is_default and node.outputs[0].is_default)
    is_inserted = bool(node.inserted_by) and "reshape" in definition_of(node).traits
    return is_packed and (is_inserted or definition_of(node).name == "ReFormat")


def _reorders_device(transpose: Node) -> bool:
    """Whether it leaves the logical tensor alone, and only goes from one axis order to another."""
    have, want = transpose.inputs[0].port, transpose.outputs[0]
    orders = {have.physical.format, want.physical.format}
    is_same = (have.shape, have.format) == (want.shape, want.format)
    return is_same and len(orders) == 2 and orders <= formats.PLAIN and not orders <= formats.COMMON


def _transposed_on_device(node: Node, site: Site, given: Tensor) -> Tensor:
    data = np.ascontiguousarray(given.data.transpose(site.ints("perm", at=1)))
    moved = Tensor.of_data(data, Port(data.dtype.name, data.shape, "ND"))
    port = node.outputs[0].replace(shape=given.shape)
    return read(read(moved, port.with_device_dtype(data.dtype.name), converts=False), port)


def _operands(node: Node, inputs: Sequence[Value]) -> list[Tensor | str | None]:
    """Turn inputs into operands. A tuple becomes several operands, or else one vector."""
    operands: list[Tensor | str | None] = []
    for value in inputs:
        if not isinstance(value, list):
            assert not isinstance(value, Gap)
            operands.append(value)
        elif not all(isinstance(element, Tensor) for element in value):
            raise Unsupported("a tuple holds more than tensors with known values")
        elif "reads-tuple" in definition_of(node).traits:
            operands += value
        else:
            vector = np.array([element.logical() for element in value])
            operands.append(write(vector, Port()))
    while operands and operands[-1] is None:
        operands.pop()
    return operands


def _site(graph: Graph, node: Node, operands: list[Tensor | str | None]) -> Site:
    ports: list[Port | None] = []
    values: list[tuple[object, ...] | None] = []
    floats = INLINE_LIMIT if "float-arguments" in definition_of(node).traits else 1
    for operand in operands:
        if isinstance(operand, Tensor):
            is_small = element_count(operand.shape) or 0
            ports.append(operand.port)
            is_small = is_small <= (floats if is_float(operand.port.dtype) else INLINE_LIMIT)
            values.append(tuple(operand.logical().ravel().tolist()) if is_small else None)
        else:
            ports.append(None if operand is None else Port("type"))
            values.append(None if operand is None else (operand,))
    base, op = definition_of(node).base, spelling_of(node)
    return Site(base, op, graph.dialect, node.attrs, tuple(ports), tuple(values), node.outputs)


def _written(node: Node, site: Site, array: Array, port: Port, same: Tensor | None) -> Value:
    """`same` is the operand that the kernel returned unchanged, if it did."""
    if port.dtype == "none":
        return None
    given = [each for each in site.inputs if each]
    floats = {each.physical.dtype for each in given if is_float(each.physical.dtype)}
    is_widened = len(floats) == 1 and floats <= {*HALF_FLOATS} and array.dtype == np.float32
    is_cast = definition_of(node).name == "Cast"
    if port.physical.dtype is None and is_widened and not is_cast:
        port = port.replace(dtype=floats.pop())
    order = given[0].format if given else None
    if same and port.physical.dtype:
        return placed(same.elements, same.shape, port, order)
    return write(array, port, order)
