"""New constants for fused nodes. A new weight is a recipe, so the old one's values are not read."""

from typing import Any

from passlens.engine import Rewriter
from passlens.ir import Constant, Input, Node, Port, Shape
from passlens.ir.constant import Derivation, Operand


class Recipes:
    """Makes recipes that compute in float32, or in float64 for weights of that dtype."""

    def __init__(self, dtype: str | None) -> None:
        self.dtype = "float64" if dtype == "float64" else "float32"

    def __call__(self, how: Derivation, shape: Shape | None, *operands: Operand) -> Operand:
        return Operand(Constant(derive=how, operands=operands), self.dtype, shape)

    def filled(self, number: float, shape: Shape | None) -> Operand:
        return Operand(Constant(fill=number), self.dtype, shape)


def content(weight: Node) -> Operand:
    assert weight.operand is not None
    return weight.operand


def add_constant(
    rewriter: Rewriter, owner: Node, name: str, constant: Constant, port: Port
) -> Input:
    """Add a constant for `owner` to read. Only GE's files have nodes for their weights."""
    node = rewriter.add(
        "Const",
        (),
        [port],
        origin=owner,
        name=f"{owner.name}/{name}",
        constant=constant,
        synthetic=rewriter.graph.dialect != "ge",
    )
    return Input(node.out(), port)


def add_value(rewriter: Rewriter, owner: Node, name: str, value: Any, dtype: str | None) -> Input:
    """Add a constant that is a number or a tuple of them."""
    port = Port(dtype, (len(value),) if isinstance(value, tuple) else ())
    return add_constant(rewriter, owner, name, Constant(value=value), port)
