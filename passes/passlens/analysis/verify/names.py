"""Finding the model's nodes in the names that a compiler gives to its own."""

import re
from collections.abc import Iterable

from passlens.ir import Graph, Node

_PARSED = re.compile(r"PartitionedCall_(.+?)_[A-Z][A-Za-z0-9]*_\d+")
"""A node that the ONNX parser expanded: `PartitionedCall_<name>_<Type>_<n>`."""
_DECORATION = re.compile(
    r"trans_[A-Z][A-Za-z]*_\d+|function_graph_\d+/?|_pass\.\d+|_ascend_mbatch_batch_\d+"
    r"|_\d+_(?:huawei_)?aipp|PartitionedCall_"
)
_MIN_COVERED = 0.5


class ModelNames:
    """The names of a model's own nodes, which are what two compiles of it have in common."""

    def __init__(self, *graphs: Graph) -> None:
        self._names = {
            name
            for graph in graphs
            for node in graph
            if node.constant is None
            for name in own_names(node)
        }
        self._lengths: dict[str, list[int]] = {}
        """By its first letter, how long a name may be, longest first."""
        for length, letter in sorted({(len(name), name[:1]) for name in self._names}, reverse=True):
            self._lengths.setdefault(letter, []).append(length)

    def within(self, texts: Iterable[str]) -> frozenset[str]:
        """The model's nodes that a compiled node stands for, given its names."""
        return frozenset(name for text in texts for name in self._split(text))

    def _split(self, text: str) -> list[str]:
        if text in self._names:
            return [text]
        if (parsed := _PARSED.fullmatch(text)) and parsed[1] in self._names:
            return [parsed[1]]
        return [name for piece in _DECORATION.split(text) for name in self._joined(piece)]

    def _joined(self, text: str) -> list[str]:
        """Split names that were joined with nothing between them, longest first.

        They must make up most of the text, or a node called `x` would be found everywhere.
        """
        found, at = [], 0
        while at < len(text):
            starts = (text[at : at + length] for length in self._lengths.get(text[at], ()))
            name = next((start for start in starts if start in self._names), "")
            end = at + len(name)
            if name and not (name[-1].isdigit() and text[end : end + 1].isdigit()):
                found.append(name)
            at = max(end, at + 1)
        return found if sum(map(len, found)) >= _MIN_COVERED * len(text) else []


def own_names(node: Node) -> tuple[str, ...]:
    """The names by which the model knows a node. One that a pass made up says nothing."""
    return node.original_names if node.inserted_by else (node.name, *node.original_names)
