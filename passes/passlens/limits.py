"""Bounds on what a file may ask of us. `PASSLENS_MAX_<NAME>` in the environment moves one."""

import os
from typing import NamedTuple

from passlens.errors import LimitError, UsageError


class Limit(NamedTuple):
    name: str
    default: int
    unit: str

    @property
    def variable(self) -> str:
        return f"PASSLENS_MAX_{self.name}"

    @property
    def value(self) -> int:
        text = os.environ.get(self.variable)
        if text is not None and not text.strip().isdecimal():
            raise UsageError(f"{self.variable} must be a whole number, not '{text}'")
        return self.default if text is None else int(text)

    def check(self, amount: int, *, node: str | None = None, line: int | None = None) -> None:
        if amount > self.value:
            message = f"more than {self.value:,} {self.unit}; the limit is set by {self.variable}"
            raise LimitError(message, node=node, line=line)


NODES = Limit("NODES", 500_000, "nodes")
PORTS = Limit("PORTS", 100_000, "outputs on one node")
RANK = Limit("RANK", 64, "dims in a shape")
SUBGRAPH_DEPTH = Limit("SUBGRAPH_DEPTH", 32, "levels of subgraphs")
NESTING = Limit("NESTING", 200, "levels of nesting")
UNPACKED_BYTES = Limit("UNPACKED_BYTES", 16 << 30, "bytes once unpacked")
