"""What kind of node or graph this is, as far as conversions are concerned."""

from passlens.ir import Graph, Node
from passlens.ir.graph import TRANSDATA_OPS
from passlens.ir.order import execution_order
from passlens.ops import OpDef, definition_of

FREE_OPS = frozenset({"Reshape", "ReFormat", "SqueezeV2", "UnsqueezeV2"})
"""The ops that a compiler inserts beside a TransData, and that move no bytes."""
_TUPLES = ("tuple", "sequence")


def is_kernel(node: Node) -> bool:
    """Whether the node runs on the device, unlike an input, a constant or plumbing."""
    return "virtual" not in definition_of(node).traits


def is_transdata(node: Node) -> bool:
    return node.op in TRANSDATA_OPS


def is_conversion(node: Node) -> bool:
    """Whether the node is a TransData or Cast, or a reshape or Transpose inserted with one."""
    name = definition_of(node).name
    is_helper = bool(node.inserted_by) and (name in FREE_OPS or name == "Transpose")
    return is_helper or name == "Cast" or name in TRANSDATA_OPS


def may_convert(definition: OpDef) -> bool:
    """Whether a node of this op can be one for which `is_conversion` holds."""
    return definition.name in {*FREE_OPS, *TRANSDATA_OPS, "Transpose", "Cast"}


def is_pass_through(node: Node) -> bool:
    """Whether a compiler may put the node on an edge without changing what the edge means.

    These are the conversion ops, reshapes and copies, whoever made them, but no Transpose.
    """
    definition = definition_of(node)
    converts = definition.family == "conversion" or "reshape" in definition.traits
    return (converts or definition.name == "TensorMove") and bool(node.inputs and node.outputs)


def handles_tuples(graph: Graph, node: Node) -> bool:
    """Whether the node reads or makes a tuple, whose elements keep their default format."""
    for port in node.outputs:
        if port.dtype in _TUPLES:
            return True
    for edge in node.inputs:
        if edge.source is None or (producer := graph[edge.source.node]).constant:
            continue
        if edge.port.dtype in _TUPLES or definition_of(producer).name == "MakeTuple":
            return True
    return False


def has_kernel_chosen(node: Node) -> bool:
    """Whether a compiler has fixed how the node's results lie on the device."""
    for port in node.outputs:
        if port.device:
            return True
    return is_transdata(node)


def is_compiled(graph: Graph) -> bool:
    """Whether a compiler, real or modelled, has chosen the graph's kernels."""
    # GE inserts Casts only after it has chosen kernels; MindSpore's front end does so before.
    casts_count = graph.dialect == "ge"
    return any(
        has_kernel_chosen(node) or (casts_count and node.op == "Cast" and node.inserted_by)
        for node in graph
    )


def run_time_nodes(graph: Graph) -> set[int]:
    """The nodes that depend on a graph input, as opposed to on weights alone."""
    found: set[int] = set()
    for node in graph.current(execution_order(graph)):
        if node.constant is None:
            sources = [edge.source.node for edge in node.inputs if edge.source]
            is_fed = not sources or node.subgraphs or not found.isdisjoint(sources)
            if is_fed or "side-effect" in definition_of(node).traits:
                found.add(node.id)
    return found
