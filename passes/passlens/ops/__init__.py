"""One definition per operator, whatever each dialect calls it."""

from passlens.ops import catalog, shape_rules, signatures  # noqa: F401  (they fill the registry)
from passlens.ops.definition import OpDef, Trait, define, definition_of, definitions, lookup

__all__ = ["OpDef", "Trait", "define", "definition_of", "definitions", "lookup"]
