"""fold-scale-bias: a constant factor or offset, before or behind weights, moves into them."""

import math
from collections.abc import Iterator
from dataclasses import replace

from passlens.engine import Fix, Match, Rewriter, Step, reason, register
from passlens.engine.step import Reason
from passlens.ir import Graph, Node
from passlens.ir.constant import Operand
from passlens.transforms.fixes import edits
from passlens.transforms.fixes.linear_maps import LinearMap, channel_vector, linear_map
from passlens.transforms.support.filters import MOST_FOLDS, scaled_along
from passlens.transforms.support.onnx_nodes import hand_over
from passlens.transforms.support.recipes import Recipes

_SCALES, _SHIFTS = ("Mul", "Div"), ("Add", "Sub")


@register
class FoldScaleBias(Fix):
    """Fold a constant Mul, Div, Add or Sub into the weights of the Conv or product next to it."""

    name = "fold-scale-bias"

    def matches(self, rewriter: Rewriter) -> Iterator[Match]:
        graph = rewriter.graph
        found = [node.id for node in edits.main_nodes(rewriter, *_SCALES, *_SHIFTS)]
        for node in graph.current(found):
            if (data := _data_index(graph, node)) is None:
                continue
            producer = graph.producer(node, data)
            # A MatMul has no bias input, so the Add behind it is its bias.
            product = _biased_product(graph, producer)
            if producer and product:
                yield Match(graph, {}, [product, producer, node])
            elif producer and linear_map(graph, producer) and not _biased_product(graph, node):
                yield Match(graph, {}, [producer, node])
        # Backwards, so that a chain of them folds from its end.
        for node in graph.current(reversed(found)):
            if _data_index(graph, node) is None or _biased_product(graph, node):
                continue
            readers = (graph[use.node] for use in graph.uses(node.out()) if use.index == 0)
            if reader := next((each for each in readers if linear_map(graph, each)), None):
                yield Match(graph, {}, [reader, *_bias_behind(graph, reader), node])

    def rewrite(self, rewriter: Rewriter, match: Match) -> Step | None:
        graph, (owner, *adds, node) = match.graph, match.nodes
        linear, data = linear_map(graph, owner), _data_index(graph, node)
        assert linear and data is not None
        for add in adds:
            linear = replace(linear, bias=_vector(graph, add, linear, linear.output_count))
        is_before = owner.inputs[0].source == node.out()
        vector = _vector(
            graph, node, linear, linear.input_count if is_before else linear.output_count
        )
        if vector is None:
            rewriter.decline(node, not_one_per_channel(node=node.name, into=owner.name))
            return None
        if obstacle := _obstacle(graph, linear, match, is_before):
            rewriter.decline(node, obstacle)
            return None
        folded = (_folded_before if is_before else _folded_behind)(linear, node.op, vector)
        edits.replace_result(rewriter, node, node.inputs[data])
        _store(rewriter, linear, folded, adds, node)
        why = scale_folded(node=node.name, into=owner.name, scales=node.op in _SCALES)
        return rewriter.commit(owner, why, exactness="reassociating")


def _data_index(graph: Graph, node: Node) -> int | None:
    """The input that is not constant, if the other one is. Only `x / c` and `x - c` count."""
    is_constant = [bool(edits.weight_of(graph, edge)) for edge in node.inputs]
    if is_constant == [False, True]:
        return 0
    return 1 if is_constant == [True, False] and node.op in ("Add", "Mul") else None


def _vector(graph: Graph, node: Node, linear: LinearMap, count: int) -> Operand | None:
    """What a node multiplies each channel by, or adds to it."""
    data = _data_index(graph, node) or 0
    given, constant = edits.shape_of(node.inputs[data]), node.inputs[1 - data]
    if len(given) < max(len(edits.shape_of(constant)), linear.spatial_rank + 2):
        return None
    vector = channel_vector(graph, constant, count, linear.spatial_rank)
    if vector is None or given[-1 - linear.spatial_rank] != count:
        return None
    derived = Recipes(vector.dtype)
    if node.op == "Div":
        return derived("div", (count,), derived.filled(1, ()), vector)
    return derived("sub", (count,), derived.filled(0, ()), vector) if node.op == "Sub" else vector


def _biased_product(graph: Graph, add: Node | None) -> Node | None:
    """The MatMul whose bias this node adds, if it does."""
    if add is None or not edits.is_op(add, *_SHIFTS) or (data := _data_index(graph, add)) is None:
        return None
    linear = linear_map(graph, graph.producer(add, data))
    if linear is None or linear.node.op != "MatMul" or graph.use_count(linear.node.out()) != 1:
        return None
    return linear.node if _vector(graph, add, linear, linear.output_count) else None


