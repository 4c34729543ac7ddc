"""One reader or writer per file format."""

from passlens.io.reading import load
from passlens.io.writing import save

__all__ = ["load", "save"]
