"""How fast a chip converts a tensor."""

from collections.abc import Mapping
from typing import Annotated

from msgspec import Meta, Struct


class Speed(Struct, frozen=True, forbid_unknown_fields=True):
    """A line through a profile's times: a cost for each task, and one for each byte it moves."""

    fixed_us: Annotated[float, Meta(ge=0, le=1e9)]
    bytes_per_us: Annotated[float, Meta(ge=1, le=1e15)]
    source: str
    """The profiles that it was fitted to."""

    def time_us(self, size: int) -> float:
        return self.fixed_us + size / self.bytes_per_us


Speeds = Mapping[str, Speed]
"""By op: `TransData` or `Cast`."""
