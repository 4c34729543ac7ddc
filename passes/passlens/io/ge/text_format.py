"""Protobuf text as dicts and lists, read as a stream and without a schema.

protobuf's own parser is slow, needs the whole text in memory and refuses unknown fields.
"""

import re
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass
from hashlib import sha1
from typing import Any, TextIO

from passlens import limits
from passlens.errors import ReadError
from passlens.io.ge.text_stream import chunks
from passlens.io.ge.text_tokens import CLOSE, OPEN, LineTokens
from passlens.ir import Notice

Message = dict[str, Any]
_Parsed = dict[tuple["Grammar", bytes], Any]

_LONGEST_ITEM = 1 << 20
_shared: ContextVar[_Parsed | None] = ContextVar("shared", default=None)


@dataclass(frozen=True, eq=False)
class Grammar:
    repeated: Mapping[str, frozenset[str]]
    """The fields that are always lists, by the field that holds them; "" for any other."""
    item: str
    """The field that holds one op."""
    convert: Callable[[Message], Any]
    """Applied to each item as soon as it is whole, so that no file is ever held as dicts."""


@contextmanager
def shared_parsing() -> Iterator[None]:
    """While this lasts, an op that one dump repeats from another is parsed only once."""
    token = _shared.set({})
    try:
        yield
    finally:
        _shared.reset(token)


def parse(file: TextIO, grammar: Grammar) -> tuple[Message, list[Notice]]:
    """The outermost message. Of a file that is cut short: its whole items, and a warning."""
    parser, parsed = _Parser(grammar), _shared.get()
    for text, is_item in _pieces(chunks(file), grammar.item):
        if is_item and parsed is not None:
            parser.feed_item(text, parsed)
        else:
            parser.feed(text)
    return parser.finish()


def _pieces(texts: Iterator[str], item: str) -> Iterator[tuple[str, bool]]:
    """The same text, cut where its indentation suggests that an item begins or ends."""
    opening, rest = re.compile(rf"^( *){item} \{{\n", re.MULTILINE), ""
    for chunk in texts:
        text, done, position, rest = rest + chunk, 0, 0, ""
        while match := opening.search(text, position):
            start, closing = match.start(), f"\n{match[1]}}}\n"
            if (end := text.find(closing, start)) < 0:
                if len(text) - start < _LONGEST_ITEM:
                    text, rest = text[:start], text[start:]
                break
            yield text[done:start], False
            done = position = end + len(closing)
            yield text[start:done], True
        yield text[done:], False
    yield rest, False


class _Parser:
    def __init__(self, grammar: Grammar) -> None:
        self._grammar = grammar
        self._tokens = LineTokens()
        self._root: Message = {}
        self._message = self._root
        self._repeated = grammar.repeated[""]
        self._outer: list[tuple[Message, frozenset[str], str]] = []
        """For each open message: the one that holds it, that one's lists, and the field."""
        self._max_depth = limits.NESTING.value
        self._items, self._max_items = 0, limits.NODES.value
        self._line = 1
        self._ends_within_line = False

    def feed_item(self, text: str, parsed: _Parsed) -> None:
        key = self._grammar, sha1(text.encode(), usedforsecurity=False).digest()
        message = self._message
        items = message.setdefault(self._grammar.item, [])
        if not isinstance(items, list):
            self.feed(text)
        elif key in parsed:
            items.append(parsed[key])
            self._line += text.count("\n")
        else:
            fields, count = len(message), len(items)
            self.feed(text)
            # The indentation may have misled: keep only what proved to be exactly one item.
            if self._message is message and (len(message), len(items)) == (fields, count + 1):
                parsed[key] = items[-1]

    def feed(self, text: str) -> None:
        lines = text.split("\n")
        if lines[-1]:
            self._drop_if_broken(lines)
        self._feed_lines(lines)
        self._line += len(lines) - 1

    def finish(self) -> tuple[Message, list[Notice]]:
        if not self._outer and not self._ends_within_line:
            return self._root, []
        self._drop_unfinished_item()
        text = f"The file is cut short at line {self._line:,}; the nodes before that were read."
        return self._root, [Notice("cut-short", text)]

    def _converted(self, item: Message) -> Any:
        self._items += 1
        if self._items > self._max_items:
            limits.NODES.check(self._items)
        return self._grammar.convert(item)

    def _drop_unfinished_item(self) -> None:
        """An item around it, such as a subgraph, keeps what it has so far."""
        item = self._grammar.item
        unfinished = [
            message[name] for message, lists, name in self._outer if name == item and name in lists
        ]
        if unfinished and not self._message.get(item):
            unfinished.pop().pop()
        for items in reversed(unfinished):
            items[-1] = self._grammar.convert(items[-1])

    def _drop_if_broken(self, lines: list[str]) -> None:
        try:
            self._tokens[lines[-1]]
        except ReadError:
            if self._line + len(lines) == 2:
                raise
            lines[-1], self._ends_within_line = "", True

    def _feed_lines(self, lines: list[str]) -> None:
        """Parse lines. This is the hot loop, so it is one function with local names."""
        tokens, outer, message, repeated = self._tokens, self._outer, self._message, self._repeated
        item, lists_in = self._grammar.item, self._grammar.repeated.get
        usual, max_depth, offset = self._grammar.repeated[""], self._max_depth, 0
        try:
            for offset, line in enumerate(lines):  # noqa: B007  (an error needs the offset)
                for name, value in tokens[line]:
                    if value is CLOSE:
                        if not outer:
                            raise ReadError("this brace closes nothing")
                        whole = message
                        message, repeated, name = outer.pop()
                        if name == item and name in repeated:
                            message[name][-1] = self._converted(whole)
                        continue
                    content: Any = {} if value is OPEN else value
                    if name not in message:
                        message[name] = [content] if name in repeated else content
                    elif type(earlier := message[name]) is list:
                        earlier.append(content)
                    else:
                        message[name] = [earlier, content]
                    if value is OPEN:
                        outer.append((message, repeated, name))
                        message, repeated = content, lists_in(name, usual)
                        if len(outer) > max_depth:
                            limits.NESTING.check(len(outer))
        except ReadError as error:
            error.line = self._line + offset
            raise
        self._message, self._repeated = message, repeated
