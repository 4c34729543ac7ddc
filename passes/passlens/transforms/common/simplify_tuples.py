"""simplify-tuples, after MindSpore's GetitemTuple."""

from collections.abc import Iterator

from passlens.conversions.kinds import is_conversion, may_convert
from passlens.engine import Pass, Rewriter, Step, register
from passlens.engine.reasons import reason
from passlens.ir import Node
from passlens.ops import definition_of
from passlens.ops.plumbing import tuple_index
from passlens.transforms.support.editing import describe_downstream, is_read, remove_unread


@register
class SimplifyTuples(Pass):
    """Read a tuple's element directly, and drop the conversions of outputs that nobody picked."""

    name = "simplify-tuples"

    def run(self, rewriter: Rewriter) -> Iterator[Step]:
        for node in rewriter.nodes(lambda op: op.name == "TupleGetItem" or may_convert(op)):
            if definition_of(node).name == "TupleGetItem":
                step = pick_element(rewriter, node)
            else:
                step = drop_unread_conversion(rewriter, node)
            if step:
                yield step


def pick_element(rewriter: Rewriter, getitem: Node) -> Step | None:
    graph = rewriter.graph
    maker = graph.producer(getitem)
    if maker is None or definition_of(maker).name != "MakeTuple":
        return None
    index = tuple_index(graph, getitem)
    if index is None or not -len(maker.inputs) <= index < len(maker.inputs):
        rewriter.decline(getitem, no_constant_index(node=getitem.name, elements=len(maker.inputs)))
        return None
    if (element := maker.inputs[index].source) is None:
        return None
    index_constant = graph.producer(getitem, 1)
    rewriter.bypass(getitem, [element])
    remove_unread(
        rewriter, [maker, index_constant if index_constant and index_constant.constant else None]
    )
    describe_downstream(rewriter, element)
    why = tuple_element(index=index, maker=maker.name, element=graph[element.node].name)
    return rewriter.commit(getitem, why)


def drop_unread_conversion(rewriter: Rewriter, last: Node) -> Step | None:
    """Remove the conversions of an output that nothing reads, on an op with several outputs."""
    if not last.inserted_by or is_read(rewriter, last):
        return None
    chain: list[Node] = []
    producer: Node | None = last
    while producer and producer.inserted_by and is_conversion(producer) and producer not in chain:
        chain.append(producer)
        producer = rewriter.graph.producer(producer)
    if not chain or producer is None or len(producer.outputs) < 2:
        return None
    remove_unread(rewriter, chain)
    return rewriter.commit(last, unread_output(producer=producer.name))


@reason("no-constant-index")
def no_constant_index(*, node: str, elements: int) -> str:
    return f"{node} has no constant index within the {elements} elements."


@reason("tuple-element")
def tuple_element(*, index: int, maker: str, element: str) -> str:
    return f"Element {index} of {maker} is {element}, so it is read directly."


@reason("unread-output")
def unread_output(*, producer: str) -> str:
    return f"Nothing reads this output of {producer}, so it needs no conversion."
