"""One reader or writer per file format."""

from passlens.io.reading import load

__all__ = ["load"]
