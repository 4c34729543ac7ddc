"""swap-cast-transdata, after the exchange of a Cast and a TransData in GE's fusion engine."""

from collections.abc import Iterator

from passlens.conversions.chains import FP32_CUBE_C0
from passlens.conversions.kinds import is_transdata
from passlens.engine import Pass, Rewriter, Step, register
from passlens.engine.reasons import reason
from passlens.engine.step import Reason
from passlens.ir import Input, Node, Port
from passlens.ir.device_shapes import default_c0
from passlens.ir.dtypes import bit_width, is_float
from passlens.transforms.support import merging
from passlens.transforms.support.merging import ends_of, is_link, retyped


@register
class SwapCastTransData(Pass):
    """Swap a model's Cast with the TransData beside it, which then works on the better dtype.

    That is the float one, or the 16-bit one if both are floats.
    """

    name = "swap-cast-transdata"

    def run(self, rewriter: Rewriter) -> Iterator[Step]:
        graph = rewriter.graph
        for cast in merging.links_named(rewriter, {"Cast"}):
            if cast.inserted_by:
                continue
            before, after = map(_preference, ends_of([cast]))
            if before == after:
                continue
            neighbours = graph.consumers(cast) if before > after else [graph.producer(cast)]
            transdata = next((each for each in neighbours if each and is_transdata(each)), None)
            if not transdata or not is_link(graph, transdata) or transdata.owner != cast.owner:
                continue
            first, second = (cast, transdata) if before > after else (transdata, cast)
            if obstacle := _obstacle(rewriter, first, cast, transdata):
                rewriter.decline(cast, obstacle)
            else:
                yield swap(rewriter, first, second)


def swap(rewriter: Rewriter, first: Node, second: Node) -> Step:
    have, want = ends_of([first, second])
    cast, transdata = (second, first) if is_transdata(first) else (first, second)
    between = retyped(want, have) if cast is first else retyped(have, want)
    rewriter.redirect(second.out(), first.out())
    for node, edge, result in (
        (second, Input(merging.source_of(first), have), between),
        (first, Input(second.out(), between), want),
    ):
        rewriter.update(node, inputs=[edge, *node.inputs[1:]], outputs=[result])
    why = cast_swapped(cast=cast.name, transdata=transdata.name, dtype=between.physical.dtype)
    return rewriter.commit(cast, why)


def _preference(port: Port) -> tuple[bool, bool]:
    dtype = port.physical.dtype
    return is_float(dtype), is_float(dtype) and bit_width(dtype) == 16


def _obstacle(rewriter: Rewriter, first: Node, cast: Node, transdata: Node) -> Reason | None:
    if rewriter.graph.use_count(first.out()) != 1:
        return merging.chain_branches(node=first.name)
    blocks = {default_c0(port.physical.dtype) for port in ends_of([cast])}
    if len(blocks) > 1 or any(port.physical.c0 == FP32_CUBE_C0 for port in transdata.ports):
        return merging.c0_depends_on_dtype(cast=cast.name, transdata=transdata.name)
    return merging.switch_obstacle(rewriter, "SwitchTransDataAndCast")


@reason("cast-swapped")
def cast_swapped(*, cast: str, transdata: str, dtype: str | None) -> str:
    return f"{cast} and {transdata} change places, so that {transdata} works on {dtype}."
