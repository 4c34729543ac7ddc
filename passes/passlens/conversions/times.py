"""What the bytes of conversions mean: their share of a model's traffic, and their time."""

from collections.abc import Iterable

from passlens.conversions.cost import traffic
from passlens.conversions.kinds import is_conversion, is_kernel, run_time_nodes
from passlens.ir import Graph, Node
from passlens.ops import definition_of
from passlens.targets.speed import Speeds


def estimated_us(conversions: Iterable[Node], speeds: Speeds) -> float | None:
    """Estimate how long these conversions take together.

    It is None if the chip has no speeds, if one's op has none, or if one's shape is dynamic.
    """
    total = 0.0
    for node in conversions:
        op = definition_of(node).name
        size = traffic(op, node.inputs[0].port, node.outputs[0])
        if size is None or (size and op not in speeds):
            return None
        total += speeds[op].time_us(size) if size else 0
    return round(total, 1) if speeds else None


def run_time_conversions(graph: Graph) -> list[Node]:
    """The conversions that run at each inference."""
    nodes = graph.current(sorted(run_time_nodes(graph)))
    return [node for node in nodes if is_conversion(node) and node.inputs and node.outputs]


def tasks(graph: Graph) -> list[Node]:
    """The nodes for which a kernel runs at each inference, conversions included."""
    nodes = filter(is_kernel, graph.current(sorted(run_time_nodes(graph))))
    return [node for node in nodes if "reshape" not in definition_of(node).traits]


def moved_bytes(node: Node) -> int | None:
    """The bytes that an op reads and writes; None if a size is not known."""
    ports = (*(edge.port for edge in node.inputs if edge.source), *node.outputs)
    sizes = [port.physical.byte_size for port in ports if port.is_tensor]
    return None if None in sizes else sum(filter(None, sizes))


def model_bytes(graph: Graph) -> int | None:
    """The bytes that all ops read and write in an inference; None if a size is not known."""
    sizes = [moved_bytes(node) for node in tasks(graph)]
    return None if None in sizes else sum(filter(None, sizes))
