"""Cube ops, which run on the matrix unit, and refresh-cube-c0, after GE's fusion of that name."""

from collections.abc import Iterator

from passlens.engine import Pass, Rewriter, Role, Step, register
from passlens.ir import Input, Node, Port, formats
from passlens.ir.dtypes import is_float
from passlens.ops import OpDef, definition_of
from passlens.transforms.selection import reasons
from passlens.transforms.support.editing import describe_downstream


@register
class RefreshCubeC0(Pass):
    """Give the packed float32 tensors of a float32 cube op the block size of the matrix unit.

    Other ops keep blocks of 16, so an edge between the two kinds is converted twice.
    """

    name = "refresh-cube-c0"
    roles = (Role.REFINES_KERNELS,)

    def run(self, rewriter: Rewriter) -> Iterator[Step]:
        if "fp32-cube" not in rewriter.target.features:
            return
        c0 = rewriter.target.for_ge.cube_c0("float32")
        for node in [node for node in rewriter.graph if is_fp32_cube(node)]:
            rewriter.visiting = node
            inputs = tuple([Input(edge.source, _blocked(edge.port, c0)) for edge in node.inputs])
            outputs = tuple([_blocked(port, c0) for port in node.outputs])
            if (inputs, outputs) != (node.inputs, node.outputs):
                rewriter.update(node, inputs=inputs, outputs=outputs)
                describe_downstream(rewriter, node.out())
                yield rewriter.commit(node, reasons.cube_c0(node=node.name, c0=c0))


def is_product(definition: OpDef) -> bool:
    return definition.base in ("MatMul", "BatchMatMul", "MatMulExt", "Dense")


def is_cube(definition: OpDef) -> bool:
    is_dense = is_product(definition) or definition.base == "FullyConnection"
    return is_dense or definition.family == "convolution"


def is_fp32_cube(node: Node) -> bool:
    """Whether the matrix unit reads and writes float32 for the node. It also runs Pooling."""
    if not node.outputs or node.outputs[0].physical.dtype != "float32":
        return False
    if not is_cube(definition := definition_of(node)) and definition.base != "Pooling":
        return False
    floats = (edge.port.physical.dtype for edge in node.inputs if is_float(edge.port.dtype))
    return next(floats, None) == "float32"


def _blocked(port: Port, c0: int) -> Port:
    side = port.physical
    if side.dtype != "float32" or side.format not in formats.PACKED or port.device is None:
        return port
    return port.laid_out(
        side.format, side.dtype, c0=c0, groups=side.groups, reshape_type=side.reshape_type
    )
