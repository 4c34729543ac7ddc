"""Inferring one node's outputs: which rule applies, and what is carried on a port besides types."""

import math
from functools import lru_cache
from typing import NamedTuple

from passlens.ir import Graph, Node, Port
from passlens.ops.definition import OpDef, definition_of
from passlens.ops.shape_rules.onnx_rule import onnx_rule
from passlens.ops.site import ShapeError, ShapeRule, Site, Undecidable, Values
from passlens.ops.values import evaluate_all

KNOWN_VALUE = "known_value"
"""The port attribute that holds the `Values` of a small tensor that is not a constant."""


class Inferred(NamedTuple):
    ports: tuple[Port, ...] = ()
    values: tuple[Values | None, ...] = ()

    def values_of(self, index: int) -> Values | None:
        return self.values[index] if index < len(self.values) else None


def rule_for(graph: Graph, node: Node) -> ShapeRule | None:
    """Return the node's shape rule. A node that a pass inserted never counts as an ONNX op."""
    if graph.dialect == "onnx" and not node.inserted_by:
        opsets, attrs = graph.attrs.get("opsets"), frozenset(node.attrs)
        opset = opsets.get(node.domain or "ai.onnx") if isinstance(opsets, dict) else None
        if rule := onnx_rule(node.op, node.domain, opset if type(opset) is int else None, attrs):
            return rule
    return definition_of(node).shape_rule


@lru_cache(maxsize=8192)
def infer(rule: ShapeRule, definition: OpDef, site: Site) -> Inferred:
    """Infer a node's outputs and their values. Raises `ShapeError` for unfit inputs."""
    try:
        ports = tuple(rule(site))
    except Undecidable:
        return Inferred()
    except (ValueError, OverflowError):
        given = (value for values in site.values for value in values or ())
        if all(math.isfinite(value) for value in given if isinstance(value, float)):
            raise
        raise ShapeError("one of its arguments is infinite or NaN") from None
    return Inferred(ports, evaluate_all(definition, site, ports))
