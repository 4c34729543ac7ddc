"""Conversions that a product or a convolution does itself, while it loads or stores a tensor.

The rules for a chip with FixPipe are inferred from two compiles for the 310B. Those for a Cast are
assumed: only the names of the vendor's passes are public.
"""

from passlens.engine import Match, Pattern, Reason, Rewriter, Step, reason, register
from passlens.ir import Graph, Node, Port
from passlens.ir.device_shapes import CUBE
from passlens.ir.shapes import has_rank, is_static
from passlens.ops import definition_of
from passlens.targets.candidates import has_kernel
from passlens.transforms.ge.fusions.base import VendorFusion
from passlens.transforms.support import merging
from passlens.transforms.support.editing import describe_downstream, remove_unread
from passlens.transforms.support.merging import ends_of, is_link

PRODUCTS = "MatMul|MatMulV2|BatchMatMul|BatchMatMulV2"
CONVOLUTIONS = "Conv2D|DepthwiseConv2D"


def _after(conversion: str, ops: str) -> Pattern:
    return Pattern(conversion, Pattern(ops, ..., name="op"), ...)


def _leaves_nz(transdata: Node) -> bool:
    have, want = ends_of([transdata])
    return have.physical.format == "FRACTAL_NZ" and want.is_default


def _fixpipe_writes(match: Match) -> bool:
    formats = [end.physical.format for end in ends_of([match.root])]
    return _leaves_nz(match.root) or formats == ["NC1HWC0", "NHWC"]


@register
class AbsorbFixPipe(VendorFusion):
    """Let FixPipe, which stores the result of a product or a convolution, do the TransData too."""

    name = "absorb-fixpipe"
    vendor_name = "FIXPIPEFUSIONPASS"
    needs = ("fixpipe",)
    pattern = _after("TransData", f"{PRODUCTS}|{CONVOLUTIONS}").where(
        "goes from FRACTAL_NZ to ND, or from NC1HWC0 to NHWC", _fixpipe_writes
    )

    def rewrite(self, rewriter: Rewriter, match: Match) -> Step:
        op, transdata = match["op"], match.root
        _absorb_output(rewriter, op, transdata)
        format = transdata.outputs[0].physical.format
        why = fixpipe_writes(node=op.name, transdata=transdata.name, format=format)
        return rewriter.commit(op, why)


@register
class AbsorbMatMulTransData(VendorFusion):
    """Let a float16 product that writes ND read ND too, without the TransData before it."""

    name = "absorb-matmul-transdata"
    vendor_name = "MatmulTransdataFusionPass"
    needs = ("ub-fusion",)
    is_ub_fusion = True
    pattern = Pattern(PRODUCTS, "a", "b", ...)

    def rewrite(self, rewriter: Rewriter, match: Match) -> Step | None:
        graph, product = rewriter.graph, match.root
        if not (packers := _packers(graph, product)):
            return None
        # On a chip with FixPipe, the output is up to that fusion.
        unpacker = None if "fixpipe" in rewriter.target.features else _unpacker(graph, product)
        if obstacle := self._obstacle(rewriter, product, unpacker):
            rewriter.decline(product, obstacle)
            return None
        absorbed = []
        for index, packer in packers.items():
            if any(use.node != product.id for use in graph.uses(packer.out())):
                rewriter.decline(product, merging.chain_branches(node=packer.name))
            else:
                rewriter.set_input(product, index, packer.inputs[0].source, packer.inputs[0].port)
                absorbed.append(packer)
        remove_unread(rewriter, absorbed)
        if unpacker:
            _absorb_output(rewriter, product, unpacker)
            absorbed.append(unpacker)
        names = list(dict.fromkeys(each.name for each in absorbed))
        why = product_converts(node=product.name, transdata=names)
        return rewriter.commit(product, why) if names else None

    def _obstacle(self, rewriter: Rewriter, product: Node, unpacker: Node | None) -> Reason | None:
        target, operands = rewriter.target, product.ports[:2]
        if any(port.physical.dtype != "float16" for port in operands):
            return product_not_fp16(node=product.name)
        converts_any = "nd-loads" in target.features or target.fusions.get(self.vendor_name)
        if not converts_any and not _is_dynamic_and_aligned(operands):
            return static_or_unaligned(node=product.name, chip=target.name)
        if not unpacker and not product.outputs[0].is_default:
            return product_stays_packed(node=product.name)
        return None


