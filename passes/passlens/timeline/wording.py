"""How nodes and lists are put into a step's sentence."""

from collections.abc import Iterable

from passlens.ir import Node

_LISTED = 3
_LONG_NAME = 30
_LONG_TEXT = 40


def name(node: Node) -> str:
    """A node's label in a sentence: the end of a long scoped name, or what a monad literal is."""
    if node.synthetic and node.constant and node.constant.kind == "monad":
        return "the initial state"
    return "/".join(node.name.split("/")[-2:]) if len(node.name) > _LONG_NAME else node.name


def names(nodes: Iterable[Node]) -> list[str]:
    return [name(node) for node in nodes]


def introduced(label: str, op: str) -> str:
    """The subject of a sentence, with its op unless the name tells it."""
    return label if op in label else f"{label}, {a(op)},"


def listed(words: Iterable[str]) -> str:
    words = list(dict.fromkeys(words))
    if len(words) > _LISTED + 1:
        words = [*words[:_LISTED], f"{len(words) - _LISTED:,} more"]
    return " and ".join(filter(None, [", ".join(words[:-1]), *words[-1:]]))


def short(value: object) -> str:
    text = str(value)
    return text if len(text) <= _LONG_TEXT else f"{text[: _LONG_TEXT - 1]}…"


def a(op: str) -> str:
    return f"an {op}" if op.startswith(tuple("AEIOU")) else f"a {op}"


def were(count: int) -> str:
    return "was" if count == 1 else "were"
