"""select-outputs, after the handling of `--out_nodes` in atc's parsers."""

from collections.abc import Iterator

from passlens.engine import Pass, Rewriter, Role, Step, register
from passlens.engine.reasons import reason
from passlens.ir import Graph, Node
from passlens.ir.order import predecessors
from passlens.ops import definition_of
from passlens.ops.boundary import graph_inputs, net_output
from passlens.wording import counted


@register
class SelectOutputs(Pass):
    """Return the outputs that atc's `--out_nodes` names, and remove what they do not need."""

    name = "select-outputs"
    roles = (Role.SETS_BOUNDARY,)

    def run(self, rewriter: Rewriter) -> Iterator[Step]:
        if rewriter.settings.atc.out_nodes:
            yield from select_outputs(rewriter)


def select_outputs(rewriter: Rewriter) -> Iterator[Step]:
    graph, wanted = rewriter.graph, rewriter.settings.atc.out_nodes
    sources, old = [graph[each.name].out(each.index) for each in wanted], net_output(graph)
    if old and sources == [edge.source for edge in old.inputs]:
        rewriter.decline(old, outputs_are_the_models())
        return
    if old:
        rewriter.remove(old)
    names = [f"{each.name}:{each.index}" for each in wanted]
    end = rewriter.add(
        "NetOutput",
        sources,
        origin=old or graph[sources[0].node],
        name=old.name if old else "NetOutput",
        attrs={"names": names},
        synthetic=True,
    )
    unused = _unused(graph, end)
    for node in unused:
        rewriter.remove(node)
    removed = sum(not node.synthetic for node in unused)
    yield rewriter.commit(end, outputs_selected(outputs=names, removed=removed))


def _unused(graph: Graph, end: Node) -> list[Node]:
    """The root graph's nodes that `end` does not depend on. Inputs and side effects stay."""
    members = graph.members(None)
    effects = [node for node in members if "side-effect" in definition_of(node).traits]
    pending = [end, *graph_inputs(graph), *effects]
    needed = {node.id for node in pending}
    for node in pending:
        bodies = (graph.members(node.out(index)) for index in range(len(node.subgraphs)))
        for key in (*predecessors(node), *(member.id for body in bodies for member in body)):
            if key not in needed:
                needed.add(key)
                pending.append(graph[key])
    return [node for node in members if node.id not in needed]


@reason("outputs-selected")
def outputs_selected(*, outputs: list[str], removed: int) -> str:
    return (
        f"The graph returns {', '.join(outputs)}, as --out_nodes says. "
        f"That leaves out {counted(removed, 'node')}."
    )


@reason("outputs-are-the-models")
def outputs_are_the_models() -> str:
    return "--out_nodes names the outputs that the model already has."
