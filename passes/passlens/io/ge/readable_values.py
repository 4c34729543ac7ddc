"""A node's attributes in a `ge_readable` dump: `axes: {0, 1}, mode: "same", body: %loop`."""

import re
from typing import Any

from passlens import limits
from passlens.errors import ReadError
from passlens.io.ge.ports import dtype_name

_KEY = re.compile(r"([^\s:,]++): ")
# Quotes within a string are not escaped, so it ends at the quote before a separator.
_TOKEN = re.compile(r'"(?P<string>.*?)"(?=, |\}|$)|\[[^\]]*+\]|[{}]|, |[^,{}]++')
_INTEGER = re.compile(r"-?[0-9]{1,20}")
_FLOAT = re.compile(r"-?(?:[0-9]+\.[0-9]+(?:e[-+]?[0-9]+)?|inf|nan)")
_WORDS = {"true": True, "false": False}


def parse_attributes(text: str) -> tuple[dict[str, Any], list[str]]:
    """Parse the attributes, and list the subgraphs among them.

    Tensors are left out: the file gives a few rounded elements, and no shape or dtype.
    """
    attrs, subgraphs, position = {}, [], 0
    while position < len(text):
        if not (key := _KEY.match(text, position)):
            raise ReadError("expected attributes of the form name: value")
        value, position = _value(text, key.end())
        if text.startswith("%", key.end()):
            subgraphs.append(str(value)[1:])
        elif not text.startswith(("[", "<"), key.end()):
            attrs[key[1]] = value
        position += len(", ")
    return attrs, subgraphs


def _value(text: str, position: int) -> tuple[Any, int]:
    """The value that starts at `position`, and where it ends."""
    lists: list[list[Any]] = [[]]
    while not lists[0]:
        if not (token := _TOKEN.match(text, position)) or (token[0] == "}" and len(lists) == 1):
            raise ReadError("an attribute's value is not complete")
        position = token.end()
        if token[0] == "{":
            limits.NESTING.check(len(lists))
            lists.append([])
        elif token[0] == "}":
            items = lists.pop()
            lists[-1].append(items)
        elif token[0] != ", ":
            lists[-1].append(_word(token[0]) if token["string"] is None else token["string"])
    return lists[0][0], position


def _word(word: str) -> Any:
    if _INTEGER.fullmatch(word):
        return int(word)
    if _FLOAT.fullmatch(word):
        return float(word)
    return dtype_name(word) if word.startswith("DT_") else _WORDS.get(word, word)
