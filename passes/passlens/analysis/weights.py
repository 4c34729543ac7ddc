"""What a weight holds, in brief."""

import numpy as np
from msgspec import Struct

from passlens.ir import Graph, Node

_FIRST_VALUES = 16


class WeightFacts(Struct):
    """Numbers are text, since JSON has no NaN and a browser rounds large integers."""

    first: list[str]
    least: str | None
    """Of the finite elements; None if there are none, or they have no order. Likewise `most`."""
    most: str | None
    not_finite: int


def weight_facts(graph: Graph, node: Node) -> WeightFacts | None:
    """Give a constant's range and first values; None if its elements are not there."""
    values = node.operand.values(graph.weights) if node.operand else None
    if values is None:
        return None
    first = [str(value) for value in values.flat[:_FIRST_VALUES]]
    if node.constant and node.constant.fill is not None:
        copies, values = values.size, values.flat[:1]  # a fill may stand for a huge tensor
    else:
        copies = 1
    is_finite = np.isfinite(values)
    finite = values if is_finite.all() else values[is_finite]
    not_finite = (values.size - finite.size) * copies
    if not finite.size or np.iscomplexobj(finite):
        return WeightFacts(first, None, None, not_finite)
    return WeightFacts(first, str(finite.min()), str(finite.max()), not_finite)
