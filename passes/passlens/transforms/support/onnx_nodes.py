"""Reading and making ONNX nodes, whose arguments are attributes or inputs, by opset."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from passlens.engine import Rewriter
from passlens.ir import NO_ATTRS, Graph, Input, Node, Port, Ref
from passlens.ir.constant import Array
from passlens.ir.shapes import has_rank
from passlens.ops.onnx_forms import AXES_INPUT_SINCE
from passlens.transforms.support.recipes import add_value

_NEUTRAL = {"kernel_shape": 1, "strides": 1, "dilations": 1, "output_shape": 1, "output_padding": 0}


def onnx_nodes(rewriter: Rewriter, *ops: str) -> Iterator[Node]:
    """Yield an ONNX model's nodes with these ops that have no kernel yet, in graph order."""
    graph = rewriter.graph
    groups = graph.by_op() if graph.dialect == "onnx" else []
    found = [node.id for nodes in groups if nodes[0].op in ops for node in nodes]
    for node in graph.current(sorted(found)):
        is_whole = node.outputs and node.inputs and node.inputs[0].source
        if is_whole and not node.domain and not any(port.device for port in node.ports):
            rewriter.visiting = node
            yield node


def opset_of(graph: Graph) -> int:
    """The version of the standard ops in an ONNX model; 0 if it states none."""
    opsets = graph.attrs.get("opsets")
    opset = opsets.get("ai.onnx") if isinstance(opsets, dict) else None
    return opset if isinstance(opset, int) else 0


def rank_of(port: Port) -> int | None:
    return len(port.shape) if has_rank(port.shape) else None


def perm_of(transpose: Node) -> tuple[int, ...]:
    """Return the `perm` of an ONNX Transpose, which by default reverses the axes."""
    rank = rank_of(transpose.inputs[0].port) or 0
    return tuple(transpose.attrs.get("perm") or reversed(range(rank)))


def input_value(graph: Graph, node: Node, index: int) -> Array | None:
    """The elements of a small constant input."""
    producer = graph.producer(node, index)
    return producer.small_value(graph.weights) if producer else None


def integers(graph: Graph, node: Node, attribute: str, index: int) -> tuple[int, ...] | None:
    """A list that is an attribute or input `index`. Empty if it is absent, None if not known."""
    if isinstance(given := node.attrs.get(attribute), tuple):
        return given
    if graph.producer(node, index) is None:
        return ()
    array = input_value(graph, node, index)
    return None if array is None else tuple(map(int, array.ravel()))


def axes_for(
    rewriter: Rewriter, owner: Node, op: str, axes: tuple[int, ...]
) -> tuple[list[Input], dict[str, Any]]:
    """The further inputs and the attributes that give `op` its axes at the model's opset."""
    if opset_of(rewriter.graph) >= AXES_INPUT_SINCE[op]:
        return [add_value(rewriter, owner, f"{op}_axes", axes, "int64")], {}
    return [], {"axes": axes}


def attrs_in_2d(node: Node, place: int) -> dict[str, Any]:
    """The attributes of a 1-D window, with a spatial axis of size 1 added at `place`."""

    def pair(old: int, new: int) -> tuple[int, int]:
        return (old, new) if place else (new, old)

    attrs = dict(node.attrs)
    for key, neutral in _NEUTRAL.items():
        if attrs.get(key):
            attrs[key] = pair(attrs[key][-1], neutral)
    if pads := attrs.get("pads"):
        attrs["pads"] = (*pair(pads[0], 0), *pair(pads[-1], 0))
    return attrs


def add_part(
    rewriter: Rewriter,
    whole: Node,
    op: str,
    inputs: Sequence[Input],
    output: Port,
    attrs: Mapping[str, Any] = NO_ATTRS,
) -> Input:
    """Add a node that does part of the work of `whole`. It is the model's, and no conversion."""
    part = rewriter.add(
        op,
        inputs,
        [output],
        origin=whole,
        name=f"{whole.name}/{op}",
        attrs=attrs,
        inserted_by="",
        original_names=whole.original_names or (whole.name,),
    )
    return Input(part.out(), output)


def output_of(node: Node, port: Port) -> Input:
    return Input(node.out(), port)


def hand_over(rewriter: Rewriter, node: Node, last: Input, readers: Sequence[Ref]) -> None:
    """Make the former readers of `node` read the last of its parts."""
    assert last.source is not None
    rewriter.redirect(node.out(), last.source, readers)
