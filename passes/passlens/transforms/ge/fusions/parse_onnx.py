"""parse-onnx: those rewrites of the vendor's ONNX parser that move conversions."""

import math
from collections.abc import Iterator

from passlens.engine import Pass, Rewriter, Role, Step, reason, register
from passlens.ir import Constant, Input, Node, Port
from passlens.transforms.ge.fusions.base import switched_off
from passlens.transforms.ge.fusions.matmul import FuseMatMulBias, is_bias
from passlens.transforms.support.editing import remove_unread
from passlens.transforms.support.onnx_nodes import (
    add_part,
    attrs_in_2d,
    axes_for,
    hand_over,
    onnx_nodes,
    output_of,
    rank_of,
)
from passlens.transforms.support.recipes import add_constant, add_value, content

_NEW_AXIS = {"Conv": 2, "ConvTranspose": 2, "MaxPool": 3, "AveragePool": 3}
"""Where a 1-D op gets its second spatial axis."""
_REDUCTIONS = {"GlobalAveragePool": "ReduceMean", "GlobalMaxPool": "ReduceMax"}
_MOST_CELLS, _LONGEST_STRIDE = 255, 63


@register
class ParseOnnx(Pass):
    """Rewrite 1-D windows, global pooling, Gemm and large MaxPools as atc's ONNX parser does."""

    name = "parse-onnx"
    roles = (Role.NEEDS_SOURCE_OPS,)

    def run(self, rewriter: Rewriter) -> Iterator[Step]:
        for node in onnx_nodes(rewriter, *_NEW_AXIS, *_REDUCTIONS, "Gemm"):
            if not rewriter.graph.use_count(node.out()):
                continue  # The compiler drops it.
            rank = rank_of(node.inputs[0].port)
            if node.op == "Gemm" and _needs_splitting(rewriter, node):
                yield split_gemm(rewriter, node)
            elif node.op in _REDUCTIONS and rank and rank > 2:
                yield reduce_globally(rewriter, node, rank)
            elif node.op in _NEW_AXIS and _has_one_spatial_axis(node):
                yield widen_to_2d(rewriter, node)
            if _is_large_max_pool(rewriter, pool := rewriter.graph[node.id]):
                yield pool_channels_last(rewriter, pool)


def reduce_globally(rewriter: Rewriter, pool: Node, rank: int) -> Step:
    op = _REDUCTIONS[pool.op]
    inputs, attrs = axes_for(rewriter, pool, op, tuple(range(2, rank)))
    rewriter.update(pool, op=op, inputs=[pool.inputs[0], *inputs], attrs=attrs | {"keepdims": 1})
    why = global_pool_parsed(node=pool.name, op=pool.op, reduction=op)
    return rewriter.commit(pool, why, exactness="reassociating")


def _has_one_spatial_axis(node: Node) -> bool:
    ports = [*(edge.port for edge in node.inputs[:2]), *node.outputs]
    return len(node.outputs) == 1 and all(rank_of(port) == 3 for port in ports)


def widen_to_2d(rewriter: Rewriter, node: Node) -> Step:
    graph, axis = rewriter.graph, _NEW_AXIS[node.op]
    readers, weight = graph.uses(node.out()), graph.producer(node, 1)

    def widened(port: Port) -> Port:
        assert port.shape is not None
        return Port(port.dtype, (*port.shape[:axis], 1, *port.shape[axis:]), "NCHW")

    def reshaped(op: str, edge: Input, port: Port) -> Input:
        inputs, attrs = axes_for(rewriter, node, op, (axis,))
        return add_part(rewriter, node, op, [edge, *inputs], port, attrs)

    inputs = list(node.inputs)
    for index, edge in enumerate(node.inputs[:2]):
        if index and weight and weight.is_fixed:
            constant = Constant(derive="reshape", operands=(content(weight),))
            inputs[index] = add_constant(rewriter, node, "filter", constant, widened(edge.port))
        else:
            inputs[index] = reshaped("Unsqueeze", edge, widened(edge.port))
    port = widened(node.outputs[0])
    rewriter.update(node, inputs=inputs, outputs=[port], attrs=attrs_in_2d(node, axis - 2))
    last = reshaped("Squeeze", output_of(node, port), node.outputs[0])
    hand_over(rewriter, node, last, readers)
    remove_unread(rewriter, [weight] if weight and weight.is_fixed else [])
    why = widened_to_2d(node=node.name, op=node.op, length_axis="W" if axis == 2 else "H")
    return rewriter.commit(node, why, exactness="reassociating")


