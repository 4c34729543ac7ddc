"""Loops that are built from Enter, Merge, Switch, NextIteration and Exit."""

from passlens.engine.driver import Driver
from passlens.ir import Node
from passlens.ops import definition_of
from passlens.transforms.inference.base import set_input_ports


def hold_exits(switch: Node, driver: Driver) -> None:
    """Suspend the nodes after a loop until the shapes within it have settled."""
    graph = driver.graph
    condition = graph.producer(switch, 1)
    if condition and definition_of(condition).name == "LoopCond" and switch.outputs:
        for use in graph.uses(switch.out()):
            driver.suspend(graph[use.node])


def forget_back_edges(enter: Node, driver: Driver) -> None:
    """Clear the shapes on a loop's back edges, after the tensor that enters it has changed."""
    graph = driver.graph
    for merge in graph.consumers(enter):
        for index, edge in enumerate(merge.inputs):
            producer = graph.producer(merge, index)
            if producer and "back-edge" in definition_of(producer).traits:
                set_input_ports(driver.rewriter, merge, {index: edge.port.replace(shape=None)})
                driver.repass(producer)
