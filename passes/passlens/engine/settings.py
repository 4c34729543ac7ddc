"""Everything that decides a run, besides its graph. A trace keeps it, so a run can be repeated."""

from collections.abc import Iterator
from typing import Literal

from msgspec import Struct

from passlens.engine.atc_options import AtcOptions
from passlens.engine.numeric_options import NumericOptions
from passlens.errors import UsageError, unknown_name
from passlens.ir import Graph, Port, formats

Precision = Literal["keep", "allow-fp16", "force-fp16"]

PRECISIONS: dict[Precision, str] = {
    "keep": "Never narrow a dtype.",
    "allow-fp16": "Narrow only where no kernel takes the model's dtype.",
    "force-fp16": "Take an fp16 kernel wherever there is one.",
}


def parse_precision(text: str) -> Precision:
    for precision in PRECISIONS:
        if precision == text.lower().replace("_", "-"):
            return precision
    raise UsageError(unknown_name("precision", text, PRECISIONS), field="precision")


class Pin(Struct, frozen=True, omit_defaults=True):
    """The format, dtype or both in which a node's kernel must work."""

    format: str | None = None
    dtype: str | None = None

    def __str__(self) -> str:
        return " ".join(filter(None, (self.format, self.dtype)))


class Fork(Struct, frozen=True):
    """The first `step` steps of a run use the settings of the run that it was forked from."""

    step: int
    settings: "Settings"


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
    verify_each: bool = False
    numerics: NumericOptions | None = None
    fork: Fork | None = None
    atc: AtcOptions = AtcOptions()


def ineffective_overrides(settings: Settings, last: Graph) -> Iterator[tuple[str, str]]:
    """Find the pins and input shapes that had no effect on a run's last graph, by node name."""
    for name, pin in settings.pins.items():
        if name not in last:
            yield name, f"{name} is pinned to {pin}, but a pass removed it."
        elif not any(_obeys(port, pin) for port in last[name].ports):
            yield name, f"{name} is pinned to {pin}, but no pass chose its kernel after that."
    for name, shape in settings.shapes.items():
        if name in last and all(port.shape != shape for port in last[name].outputs):
            yield name, f"{name} was given a shape, but infer-shapes did not visit it after that."


def _obeys(port: Port, pin: Pin) -> bool:
    is_plain = pin.format == formats.DEFAULT or pin.format in formats.COMMON
    has_format = pin.format in (None, port.physical.format) or (is_plain and port.is_default)
    return has_format and pin.dtype in (None, port.physical.dtype)
