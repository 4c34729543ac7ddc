"""Leaving weights out of an encoded trace, wherever a reader or a pass may have put them."""

import re
from collections.abc import Iterator
from typing import Any, NamedTuple

import msgspec
from msgspec import Raw

from passlens.engine.reasons import without_values
from passlens.engine.records import encode
from passlens.engine.step import Reason
from passlens.ir.constant import INLINE_LIMIT
from passlens.ops.inference import KNOWN_VALUE
from passlens.ops.values import MAX_FLOATS

Fields = dict[str, Any]

_FLOAT_IN_LIST = re.compile(rb"\.\d+(?:e[-+]?\d+)?[,\]]|e-\d+[,\]]")
_ELEMENT_KEYS = ("value", "fill", KNOWN_VALUE, "data")  # a runtime tensor's `data` is its bytes
_MARKS = (b'value":', b'"fill":', b'"data":', b'"value_range":')


class Weightless(NamedTuple):
    """Most records hold no elements, and their nodes are passed on without being decoded."""

    most_elements: int
    """A tensor that has more loses them."""
    most_floats: int
    """The same for any other attribute that is a list of floats."""

    @property
    def drops_all(self) -> bool:
        """Whether scalars, value ranges and the values that sentences quote go too."""
        return not self.most_elements

    def node(self, encoded: bytes) -> bytes:
        """Remove the values from an encoded node, or from anything else that has `attrs`."""
        if not self._may_hold_elements(encoded):
            return encoded
        self._clear(node := msgspec.json.decode(encoded))
        return msgspec.json.encode(node)

    def step(self, encoded: bytes) -> bytes:
        if self._may_hold_elements(encoded):
            step = msgspec.json.decode(encoded)
            for edit in step["edits"]:
                for side in ("node", "before", "after"):
                    self._clear(edit.get(side, {}))
            encoded = msgspec.json.encode(step)
        return self.reason(encoded)

    def reason(self, encoded: bytes) -> bytes:
        """Make the sentence of an encoded step or decline again, without values."""
        if not self.drops_all:
            return encoded
        record = msgspec.json.decode(encoded, type=dict[str, Raw])
        reason = without_values(msgspec.json.decode(record["reason"], type=Reason))
        return encode(record | {"reason": reason})

    def keeps_attribute(self, key: str, value: Any) -> bool:
        """Whether an attribute comes through unchanged."""
        encoded = encode({"attrs": {key: value}})
        kept = self.node(encoded)
        return kept is encoded or msgspec.json.decode(kept) == msgspec.json.decode(encoded)

    def _may_hold_elements(self, encoded: bytes) -> bool:
        marks = _MARKS if self.drops_all else (b'value":[',)
        return any(mark in encoded for mark in marks) or bool(_FLOAT_IN_LIST.search(encoded))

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
                holder.pop("value_range", None)  # a constant's range is its value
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
