"""Everything that decides a run, besides its graph. A trace keeps it, so a run can be repeated."""

from typing import Literal

from msgspec import Struct

Precision = Literal["keep", "allow-fp16", "force-fp16"]


class Pin(Struct, frozen=True, omit_defaults=True):
    """The format, dtype or both in which a node's kernel must work."""

    format: str | None = None
    dtype: str | None = None


class Settings(Struct, frozen=True, kw_only=True):
    pipeline: str | None = None
    passes: tuple[str, ...] = ()
    """Each as `name{key=value}`; `a+b` runs both in one visit of each node."""
    target: str = "ascend910"
    precision: Precision = "allow-fp16"
    shapes: dict[str, tuple[int, ...]] = {}
    """Shapes for graph inputs, by name."""
    pins: dict[str, Pin] = {}
    supports: dict[str, str] = {}
    """By node name, a format that its kernel is pretended to support."""
