"""What `passlens fix --json` prints."""

from typing import Literal

from msgspec import Struct

from passlens.fp32 import Fp32Search
from passlens.targets.table import Evidence

Kind = Literal["model", "accuracy", "flag"]
"""A rewrite that saves work, one that lowers the simulated error, or a flag for atc."""


class FixDecision(Struct, kw_only=True):
    """One fix at one place in all repeats of a block. Its figures are None if they are unknown."""

    code: str
    kind: Kind
    description: str
    nodes: list[str]
    block: str = ""
    saving: int | None = None
    """The bytes of run-time conversions that it removes."""
    extra_work: int | None = None
    """How much more all other ops do, in bytes. Negative if they do less."""
    extra_tasks: int | None = None
    saved_us: float | None = None
    """The time that all three come to, if the chip's speeds are calibrated."""
    basis: Evidence | None = None
    """The weakest evidence of the rows that the figures rest on."""
    assumed_ops: list[str] = []
    why: str = ""
    """Why it was declined. Empty if it was kept."""


class PlanTotals(Struct, kw_only=True):
    """The run-time conversions of one plan."""

    transdata: int
    casts: int
    dynamic: int
    """How many have no static size, and so are missing from the bytes."""
    assumed_bytes: int
    """The bytes of those that rest on an assumed row."""
    estimated_us: float | None
    compiles: bool
    overflows: bool
    """Whether an output has inf or NaN where the model in its own dtypes has none."""


class AippOffer(Struct):
    input: str
    file: str
    saving: int
    """The bytes that AIPP would save beyond the kept fixes."""


class FixReport(Struct, kw_only=True):
    summary: str = ""
    """The result in one sentence."""
    fixes: list[FixDecision]
    declined: list[FixDecision]
    runtime_bytes_before: int
    runtime_bytes_after: int
    gain: float | None
    """The share of the bytes that is saved. None if a size is unknown or a plan cannot compile."""
    before: PlanTotals
    after: PlanTotals
    target: str
    atc_flags: list[str]
    kept_in_fp32: list[str]
    fp32: Fp32Search | None
    """The search that `accuracy` asks for. Its `before` is the model after the other fixes."""
    accuracy: float | None
    """The bound that was asked for."""
    reached: bool | None
    """Whether `error_after` is within that bound."""
    error_before: float | None
    """Of the outputs on the device, against the model in its own dtypes."""
    error_after: float | None
    unchecked: list[str]
    """What the numeric check could not show."""
    notes: list[str]
    aipp: AippOffer | None
    passes: list[str]
    """The passes that turn the model into the fixed one."""
    files: list[str]
