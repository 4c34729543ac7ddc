"""What a rule proposes against one conversion, before any run has measured it."""

from collections.abc import Iterable, Mapping
from enum import Enum, auto
from typing import NamedTuple


class Lever(Enum):
    """What the user would change. All but `PRETEND` are flags of atc."""

    AIPP = auto()
    FP16_INPUTS = auto()
    FP16_OUTPUTS = auto()
    FORCE_FP16 = auto()
    KEEP_DTYPE = auto()
    UNLIST = auto()
    """Take ops out of the file that keeps them in their dtype."""
    PRETEND = auto()


class Proposal(NamedTuple):
    lever: Lever
    kind: str = ""
    """Proposals with one lever and one kind become one what-if."""
    names: tuple[str, ...] = ()
    """The inputs or the selectors that a flag takes."""
    pins: Mapping[str, str] = {}
    supports: Mapping[str, str] = {}


def merged(proposals: Iterable[Proposal]) -> dict[tuple[Lever, str], Proposal]:
    """Join the proposals of each lever and kind."""
    alike: dict[tuple[Lever, str], list[Proposal]] = {}
    for each in proposals:
        alike.setdefault((each.lever, each.kind), []).append(each)
    return {
        key: Proposal(
            *key,
            tuple({name: None for each in some for name in each.names}),
            {node: pin for each in some for node, pin in each.pins.items()},
            {node: format for each in some for node, format in each.supports.items()},
        )
        for key, some in alike.items()
    }
