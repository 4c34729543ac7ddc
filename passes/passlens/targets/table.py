"""A target's kernel table."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from functools import cached_property, lru_cache
from typing import TYPE_CHECKING, Literal, NamedTuple

from passlens.ir import Port, formats
from passlens.ir.device_shapes import default_c0
from passlens.targets.speed import Speeds

if TYPE_CHECKING:
    from passlens.targets.notation import TargetFile

ANY = "*"

Evidence = Literal["declared", "observed", "assumed"]
MixList = Literal["white", "gray", "black"]
Feature = Literal["fp32-cube", "bf16", "hif8", "fixpipe", "nd-loads", "ub-fusion"]
"""What a chip can do. With `nd-loads` its matrix unit converts ND to FRACTAL_NZ while loading."""
Pattern = Literal["fixed", "agnostic", "broadcast", "reduce", "axis", "per-channel"]
Variant = Literal["unaligned-concat", "any-channels", "any-scalar", "whole-tiles"]
"""A condition of a pattern that some kernels do without, or add. docs/targets.md describes each."""
Compiler = Literal["mindspore", "ge"]


class Slots(NamedTuple):
    """One value for each port of a kernel. On each side, the last value covers further ports."""

    inputs: tuple[str, ...]
    outputs: tuple[str, ...]

    def spread(self, inputs: int, outputs: int) -> tuple[str, ...]:
        """Exactly one value per port of a node: its inputs, then its outputs."""
        return tuple(
            values[min(index, len(values) - 1)]
            for values, count in ((self.inputs, inputs), (self.outputs, outputs))
            for index in range(count)
        )


class Kernel(NamedTuple):
    """`ANY` as a dtype takes the tensor's own; as a format, it is left to the op's pattern."""

    dtypes: Slots
    formats: Slots
    evidence: Evidence
    source: str = ""
    """The real compile in which an observed row was seen."""
    shapes: Slots | None = None
    """The logical shapes that the row is limited to, each like `?,13,?,?`."""
    only: bool = False
    """For those shapes, the op has no other rows that read the same dtype."""


class OpKernels(NamedTuple):
    kernels: tuple[Kernel, ...]
    pattern: Pattern = "fixed"
    heavy: bool = False
    """Its format spreads to its neighbours, and no optimiser changes it."""
    reshape_types: Slots = Slots(("",), ("",))
    mix_list: MixList = "gray"
    variants: frozenset[Variant] = frozenset()
    no_kernel: bool = False
    """The op only relabels its input, as Reshape does."""
    complete: bool = False
    """The vendor declares no further dtypes for this op on this chip."""
    by_shape: bool = False
    """Some of its rows are limited to certain shapes."""


@dataclass(frozen=True, eq=False)
class Target:
    """A chip's kernels as one compiler sees them. `for_ge` is the view of today's compiler."""

    name: str
    description: str
    ops: Mapping[str, OpKernels]
    c0_by_dtype: Mapping[str, int] = field(default_factory=dict)
    chips: tuple[str, ...] = ()
    """How the `soc_version` of a model compiled for it begins."""
    features: frozenset[Feature] = frozenset()
    fusions: Mapping[str, bool] = field(default_factory=dict)
    """By the vendor's name, the fusions that a real compile showed to be on or off."""
    speeds: Speeds = field(default_factory=dict)
    """Empty unless a profile of this chip has calibrated them."""
    compiler: Compiler = "mindspore"
    """Whose selectors fill in the patterns. Under `ge`, `ops` also goes by the vendor's types."""
    overrides: frozenset[str] = frozenset()
    """The keys of `ops` that a user's table names. They win over the other names of an op."""
    user_file: "TargetFile | None" = field(default=None, repr=False)
    """The TOML file that a user's target was read from."""
    ge_view: "Callable[[], Target] | None" = field(default=None, repr=False)
    """Makes `for_ge`, which a run of MindSpore's passes never asks for."""

    @cached_property
    def for_ge(self) -> "Target":
        return self.ge_view() if self.ge_view else self

    def cube_c0(self, dtype: str | None) -> int:
        """Return the block size in which the matrix unit reads and writes a dtype."""
        return 8 if dtype == "float32" and "fp32-cube" in self.features else self.c0(dtype)

    def c0(self, dtype: str | None) -> int:
        return self.c0_by_dtype.get(dtype or "") or default_c0(dtype)

    def converts(self, op: str, source: Port, result: Port) -> bool:
        """Whether a kernel of a one-input op, such as TransData, turns `source` into `result`."""
        return _converts(self, op, source, result)


@lru_cache(maxsize=4096)
def _converts(target: Target, op: str, source: Port, result: Port) -> bool:
    return op in target.ops and any(
        all(map(_fits, (source, result), kernel.dtypes.spread(1, 1), kernel.formats.spread(1, 1)))
        for kernel in target.ops[op].kernels
    )


def _fits(port: Port, dtype: str, format: str) -> bool:
    side = port.physical
    is_default = format == formats.DEFAULT or format in formats.COMMON
    fits_format = format in (ANY, side.format) or (is_default and side.format in formats.COMMON)
    return fits_format and dtype in (ANY, side.dtype)