def _bias_behind(graph: Graph, product: Node) -> list[Node]:
    return [node for node in graph.consumers(product)[:1] if _biased_product(graph, node)]


def _obstacle(graph: Graph, linear: LinearMap, match: Match, is_before: bool) -> Reason | None:
    owner, node = linear.node, match.root
    inner = node if is_before else match.nodes[-2]
    if graph.use_count(inner.out()) > 1:
        return unscaled_needed(node=node.name, tensor=inner.name)
    if len(owner.original_names) > MOST_FOLDS:
        return too_many_folds(into=owner.name, most=MOST_FOLDS)
    has_pads = any(owner.attrs.get("pads", ())) or "SAME" in owner.attrs.get("auto_pad", "")
    if is_before and node.op in _SHIFTS and (has_pads or owner.op == "ConvTranspose"):
        return shifts_no_padding(node=node.name, into=owner.name)
    return None


def _folded_behind(linear: LinearMap, op: str, vector: Operand) -> LinearMap:
    if op in _SHIFTS:
        return _shifted(linear, vector)
    weights = scaled_along(linear.weights, vector, linear.output_axis, linear.groups)
    return replace(
        linear, weights=weights, bias=linear.bias and scaled_along(linear.bias, vector, 0)
    )


def _folded_before(linear: LinearMap, op: str, vector: Operand) -> LinearMap:
    weights = scaled_along(linear.weights, vector, 1 - linear.output_axis, linear.groups)
    if op in _SCALES:
        return replace(linear, weights=weights)
    # Each output channel gains the sum of its weights, each times the offset of its input.
    derived, count = Recipes(weights.dtype), linear.output_count
    terms = math.prod(weights.shape or ()) // count
    ones = derived.filled(1, (terms,))
    if linear.output_axis:
        return _shifted(linear, derived("matmul", (count,), ones, weights))
    rows = derived("reshape", (count, terms), weights)
    return _shifted(linear, derived("matmul", (count,), rows, ones))


def _shifted(linear: LinearMap, offset: Operand) -> LinearMap:
    if linear.bias:
        offset = Recipes(offset.dtype)("add", offset.shape, linear.bias, offset)
    return replace(linear, bias=offset)


def _store(
    rewriter: Rewriter, old: LinearMap, new: LinearMap, adds: list[Node], node: Node
) -> None:
    """Give the owner its new weights. Others that read the old ones keep them."""
    graph = rewriter.graph
    owner = graph[old.node.id]
    inputs, dtype = list(owner.inputs[:2]), owner.inputs[1].port.dtype
    if new.weights is not old.weights or owner.attrs.get("alpha", 1) != 1:
        inputs[1] = edits.add_weight(rewriter, owner, "folded_filter", new.weights, dtype)
    bias = [edits.add_weight(rewriter, owner, "folded_bias", new.bias, dtype)] if new.bias else []
    if owner.op != "MatMul":
        inputs += bias
    elif adds:
        edits.update_node(rewriter, adds[0], op="Add", inputs=[edits.result_of(owner), *bias])
    elif bias:
        readers, result = graph.uses(owner.out()), edits.result_of(owner)
        total = edits.add_op(rewriter, owner, "Add", [result, *bias], edits.shape_of(result))
        hand_over(rewriter, owner, total, readers)
    names = (*(owner.original_names or (owner.name,)), node.name)
    attrs = owner.attrs.without("alpha").without("beta")
    edits.update_node(rewriter, owner, inputs=inputs, attrs=attrs, original_names=names)


@reason("scale-folded")
def scale_folded(*, node: str, into: str, scales: bool) -> str:
    action, part = ("scales", "weights") if scales else ("shifts", "bias")
    return f"{node} only {action} each channel by a constant, so the {part} of {into} can do it."


@reason("not-one-per-channel")
def not_one_per_channel(*, node: str, into: str) -> str:
    return f"{node} stays: its constant is not one number for each channel of {into}."


@reason("unscaled-needed")
def unscaled_needed(*, node: str, tensor: str) -> str:
    return f"{node} stays: the result of {tensor} has other readers, which need it as it is."


@reason("too-many-folds")
def too_many_folds(*, into: str, most: int) -> str:
    return f"{into} has taken {most} nodes into its weights, which is the limit."


@reason("shifts-no-padding")
def shifts_no_padding(*, node: str, into: str) -> str:
    return f"{node} stays: {into} pads its input with zeros, which the offset must not reach."
