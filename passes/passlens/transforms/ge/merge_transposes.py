"""merge-transposes, after GE's TransposeTransDataPass and its rule for dims of size 1."""

from collections.abc import Iterator

from passlens.conversions.chains import moves_only_ones, permutation
from passlens.conversions.planning import transdata_hop
from passlens.engine import Pass, Rewriter, Step, register
from passlens.engine.reasons import reason
from passlens.ir import Constant, Input, Node, Port
from passlens.ir.shapes import is_static
from passlens.ops import definition_of
from passlens.transforms.support import merging
from passlens.transforms.support.editing import remove_unread
from passlens.transforms.support.recipes import add_constant


@register
class MergeTransposes(Pass):
    """Fold a Transpose into the TransData after it, or make a Reshape of one that moves nothing."""

    name = "merge-transposes"

    def run(self, rewriter: Rewriter) -> Iterator[Step]:
        graph = rewriter.graph
        for transpose in merging.links_named(rewriter, {"Transpose"}):
            if not (perm := merging.permutation_of(graph, transpose)):
                continue
            have, want = (end.physical for end in merging.ends_of([transpose]))
            if perm == permutation(have.format, want.format):
                for reader in graph.consumers(transpose):
                    if step := fold_into_transdata(rewriter, transpose, reader):
                        yield step
            is_free = transpose.id in graph and moves_only_ones(have.shape, perm)
            if is_free and (step := replace_by_reshape(rewriter, transpose)):
                yield step


def fold_into_transdata(rewriter: Rewriter, transpose: Node, reader: Node) -> Step | None:
    if definition_of(reader).name != "TransData" or not merging.is_link(rewriter.graph, reader):
        return None
    given, (have, want) = transpose.inputs[0].port.physical, merging.ends_of([reader])
    if not is_static(given.shape):
        rewriter.decline(transpose, merging.dynamic_chain(node=transpose.name))
        return None
    hop = transdata_hop(have.laid_out(given.format, given.dtype), want)
    obstacle = merging.switch_obstacle(rewriter, "TransposeTransDataPass")
    if not rewriter.target.for_ge.converts(hop.op, hop.have, hop.want):
        obstacle = no_direct_transdata(
            chip=rewriter.target.name, source=str(given), target=want.physical.format
        )
    if obstacle:
        rewriter.decline(transpose, obstacle)
        return None
    edge = Input(merging.source_of(transpose), hop.have)
    rewriter.update(reader, inputs=[edge], attrs=reader.attrs.updated(hop.attrs))
    remove_unread(rewriter, [transpose])
    why = transpose_folded(transpose=transpose.name, transdata=reader.name, source=given.format)
    return rewriter.commit(reader, why)


def replace_by_reshape(rewriter: Rewriter, transpose: Node) -> Step | None:
    if obstacle := merging.switch_obstacle(rewriter, "UnchangedTransposeRemovePass"):
        rewriter.decline(transpose, obstacle)
        return None
    order = rewriter.graph.producer(transpose, 1)
    shape = transpose.outputs[0].shape or ()
    inputs, attrs = [transpose.inputs[0]], {"shape": shape}
    if rewriter.graph.dialect == "onnx" and not transpose.inserted_by:
        # ONNX takes the shape as an input.
        port, attrs = Port("int64", (len(shape),), "ND"), {}
        inputs.append(add_constant(rewriter, transpose, "shape", Constant(value=shape), port))
    rewriter.update(transpose, op="Reshape", attrs=attrs, inputs=inputs)
    remove_unread(rewriter, [order])
    return rewriter.commit(transpose, unit_transpose(transpose=transpose.name))


@reason("transpose-folded")
def transpose_folded(*, transpose: str, transdata: str, source: str) -> str:
    return f"{transdata} can start from {source}, so it does the work of {transpose} too."


@reason("no-direct-transdata")
def no_direct_transdata(*, chip: str, source: str, target: str) -> str:
    return f"The table of {chip} has no TransData straight from {source} to {target}."


@reason("unit-transpose")
def unit_transpose(*, transpose: str) -> str:
    return f"{transpose} moves only dims of size 1, so it is a Reshape, which moves no bytes."
