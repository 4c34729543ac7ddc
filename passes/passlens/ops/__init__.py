"""One definition per operator, whatever each dialect calls it."""

from passlens.ops import catalog as _catalog  # noqa: F401  (fills the registry)
from passlens.ops.definition import OpDef, Trait, define, definition_of, definitions, lookup

__all__ = ["OpDef", "Trait", "define", "definition_of", "definitions", "lookup"]
