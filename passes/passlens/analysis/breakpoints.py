"""Breakpoints, written `kind:pattern`. frontend/src/offline/matching.ts reads the same form."""

import re
from collections.abc import Iterable, Mapping
from typing import NamedTuple, get_args

from passlens.engine.events import Event, Kind
from passlens.engine.shape_specs import split_dims
from passlens.errors import UsageError, unknown_name
from passlens.ir.dtypes import parse_dtype
from passlens.ir.formats import parse_format

KINDS: tuple[Kind, ...] = get_args(Kind)

_SHAPE = re.compile(r"dynamic|scalar|(-?[0-9]+|\*)(,(-?[0-9]+|\*))*")


class Breakpoint(NamedTuple):
    kind: Kind
    pieces: tuple[str, ...]
    """The pattern, split at each `*`. In lower case, unless it is for a node's name."""

    @classmethod
    def parse(cls, text: str) -> "Breakpoint":
        word, _, pattern = text.partition(":")
        kind = next((each for each in KINDS if each == word.strip().lower()), None)
        if kind is None:
            raise _refusal(text, unknown_name("kind", word.strip(), KINDS))
        pattern = pattern.strip() or ("*" if kind == "warning" else "")
        if not pattern:
            raise _refusal(text, f"say which after the colon, or write {kind}:* for any")
        if kind == "format":
            pattern = parse_format(pattern)
        elif kind == "dtype" and "*" not in pattern:
            if (dtype := parse_dtype(pattern)) is None:
                raise _refusal(text, f"unknown dtype '{pattern}'")
            pattern = dtype
        elif kind == "shape" and not _SHAPE.fullmatch(pattern := _dims(pattern)):
            raise _refusal(text, "write dims such as 1,3,?,? or *,7,7, or else dynamic or scalar")
        return cls(kind, tuple((pattern if kind == "node" else pattern.lower()).split("*")))

    def matches(self, value: str) -> bool:
        """Each piece is sought once, so no pattern takes long."""
        value = value if self.kind == "node" else value.lower()
        if len(self.pieces) == 1:
            return value == self.pieces[0]
        first, *middle, last = self.pieces
        if not value.startswith(first):
            return False
        position = len(first)
        for piece in middle:
            if (position := value.find(piece, position)) < 0:
                return False
            position += len(piece)
        return value.endswith(last, position)

    def is_among(self, events: Iterable[Event]) -> bool:
        return any(kind == self.kind and self.matches(value) for kind, value in events)

    def steps_in(self, steps_by_value: Mapping[str, Iterable[int]]) -> list[int]:
        """Given its kind's part of an index, the steps at which it stops, in order."""
        found = (steps for value, steps in steps_by_value.items() if self.matches(value))
        return sorted({step for steps in found for step in steps})


def _dims(pattern: str) -> str:
    """From `[1, 3, ?]`, `1x3x-1` and the like to `1,3,-1`."""
    return ",".join(split_dims(pattern.lower())) or "scalar"


def _refusal(text: str, why: str) -> UsageError:
    return UsageError(f"cannot read the breakpoint '{text}': {why}", field="on")
