"""Reference kernels: what each op computes, on logical tensors."""

from passlens.ir import Graph, Node
from passlens.ops.definition import definition_of
from passlens.ops.kernels import elementwise, fused, matrix, movement, windows  # noqa: F401
from passlens.ops.kernels.common import NoKernel
from passlens.ops.kernels.onnx_ops import onnx_kernel
from passlens.ops.site import ReferenceKernel

__all__ = ["NoKernel", "ReferenceKernel", "kernel_for"]


def kernel_for(graph: Graph, node: Node) -> ReferenceKernel | None:
    """Return the node's reference kernel. An ONNX op gets ONNX's, unless a plug-in gave one."""
    definition = definition_of(node)
    if node.subgraphs:
        return None
    if definition.kernel_overrides_onnx:
        return definition.kernel
    return onnx_kernel(graph, node) or definition.kernel
