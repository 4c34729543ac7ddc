"""One definition per operator, whatever each dialect calls it."""

from importlib import import_module

from passlens.ops.definition import OpDef, define, definition_of, definitions, lookup
from passlens.ops.operand_roles import operand_roles
from passlens.ops.vocabulary import Family, OperandRole, Trait

__all__ = [
    "Family",
    "OpDef",
    "OperandRole",
    "Trait",
    "define",
    "definition_of",
    "definitions",
    "lookup",
    "operand_roles",
]

# In this order: an op must exist before it gets rules, and have them before another copies it.
for _module in (
    "catalog",
    "signatures",
    "shape_rules",
    "values",
    "kernels",
    "variants",
    "vendor_types",
    "onnx_forms",
):
    import_module(f"{__name__}.{_module}")
