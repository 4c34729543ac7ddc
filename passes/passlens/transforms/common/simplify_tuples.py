"""simplify-tuples, after MindSpore's GetitemTuple."""

from collections.abc import Iterator

from passlens.conversions.kinds import is_conversion
from passlens.engine import Pass, Rewriter, Step, register
from passlens.ir import Node
from passlens.ops import definition_of
from passlens.ops.plumbing import tuple_index
from passlens.transforms.support.editing import describe_downstream, is_read, remove_unread


@register
class SimplifyTuples(Pass):
    """Read a tuple's element directly, and drop the conversions of outputs that nobody picked."""

    name = "simplify-tuples"

    def run(self, rewriter: Rewriter) -> Iterator[Step]:
        for node in rewriter.nodes():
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
        text = f"{getitem.name} has no constant index within the {len(maker.inputs)} elements."
        rewriter.decline(getitem, "no-constant-index", text)
        return None
    if (element := maker.inputs[index].source) is None:
        return None
    index_constant = graph.producer(getitem, 1)
    rewriter.bypass(getitem, [element])
    remove_unread(
        rewriter, [maker, index_constant if index_constant and index_constant.constant else None]
    )
    describe_downstream(rewriter, element)
    text = f"Element {index} of {maker.name} is {graph[element.node].name}, so it is read directly."
    return rewriter.commit(getitem, "tuple-element", text, index=index)


def drop_unread_conversion(rewriter: Rewriter, last: Node) -> Step | None:
    """Every output of a multi-output op is converted, read or not. This takes back the unread."""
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
    text = f"Nothing reads this output of {producer.name}, so it needs no conversion."
    return rewriter.commit(last, "unread-output", text)
