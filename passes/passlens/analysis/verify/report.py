"""What `passlens verify --json` prints."""

from typing import Literal

from msgspec import Struct

from passlens.ir import Notice


class Placed(Struct, kw_only=True, gc=False):
    """A run-time conversion, and where it stands."""

    node: str
    """Its name in the prediction; for a missed one, in the real compile."""
    real_node: str | None
    op: str
    change: str
    """As `NCHW > NC1HWC0` or `float32 > float16`; empty if a profile does not record it."""
    tensor: str
    bytes: int | None
    time_us: float | None
    """Measured, if the real compile is a profile."""
    producer: str | None
    readers: list[str]
    """The ops on either side, by their names in the prediction where it has them."""
    culprit: str | None
    """The node of the prediction to look at."""
    code: str
    cause: str


class Score(Struct, kw_only=True):
    real: int
    predicted: int
    matched: int
    f1: float
    """1 if neither side has a conversion."""
    missed: list[Placed]
    """Only in the real compile."""
    extra: list[Placed]
    """Only in the prediction."""
    matches: list[Placed]


class Learnt(Struct):
    """What a learnt target has from the real compile."""

    rows: int
    fusions: int
    speeds: int
    differences: int
    """How many conversions are still missed or extra with it."""


class Verification(Score, kw_only=True):
    """The score of the run-time TransData, and in `casts` that of the Casts."""

    casts: Score
    against: str
    """The name of the real compile's file."""
    kind: Literal["graph", "profile"]
    target: str
    warnings: list[Notice]
    learnt: Learnt | None = None
