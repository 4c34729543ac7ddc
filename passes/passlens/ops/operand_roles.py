"""The role that each input of a node plays."""

from collections.abc import Iterable

from passlens.ir import Node, Port
from passlens.ir.dtypes import is_integer
from passlens.ops.definition import OpDef, definition_of
from passlens.ops.vocabulary import OperandRole

_FAMILIES_WITH_ONE_OPERAND = ("activation", "reduction", "movement")
_FOUND_BY_RANK: dict[int, OperandRole] = {0: "axis", 1: "sizes"}
"""The dialects put these arguments first, last or in an attribute, so their type finds them."""


def operand_roles(node: Node) -> list[OperandRole]:
    """Return the role of each of a node's inputs."""
    return roles_of_ports(definition_of(node), [edge.port for edge in node.inputs])


def roles_of_ports(definition: OpDef, inputs: Iterable[Port]) -> list[OperandRole]:
    """Return the role of each input of an op that reads tensors of these types."""
    declared = declared_roles(definition)
    in_order = [role for role in declared if role not in _FOUND_BY_RANK.values()] or ["data"]
    roles: list[OperandRole] = []
    position = 0
    for port in inputs:
        if len(in_order) < len(declared) and (role := _role_by_type(port)) in declared:
            roles.append(role)
        else:
            roles.append(in_order[min(position, len(in_order) - 1)])
            position += 1
    return roles


def declared_roles(definition: OpDef) -> tuple[OperandRole, ...]:
    """Return an op's own roles, or else the default of its family."""
    if definition.operands:
        return definition.operands
    return ("data", "argument") if definition.family in _FAMILIES_WITH_ONE_OPERAND else ("data",)


def _role_by_type(port: Port) -> OperandRole | None:
    if not is_integer(port.dtype) or port.shape is None:
        return None
    return _FOUND_BY_RANK.get(len(port.shape))
