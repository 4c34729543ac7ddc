"""Evaluating ONNX's If, Loop and Scan, and calls of a model's own functions."""

from collections.abc import Callable, Sequence

import numpy as np

from passlens.analysis.numerics.tensors import Tensor, Unsupported, Value, write
from passlens.ir import Graph, Node, Port
from passlens.ir.constant import Array
from passlens.ops import definition_of

RunSubgraph = Callable[[int, Sequence[Value]], list[Value]]
"""Takes a subgraph's index and its arguments, and returns its results."""
Flow = Callable[[Node, Sequence[Value], RunSubgraph], list[Value]]


def flow_of(graph: Graph, node: Node) -> Flow | None:
    """How the node runs its subgraphs; None if that is not known."""
    if graph.dialect != "onnx" or not node.subgraphs:
        return None
    name = definition_of(node).name
    has_batches = name == "Scan" and graph.attrs.get("opsets", {}).get("ai.onnx", 9) < 9
    return None if has_batches else _FLOWS.get(name)


def _call(node: Node, inputs: Sequence[Value], run: RunSubgraph) -> list[Value]:
    return run(0, inputs)


def _branch(node: Node, inputs: Sequence[Value], run: RunSubgraph) -> list[Value]:
    return run(0 if _array(inputs[0]).item() else 1, ())


def _loop(node: Node, inputs: Sequence[Value], run: RunSubgraph) -> list[Value]:
    count, condition, *carried = inputs
    trips = None if count is None else _array(count).item()
    condition = condition or write(np.array(True), Port())
    rows: list[list[Value]] = []
    while (trips is None or len(rows) < trips) and _array(condition).item():
        trip = write(np.array(len(rows), np.int64), Port())
        condition, *results = run(0, [trip, condition, *carried])
        rows.append(results[len(carried) :])
        carried = results[: len(carried)]
    stacked = range(len(node.outputs) - len(carried))
    return [*carried, *[_stacked([row[at] for row in rows], 0) for at in stacked]]


def _scan(node: Node, inputs: Sequence[Value], run: RunSubgraph) -> list[Value]:
    def setting(name: str, at: int) -> int:
        values = node.attrs.get(name, ())
        return int(values[at]) if at < len(values) else 0

    count = len(inputs) - node.attrs["num_scan_inputs"]
    states, rows, slices = list(inputs[:count]), [], []
    for at, value in enumerate(inputs[count:]):
        moved = np.moveaxis(_array(value), setting("scan_input_axes", at), 0)
        slices.append(moved[:: -1 if setting("scan_input_directions", at) else 1])
    for arrays in zip(*slices, strict=True):
        results = run(0, [*states, *[write(np.asarray(array), Port()) for array in arrays]])
        states = results[:count]
        rows.append(results[count:])
    for at in range(len(node.outputs) - count):
        column = [row[at] for row in rows][:: -1 if setting("scan_output_directions", at) else 1]
        states.append(_stacked(column, setting("scan_output_axes", at)))
    return states


def _stacked(values: list[Value], axis: int) -> Tensor:
    if not values:
        raise Unsupported("a loop with no iteration has no results to stack")
    return write(np.stack([*map(_array, values)], axis), Port())


def _array(value: Value) -> Array:
    if not isinstance(value, Tensor):
        raise Unsupported("a branch or a loop reads something that is no tensor")
    return value.logical()


_FLOWS: dict[str, Flow] = {"PartitionedCall": _call, "If": _branch, "Loop": _loop, "Scan": _scan}
