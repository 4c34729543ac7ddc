"""Leaving weights out of an encoded trace, wherever a reader or a pass may have put them."""

import re
from collections.abc import Callable, Iterator, Sequence
from itertools import accumulate, pairwise
from typing import Any, NamedTuple

import msgspec
from msgspec import Raw, Struct

from passlens.engine.reasons import is_without_values, without_values
from passlens.engine.records import encode
from passlens.engine.step import Reason
from passlens.io.traces.encoded_keys import colons_after
from passlens.ir.constant import INLINE_LIMIT
from passlens.ops.inference import KNOWN_VALUE
from passlens.ops.values import MAX_FLOATS

Fields = dict[str, Any]

_ELEMENT_KEYS = ("value", "fill", KNOWN_VALUE, "data")  # a runtime tensor's `data` is its bytes
_RANGE_KEY = "value_range"  # a constant's range is its value
_VALUE_KEYS = (*_ELEMENT_KEYS, _RANGE_KEY)
_KEYS = tuple(f'{before}"{key}"'.encode() for before in "{," for key in _VALUE_KEYS)
_PLAIN_VALUE = re.compile(rb':([-+.,e0-9\[\]]*[0-9\]]|"\w*")(?=}|,"\w+":)')
"""Numbers or hexadecimal bytes, up to the next key or the end of their object."""
_IN_LIST = rb'(?:\]|,(?!"\w+":))'
_FLOATS_IN_LISTS = (
    re.compile(rb"\.\d+(?:e[-+]?\d+)?" + _IN_LIST),
    re.compile(rb"-(?<=\de-)\d+" + _IN_LIST),
)
"""Each begins with one fixed character, which makes searching ten times as fast."""


class _Reasoned(Struct, gc=False):
    reason: Reason


