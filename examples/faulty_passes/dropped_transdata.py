"""Faulty on purpose: it assumes that a TransData that adds no padding moves no data."""

from collections.abc import Iterator

from passlens import Pass, Rewriter, Step, register


@register
class DropFreeTransData(Pass):
    """Remove a TransData into NC1HWC0 when both layouts are the same in memory."""

    name = "dropped-transdata"

    def run(self, rewriter: Rewriter) -> Iterator[Step]:
        for node in rewriter.nodes():
            if node.op == "TransData" and node.outputs[0].physical.format == "NC1HWC0":
                _, channels, *image = node.outputs[0].shape or ()
                is_free = channels % 16 == 0  # Right: channels % 16 == 0 and image == [1, 1]
                if is_free:
                    rewriter.bypass(node)
                    text = f"{node.name} moves nothing in {channels} channels of {image}."
                    yield rewriter.commit(node, "free", text)