class _AbsorbCast(VendorFusion):
    def rewrite(self, rewriter: Rewriter, match: Match) -> Step | None:
        op, cast, target = match["op"], match.root, rewriter.target.for_ge
        ports = (*op.ports[: len(op.inputs)], merging.retyped(op.outputs[0], cast.outputs[0]))
        if len(op.outputs) > 1 or not has_kernel(rewriter.graph, target, op, ports):
            rewriter.decline(cast, no_fp32_result(node=op.name, chip=target.name))
            return None
        _absorb_output(rewriter, op, cast)
        why = writes_fp32(node=op.name, cast=cast.name)
        return rewriter.commit(op, why, exactness="precision-changing")


def _cast_after(ops: str) -> Pattern:
    def widens(match: Match) -> bool:
        dtypes = [end.physical.dtype for end in ends_of([match.root])]
        return dtypes == ["float16", "float32"] and not match.root.inserted_by

    return _after("Cast", ops).where("is the model's own, from float16 to float32", widens)


@register
class AbsorbMatMulCast(_AbsorbCast):
    """Let a product write float32, in which it sums, without the model's Cast after it."""

    name = "absorb-matmul-cast"
    vendor_name = "MatmulCastFusionPass"
    pattern = _cast_after(PRODUCTS)


@register
class AbsorbConvCast(_AbsorbCast):
    """Let a convolution write float32, in which it sums, without the model's Cast after it."""

    name = "absorb-conv-cast"
    vendor_name = "ConvCastFusionPass"
    pattern = _cast_after(CONVOLUTIONS).where(
        "has a static shape", lambda match: is_static(match.root.outputs[0].shape)
    )


def _absorb_output(rewriter: Rewriter, op: Node, conversion: Node) -> None:
    dtype_input = rewriter.graph.producer(conversion, 1)
    rewriter.set_output(op, 0, conversion.outputs[0].replace(attrs=op.outputs[0].attrs))
    rewriter.bypass(conversion, [op.out()])
    remove_unread(rewriter, [dtype_input])
    describe_downstream(rewriter, op.out())


def _packers(graph: Graph, product: Node) -> dict[int, Node]:
    """By input, the TransData that bring the two operands from ND to FRACTAL_NZ."""
    found = {}
    for index in (0, 1):
        if (node := graph.producer(product, index)) and _is_transdata_beside(graph, node, product):
            have, want = ends_of([node])
            if have.is_default and want.physical.format == "FRACTAL_NZ":
                found[index] = node
    return found


def _unpacker(graph: Graph, product: Node) -> Node | None:
    if graph.use_count(product.out()) != 1:
        return None
    reader = graph.consumers(product)[0]
    return reader if _is_transdata_beside(graph, reader, product) and _leaves_nz(reader) else None


def _is_transdata_beside(graph: Graph, node: Node, product: Node) -> bool:
    is_transdata = definition_of(node).name == "TransData"
    return is_transdata and node.owner == product.owner and is_link(graph, node)


def _is_dynamic_and_aligned(operands: tuple[Port, ...]) -> bool:
    shapes = [port.shape for port in operands]
    is_aligned = all(
        has_rank(shape) and all(dim < 0 or dim % CUBE == 0 for dim in shape[-2:])
        for shape in shapes
    )
    return is_aligned and not all(map(is_static, shapes))


@reason("fixpipe-writes")
def fixpipe_writes(*, node: str, transdata: str, format: str) -> str:
    return f"FixPipe can store the result of {node} as {format}, so {node} absorbs {transdata}."


@reason("product-converts")
def product_converts(*, node: str, transdata: list[str]) -> str:
    return f"{node} can convert ND and FRACTAL_NZ itself, so it absorbs {', '.join(transdata)}."


@reason("product-not-fp16")
def product_not_fp16(*, node: str) -> str:
    return f"{node} does not read float16, and only such a product absorbs a TransData."


@reason("static-or-unaligned")
def static_or_unaligned(*, node: str, chip: str) -> str:
    return f"On {chip}, {node} absorbs a TransData only with dynamic shapes of whole blocks."


@reason("product-stays-packed")
def product_stays_packed(*, node: str) -> str:
    return (
        f"{node} writes FRACTAL_NZ, so it keeps the TransData before it. "
        "This rule is inferred from one compile."
    )


@reason("no-fp32-result")
def no_fp32_result(*, node: str, chip: str) -> str:
    return f"The table of {chip} has no row in which {node} reads what it does and writes float32."


@reason("writes-fp32")
def writes_fp32(*, node: str, cast: str) -> str:
    return f"{node} has a row that writes float32, so it is assumed to absorb {cast}."