def _is_large_max_pool(rewriter: Rewriter, node: Node) -> bool:
    if node.op != "MaxPool" or len(node.outputs) != 1:
        return False
    cells, strides = math.prod(node.attrs.get("kernel_shape", ())), node.attrs.get("strides", ())
    is_large = cells > _MOST_CELLS or max(strides, default=1) > _LONGEST_STRIDE
    is_2d = rank_of(node.inputs[0].port) == rank_of(node.outputs[0]) == 4
    # The limit is that of the older architectures, which are those with UB fusion.
    return is_large and is_2d and "ub-fusion" in rewriter.target.features


def pool_channels_last(rewriter: Rewriter, pool: Node) -> Step:
    readers, there, back = rewriter.graph.uses(pool.out()), (0, 2, 3, 1), (0, 3, 1, 2)

    def channels_last(port: Port) -> Port:
        assert port.shape is not None
        return Port(port.dtype, tuple([port.shape[axis] for axis in there]), "NHWC")

    given, port = pool.inputs[0], channels_last(pool.outputs[0])
    data = add_part(
        rewriter, pool, "Transpose", [given], channels_last(given.port), {"perm": there}
    )
    attrs = pool.attrs.updated({"data_format": "NHWC"})
    rewriter.update(pool, op="MaxPoolV3", inputs=[data], outputs=[port], attrs=attrs)
    result = [output_of(pool, port)]
    last = add_part(rewriter, pool, "Transpose", result, pool.outputs[0], {"perm": back})
    hand_over(rewriter, pool, last, readers)
    why = large_window(node=pool.name, most_cells=_MOST_CELLS, longest_stride=_LONGEST_STRIDE)
    return rewriter.commit(pool, why)


def _needs_splitting(rewriter: Rewriter, gemm: Node) -> bool:
    """A Gemm whose C would come back as the product's bias is left whole."""
    if rewriter.graph.producer(gemm, 2) is None:
        return False
    is_scaled = (gemm.attrs.get("alpha", 1), gemm.attrs.get("beta", 1)) != (1, 1)
    is_off = switched_off(rewriter, FuseMatMulBias.vendor_name) is not None
    return is_scaled or is_off or not is_bias(gemm.inputs[2].port, gemm.outputs[0])


def split_gemm(rewriter: Rewriter, gemm: Node) -> Step:
    readers, port = rewriter.graph.uses(gemm.out()), gemm.outputs[0]
    terms = {"alpha": output_of(gemm, port), "beta": gemm.inputs[2]}
    for key, term in terms.items():
        if (factor := gemm.attrs.get(key, 1)) != 1:
            scalar = add_value(rewriter, gemm, key, factor, port.dtype)
            terms[key] = add_part(rewriter, gemm, "Mul", [term, scalar], term.port)
    attrs = {key: value for key, value in gemm.attrs.items() if key not in (*terms, "broadcast")}
    rewriter.update(gemm, inputs=gemm.inputs[:2], attrs=attrs)
    hand_over(rewriter, gemm, add_part(rewriter, gemm, "Add", [*terms.values()], port), readers)
    return rewriter.commit(gemm, gemm_split(node=gemm.name), exactness="reassociating")


@reason("global-pool-parsed")
def global_pool_parsed(*, node: str, op: str, reduction: str) -> str:
    return f"The compiler runs {node} ({op}) as a {reduction} over the spatial axes."


@reason("widened-to-2d")
def widened_to_2d(*, node: str, op: str, length_axis: str) -> str:
    return f"{node} is a 1-D {op}. The parser makes it 2-D, with the length as {length_axis}."


@reason("large-window")
def large_window(*, node: str, most_cells: int, longest_stride: int) -> str:
    return (
        f"{node} has a window of over {most_cells} cells or a stride of over {longest_stride}, "
        "so the parser runs it in NHWC, between two Transposes."
    )


@reason("gemm-split")
def gemm_split(*, node: str) -> str:
    return f"The parser splits {node} into a product and an Add of its C."
