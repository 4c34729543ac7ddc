"""Reference kernels: what each op computes, on logical tensors."""

from passlens.ir import Graph, Node
from passlens.ops.definition import definition_of
from passlens.ops.kernels import elementwise, matrix, movement, windows  # noqa: F401
from passlens.ops.kernels.onnx_ops import onnx_kernel
from passlens.ops.kernels.table import KERNELS, Kernel, NoKernel

__all__ = ["Kernel", "NoKernel", "kernel_for"]


def kernel_for(graph: Graph, node: Node) -> Kernel | None:
    """A plug-in's kernel, else ONNX's for an ONNX op, else the one for GE's and MindSpore's op."""
    definition = definition_of(node)
    if node.subgraphs:
        return None
    return definition.kernel or onnx_kernel(graph, node) or KERNELS.get(definition.name)
