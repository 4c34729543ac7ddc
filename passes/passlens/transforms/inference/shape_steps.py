"""Choosing the reason for a step or a failure of `infer-shapes`."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager

from passlens.engine import PassError
from passlens.engine.driver import Driver
from passlens.engine.step import Reason
from passlens.ir import Node
from passlens.ir.device_shapes import FormatError
from passlens.ops.inference import KNOWN_VALUE
from passlens.ops.site import ShapeError
from passlens.transforms.inference import reasons
from passlens.transforms.inference.ports import describe

TURNS_DYNAMIC = "_turns_dynamic"
"""Marks a node with a dynamic output whose inputs are static, or which is a graph input."""


def step_reason(before: Node, after: Node, driver: Driver) -> Reason:
    """Say what a visit did to a node."""
    visit: reasons.Visit = {
        **input_facts(after),
        "before": list(map(describe, before.outputs)),
        "after": list(map(describe, after.outputs)),
    }
    if after.subgraphs and not driver.after_subgraphs:
        return reasons.entered_subgraphs(**visit)
    if TURNS_DYNAMIC in after.attrs and TURNS_DYNAMIC not in before.attrs:
        return reasons.turned_dynamic(has_subgraphs=bool(after.subgraphs), **visit)
    if after.subgraphs and after.inputs != before.inputs:
        return reasons.loop_widened(**visit)
    if after.subgraphs:
        return reasons.left_subgraphs(**visit)
    if not after.outputs:
        return reasons.inferred(**visit)
    if after.outputs == before.outputs:
        return reasons.handed_on(**visit)
    if after.owner is None and after.name in driver.rewriter.settings.shapes:
        return reasons.input_shape(**visit)
    if isinstance(values := after.outputs[0].attrs.get(KNOWN_VALUE), tuple):
        return reasons.inferred(values=list(values), **visit)
    return reasons.inferred(**visit)


def input_facts(node: Node) -> reasons.Inputs:
    types: list[str] = []
    facts: reasons.Inputs = {"node": node.name, "op": node.op, "inputs": types}
    for edge in node.inputs:
        if edge.source is None:
            facts.setdefault("unconnected", []).append(len(types))
        types.append(describe(edge.port))
    return facts


@contextmanager
def blaming(node: Node, why: Callable[..., Reason] = reasons.shape_error) -> Iterator[None]:
    """Turn a shape or format error into a failed step on `node`."""
    try:
        yield
    except (ShapeError, FormatError) as error:
        raise PassError(node, why(problem=str(error), **input_facts(node))) from None
