"""PassLens: run graph passes one step at a time, and see why each conversion is there.

The names in `__all__` are the public API. Every module below this one is private.
"""

from passlens.api import run
from passlens.errors import PassLensError
from passlens.io import load, save
from passlens.io.text_reader import from_text
from passlens.io.text_writer import to_text
from passlens.ir import Graph

__all__ = ["Graph", "PassLensError", "from_text", "load", "run", "save", "to_text"]
