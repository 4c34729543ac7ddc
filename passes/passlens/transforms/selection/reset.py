"""reset: take a compiled graph back to before its formats were chosen."""

from collections.abc import Iterator

from passlens.conversions.kinds import is_conversion
from passlens.engine import Pass, Rewriter, Role, Step, register
from passlens.ir import Input, Node, Port, formats
from passlens.ir.graph import TRANSDATA_OPS

REPLANNED = "replanned"
"""The run's result that says: the dtypes are a compiler's own, and kernel choice must keep them."""


@register
class Reset(Pass):
    """Remove the inserted conversions and every device format, so that a graph can be replanned.

    Each port keeps its logical shape and the dtype that it has on the device.
    """

    name = "reset"
    roles = (Role.RESETS_KERNELS,)

    def run(self, rewriter: Rewriter) -> Iterator[Step]:
        for node in rewriter.nodes():
            if _is_inserted_conversion(node):
                yield remove_conversion(rewriter, node)
            elif any(_plain(port) != port for port in node.ports):
                rewriter.results[REPLANNED] = True
                yield forget_formats(rewriter, node)


def remove_conversion(rewriter: Rewriter, node: Node) -> Step:
    rewriter.bypass(node)
    text = f"{node.name} was inserted by a compiler, and is planned anew."
    return rewriter.commit(node, "conversion-removed", text, exactness="precision-changing")


def forget_formats(rewriter: Rewriter, node: Node) -> Step:
    inputs = [Input(edge.source, _plain(edge.port)) for edge in node.inputs]
    rewriter.update(node, inputs=inputs, outputs=map(_plain, node.outputs))
    text = f"{node.name} gives up its device formats, and keeps its dtypes."
    return rewriter.commit(node, "formats-removed", text, exactness="precision-changing")


def _is_inserted_conversion(node: Node) -> bool:
    """One with a second input has a model's op fused into it, and must stay."""
    connected = [edge.source is not None for edge in node.inputs]
    is_simple = connected[:1] == [True] and not any(connected[1:]) and len(node.outputs) == 1
    return (
        is_simple and is_conversion(node) and (bool(node.inserted_by) or node.op in TRANSDATA_OPS)
    )


def _plain(port: Port) -> Port:
    if port.device is None and port.format not in formats.PACKED:
        return port
    format = formats.plain_format(port.shape) if port.format in formats.PACKED else port.format
    return port.replace(dtype=port.physical.dtype, format=format, device=None)
