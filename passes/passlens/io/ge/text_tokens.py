"""The tokens on one line of protobuf text."""

import codecs
import re
import warnings

from passlens.errors import ReadError
from passlens.io.ge.text_stream import LONG_STRING, without_long_strings

OPEN, CLOSE = object(), object()
Token = tuple[str, object]
"""A field's name and its value, or `OPEN` or `CLOSE`. Numbers and enums stay text."""

_VALUE = r""" "(?:[^"\\]++|\\.)*+" | '(?:[^'\\]++|\\.)*+' | [\w.+-]++ """
_VALUES = re.compile(_VALUE, re.VERBOSE)
_TOKEN = re.compile(
    rf"""(?: (?P<close>[}}>]) | (?P<comment>\#.*) | (?P<name>\w++) \s*+
    (?: :?\s*+(?P<open>[{{<]) | :\s*+(?P<values>{_VALUE} | \[(?:{_VALUE}|[\s,])*+\]) ) )[\s,;]*+""",
    re.VERBOSE,
)
_BYTES_FIELDS = ("s", "bt", "data")
_MEMO_LINES = 100_000
_MEMO_LINE_LENGTH = 200


class LineTokens(dict[str, tuple[Token, ...]]):
    """Tokens by line. Nearly every line of a dump repeats an earlier one, so they are kept."""

    def __missing__(self, line: str) -> tuple[Token, ...]:
        tokens = _tokens(without_long_strings(line) if len(line) > LONG_STRING else line)
        if len(self) > _MEMO_LINES:
            self.clear()
        if len(line) < _MEMO_LINE_LENGTH:
            self[line] = tokens
        return tokens


def text_or_bytes(name: str, data: bytes) -> str | bytes:
    """A string field as text, unless it is one that may hold a tensor and is not UTF-8."""
    try:
        return data.decode()
    except UnicodeDecodeError:
        return data if name in _BYTES_FIELDS else data.decode(errors="backslashreplace")


def _tokens(line: str) -> tuple[Token, ...]:
    line, position = line.strip(), 0
    tokens: list[Token] = []
    while position < len(line):
        if not (match := _TOKEN.match(line, position)):
            raise ReadError(f"expected a field or a brace, not {line[position:][:40]!r}")
        position, name, values = match.end(), match["name"], match["values"]
        if values:
            listed = _VALUES.findall(values) if values[0] == "[" else (values,)
            tokens += [(name, _value(name, value)) for value in listed]
        elif not match["comment"]:
            tokens.append((name, OPEN) if name else ("", CLOSE))
    return tuple(tokens)


def _value(name: str, text: str) -> str | bytes:
    if text[0] not in "\"'":
        return text
    if "\\" not in text:
        return text[1:-1]
    try:
        with warnings.catch_warnings(action="ignore"):
            return text_or_bytes(name, codecs.escape_decode(text[1:-1].encode())[0])
    except ValueError:
        raise ReadError(f"the string in '{name}' has a broken escape") from None