class Weightless(NamedTuple):
    """Plain numbers are cut out of the bytes. Only a record that may hold others is decoded."""

    most_elements: int
    """A tensor that has more loses them."""
    most_floats: int
    """The same for any other attribute that is a list of floats."""

    @property
    def drops_all(self) -> bool:
        """Whether scalars, value ranges and the values that sentences quote go too."""
        return not self.most_elements

    def graph(self, snapshot: bytes) -> bytes:
        """Remove the values from an encoded `Snapshot`."""
        bare, suspects = self._search(snapshot)
        kept = bare if self.drops_all else snapshot
        if not suspects:
            return kept
        fields = msgspec.json.decode(kept, type=dict[str, Raw])
        lines = b"\n".join(msgspec.json.decode(fields["nodes"], type=list[Raw]))
        nodes = Raw(b"[%b]" % self._lines(lines, self.node).replace(b"\n", b","))
        outline = msgspec.json.decode(self.node(encode(fields | {"nodes": []})))
        return encode(outline | {"nodes": nodes})

    def steps(self, lines: bytes) -> bytes:
        """Remove the values from the edits of encoded steps, one a line."""
        return self._lines(lines, self._edits)

    def reasons(self, lines: bytes, only: Sequence[int] | None = None) -> bytes:
        """Make the sentences of encoded steps or declines again, or `only` of those lines."""
        if not self.drops_all:
            return lines
        if only is None:
            records = enumerate(msgspec.json.Decoder(_Reasoned).decode_lines(lines))
            only = [at for at, each in records if not is_without_values(each.reason)]
        return _rewritten(lines, only, _without_quoted_values)

    def node(self, encoded: bytes) -> bytes:
        """Remove the values from an encoded node, or from anything else that has `attrs`."""
        self._clear(node := msgspec.json.decode(encoded))
        return encode(node)

    def keeps_attribute(self, key: str, value: Any) -> bool:
        """Whether an attribute comes through unchanged."""
        encoded = encode({"attrs": {key: value}})
        return self.node(encoded) == encoded

    def _edits(self, encoded: bytes) -> bytes:
        step = msgspec.json.decode(encoded)
        for edit in step["edits"]:
            for side in ("node", "before", "after"):
                self._clear(edit.get(side, {}))
        return encode(step)

    def _lines(self, lines: bytes, clear: Callable[[bytes], bytes]) -> bytes:
        bare, suspects = self._search(lines)
        return _rewritten(bare if self.drops_all else lines, suspects, clear)

    def _search(self, content: bytes) -> tuple[bytes, list[int]]:
        """Return the content without its plain values, and the lines that may hold too many."""
        parts, suspects, start = [], [], 0
        for colon in colons_after(content, _VALUE_KEYS):
            value = _PLAIN_VALUE.match(content, colon)
            if not (value and self._may_cut(value[1]) and content.endswith(_KEYS, 0, colon)):
                suspects.append(colon)
                continue
            first, last = content.rindex(b'"', 0, colon - 1), value.end()
            if first > start:
                parts.append(content[start:first])
            # One comma goes with the pair: the one after it, or else any that is left before it.
            start = last + (content[last] == ord(","))
            if start == last:
                parts[-1] = parts[-1].removesuffix(b",")
        bare = b"".join([*parts, content[start:]])
        floats = [found.start() for each in _FLOATS_IN_LISTS for found in each.finditer(bare)]
        return bare, sorted({*_line_numbers(content, suspects), *_line_numbers(bare, floats)})

    def _may_cut(self, value: bytes) -> bool:
        """Where small values stay, only those are cut, so that they are not taken for floats."""
        return self.drops_all or value.count(b",") < self.most_elements

    def _clear(self, node: Fields) -> None:
        """`node` may be a patch."""
        constants = [node["constant"]] if node.get("constant") else []
        # Scalars and tuples are an op's arguments, which a trace file needs in order to run on.
        kinds = ("tensor", "parameter", *(("scalar", "tuple") if self.drops_all else ()))
        for constant in constants:
            constants += [operand["constant"] for operand in constant.get("operands", ())]
            if constant.get("kind", "tensor") in kinds:
                self._drop_elements(constant)
        for holder in (node, *_ports(node)):
            if self.drops_all:
                holder.pop(_RANGE_KEY, None)
            if attrs := holder.get("attrs"):
                self._clear_attrs(attrs)

    def _clear_attrs(self, attrs: Fields) -> None:
        tables = [attrs]
        for table in tables:
            self._drop_elements(table)
            for key, value in list(table.items()):
                leaves = _leaves(value)
                tables += [leaf for leaf in leaves if isinstance(leaf, dict)]
                if sum(isinstance(leaf, float) for leaf in leaves) > self.most_floats:
                    del table[key]

    def _drop_elements(self, table: Fields) -> None:
        for key in table.keys() & _ELEMENT_KEYS:
            if len(_leaves(table[key])) > self.most_elements:
                del table[key]


NO_LARGE_WEIGHTS = Weightless(INLINE_LIMIT, INLINE_LIMIT)
NO_WEIGHTS = Weightless(0, MAX_FLOATS)


def _without_quoted_values(encoded: bytes) -> bytes:
    record = msgspec.json.decode(encoded, type=dict[str, Raw])
    reason = without_values(msgspec.json.decode(record["reason"], type=Reason))
    return encode(record | {"reason": reason})


def _rewritten(content: bytes, numbers: Sequence[int], rewrite: Callable[[bytes], bytes]) -> bytes:
    if not numbers:
        return content
    lines = content.split(b"\n")
    for number in numbers:
        lines[number] = rewrite(lines[number])
    return b"\n".join(lines)


def _line_numbers(content: bytes, positions: list[int]) -> Iterator[int]:
    return accumulate(content.count(b"\n", *span) for span in pairwise([0, *sorted(positions)]))


def _ports(node: Fields) -> Iterator[Fields]:
    yield from node.get("outputs", ())
    yield from node.get("output", {}).values()
    for edge in (*node.get("inputs", ()), *node.get("input", {}).values()):
        yield edge["port"]


def _leaves(value: Any) -> list[Any]:
    """All that nested lists hold."""
    items = [value]
    for item in items:
        if isinstance(item, list):
            items += item
    return [item for item in items if not isinstance(item, list)]
