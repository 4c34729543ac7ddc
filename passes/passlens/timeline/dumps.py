"""What a dump folder holds. Plain data, so that another process can replay a lineage."""

from collections.abc import Callable
from typing import Literal

from msgspec import Struct

from passlens.errors import UsageError, unknown_name
from passlens.io.ge.fusion_result import FusionCount
from passlens.ir import Notice

Progress = Callable[[str, int, int], None]
"""Told what is being done, how much of it is done, and the total, which is 0 if not known."""

LineageKind = Literal["back-end", "front-end", "piece", "other"]


class Stage(Struct, frozen=True, omit_defaults=True):
    name: str
    """The file's name, without its folder."""
    path: str
    is_name_guessed: bool = False
    """Whether the name was not UTF-8."""
    rank: int = 0
    """Of its encoding. A higher one records less."""
    twins: tuple["Stage", ...] = ()
    """The same stage in other encodings, for when this file is damaged."""
    missing_before: int = 0
    """How many dumps since the stage before are not there."""


class Lineage(Struct, frozen=True, omit_defaults=True):
    """The successive states of one graph."""

    name: str
    kind: LineageKind
    stages: tuple[Stage, ...]
    nodes: int
    """At its last stage."""
    warnings: tuple[Notice, ...] = ()
    fusions: tuple[FusionCount, ...] = ()
    device: str = ""
    """`CPU` or `GPU`, if the dump shows that the compile was not for an Ascend chip."""


class Skipped(Struct, frozen=True):
    file: str
    reason: str


class Dumps(Struct, frozen=True):
    lineages: tuple[Lineage, ...]
    default: str
    skipped: tuple[Skipped, ...]

    def lineage(self, name: str | None = None) -> Lineage:
        named = {lineage.name: lineage for lineage in self.lineages}
        if name is not None and name not in named:
            raise UsageError(unknown_name("lineage", name, named), field="lineage")
        return named[self.default if name is None else name]


def no_progress(task: str, done: int, total: int) -> None:
    return
