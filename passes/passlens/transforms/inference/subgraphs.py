"""How a node's inputs and outputs correspond to the Data and NetOutput nodes of its subgraphs."""

from collections.abc import Iterator
from typing import Any

from passlens.engine import PassError, Rewriter
from passlens.ir import Attrs, Graph, Input, Node, Port, Ref
from passlens.ir.shapes import has_rank
from passlens.ops import definition_of
from passlens.transforms.inference import reasons
from passlens.transforms.inference.run_state import warn_once
from passlens.transforms.inference.sites import input_values, with_values


def holds_functions(graph: Graph, node: Node) -> bool:
    """Whether its subgraphs are MindSpore functions, which others may call with other types."""
    return graph.dialect == "mindspore" and "structured" not in definition_of(node).traits


def is_multi_batch(node: Node) -> bool:
    return _private(node.attrs, "batch_num") is not None


def subgraph_inputs(rewriter: Rewriter, parent: Node) -> Iterator[tuple[Node, int]]:
    """Each Data node that takes its description from the parent, with the index of that input."""
    are_functions = holds_functions(rewriter.graph, parent)
    for _, members in _subgraphs(rewriter, parent):
        for data in members:
            index = _parent_index(data.attrs)
            if definition_of(data).name != "Data" or (index is None and are_functions):
                continue
            if index is None:
                raise PassError(parent, reasons.no_parent_index(node=parent.name, data=data.name))
            if _private(data.attrs, "mbatch_origin_input_dims") is None:
                yield data, _checked(index, parent, data, "input")


def branch_results(rewriter: Rewriter, parent: Node) -> list[list[Port]]:
    """For each output of the parent, what its subgraphs return for it."""
    graph = rewriter.graph
    results: list[list[Port]] = [[] for _ in parent.outputs]
    dead = dead_branch(graph, parent)
    for branch, members in _subgraphs(rewriter, parent):
        ends = [node for node in members if definition_of(node).name == "NetOutput"]
        if holds_functions(graph, parent):
            if ends and _is_direct_call(parent) and len(ends[-1].inputs) == len(results) == 1:
                results[0] += [edge.port for edge in ends[-1].inputs if has_rank(edge.port.shape)]
        elif not ends:
            subgraph = parent.subgraphs[branch]
            raise PassError(parent, reasons.no_net_output(node=parent.name, subgraph=subgraph))
        elif branch != dead:
            for index, edge in _returned(parent, ends[-1]):
                results[index].append(with_values(graph, edge))
    if dead is None and "branch" in definition_of(parent).traits:
        _warn_of_partial_outputs(rewriter, parent, results)
    return results


def dead_branch(graph: Graph, node: Node) -> int | None:
    """The branch of an ONNX If that a known condition rules out.

    Exporters branch on a dim, and the side not taken need not even be valid for that dim.
    """
    is_onnx_if = graph.dialect == "onnx" and definition_of(node).name == "If"
    if not is_onnx_if or len(node.subgraphs) != 2 or not node.inputs:
        return None
    condition = input_values(graph, node.inputs[0]) or (None,)
    return None if condition[0] is None else int(bool(condition[0]))


def is_in_dead_branch(graph: Graph, node: Node) -> bool:
    while owner := node.owner:
        if dead_branch(graph, node := graph[owner.node]) == owner.index:
            return True
    return False


def _subgraphs(rewriter: Rewriter, parent: Node) -> Iterator[tuple[int, list[Node]]]:
    for index, name in enumerate(parent.subgraphs):
        if members := rewriter.graph.members(Ref(parent.id, index)):
            yield index, members
        else:
            message = f"The subgraph '{name}' of {parent.name} is missing, so it was left out."
            warn_once(rewriter, parent, "missing-subgraph", message)


def _returned(parent: Node, end: Node) -> Iterator[tuple[int, Input]]:
    """Yield what a subgraph returns, by output of the parent. A loop's condition is not one."""
    for position, edge in enumerate(end.inputs):
        if (index := _parent_index(edge.port.attrs)) is None:
            continue
        if edge.source is None and edge.port.dtype is None:
            why = reasons.unconnected_port(node=parent.name, end=end.name, port=position)
            raise PassError(parent, why)
        yield _checked(index, parent, end, "output"), edge


def _checked(index: Any, parent: Node, inner: Node, side: str) -> int:
    count = len(parent.inputs if side == "input" else parent.outputs)
    if type(index) is not int or not 0 <= index < count:
        why = reasons.parent_index_out_of_range(
            node=parent.name, inner=inner.name, index=index, count=count, side=side
        )
        raise PassError(parent, why)
    return index


def _warn_of_partial_outputs(rewriter: Rewriter, parent: Node, results: list[list[Port]]) -> None:
    for index, branches in enumerate(results):
        if 0 < len(branches) < len(parent.subgraphs):
            message = f"Only some branches of {parent.name} return its output {index}."
            warn_once(rewriter, parent, "partial-output", message)


def _is_direct_call(node: Node) -> bool:
    is_call = definition_of(node).name == "Call"
    return is_call and "callee" in node.attrs and len(node.subgraphs) == 1


def _parent_index(attrs: Attrs) -> Any:
    return attrs.get("parent_index", _private(attrs, "parent_node_index"))


def _private(attrs: Attrs, name: str) -> Any:
    """Read an attribute that GE writes with a leading underscore, with or without it."""
    return attrs.get(f"_{name}", attrs.get(name))
