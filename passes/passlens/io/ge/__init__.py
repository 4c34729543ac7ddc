"""GraphEngine's files: text dumps, compiled models and their JSON.

Each reader brings its encoding to the records of `model`; `assembly` makes the graph of them.
"""

from passlens.io.ge.attributes import is_bookkeeping
from passlens.io.ge.text_format import shared_parsing

__all__ = ["is_bookkeeping", "shared_parsing"]
