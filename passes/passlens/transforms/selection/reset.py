"""reset: take a compiled graph back to before its formats were chosen."""

from collections.abc import Iterator

from passlens.conversions.kinds import is_conversion, is_transdata
from passlens.engine import Pass, Rewriter, Role, Step, register
from passlens.ir import Input, Node, Port, formats
from passlens.transforms.selection import reasons


class Replanning:
    """What a reset tells the kernel selection that follows it."""

    keeps_dtypes = False
    """The dtypes are a compiler's own choice, so only the formats are chosen again."""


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
                rewriter.state(Replanning).keeps_dtypes = True
                yield forget_formats(rewriter, node)


def remove_conversion(rewriter: Rewriter, node: Node) -> Step:
    rewriter.bypass(node)
    why = reasons.conversion_removed(node=node.name)
    return rewriter.commit(node, why, exactness="precision-changing")


def forget_formats(rewriter: Rewriter, node: Node) -> Step:
    inputs = [Input(edge.source, _plain(edge.port)) for edge in node.inputs]
    rewriter.update(node, inputs=inputs, outputs=map(_plain, node.outputs))
    why = reasons.formats_removed(node=node.name)
    return rewriter.commit(node, why, exactness="precision-changing")


def _is_inserted_conversion(node: Node) -> bool:
    """One with a second input has a model's op fused into it, and must stay."""
    connected = [edge.source is not None for edge in node.inputs]
    is_simple = connected[:1] == [True] and not any(connected[1:]) and len(node.outputs) == 1
    return is_simple and is_conversion(node) and (bool(node.inserted_by) or is_transdata(node))


def _plain(port: Port) -> Port:
    if port.device is None and port.format not in formats.PACKED:
        return port
    format = formats.plain_format(port.shape) if port.format in formats.PACKED else port.format
    return port.replace(dtype=port.physical.dtype, format=format, device=None)
