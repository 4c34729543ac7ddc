"""What `passlens explain --json` prints."""

from typing import Literal

from msgspec import Struct, field

from passlens.targets.support import Status
from passlens.targets.table import Evidence


class Trial(Struct, frozen=True, omit_defaults=True):
    """A remedy as the options of a what-if run."""

    pins: dict[str, str] = {}
    supports: dict[str, str] = {}
    precision: str | None = None


class Conversion(Struct, kw_only=True, gc=False):
    node: str
    op: str
    bytes: int | None
    """Read plus written, padding included; None if the shape is dynamic."""
    runtime: bool
    pass_name: str | None = field(name="pass")
    """The pass or the dump's stage that inserted it; None if the model has it."""
    step: int | None
    culprit: str
    code: str
    cause: str
    evidence: Literal["recorded", "inferred"]
    basis: Evidence = "observed"
    """The weakest evidence of the rows that cause it."""
    remedy: str
    needed: bool
    trial: Trial | None
    saving: int | None
    """The run-time bytes that the what-if `trial` saved; None if it was not run."""
    bytes_read: int | None
    bytes_written: int | None
    share: float | None = None
    """Of `model_bytes`."""
    time_us: float | None = None
    """Measured by a profile."""
    estimated_us: float | None = None
    """From its bytes, if the chip's speeds are calibrated."""
    change: str
    """As `NCHW > NC1HWC0` or `float32 > float16`."""
    before: str = ""
    after: str = ""
    """The two sides of `change`."""
    tensor: str
    source: str
    """The output that it converts, as `node:port`, looking through other conversions."""
    readers: list[str]
    """The first few inputs that it leads to, likewise."""


class Culprit(Struct, gc=False):
    """The run-time totals of the conversions that one node forces."""

    node: str
    op: str
    kernels: Evidence | None
    """Whether the target's rows for this op are the vendor's; None if it runs no kernel."""
    conversions: int = 0
    bytes: int = 0
    time_us: float | None = None


class Timing(Struct, frozen=True, gc=False):
    """An op of a profile, with its mean time in one step."""

    name: str
    op: str
    time_us: float


class ProfileJoin(Struct):
    steps: int
    total_us: float
    conversions_us: float
    """Of those that the profile has."""
    times: dict[str, float]
    """By node name, for every node that the profile has."""
    unmatched: list[Timing]
    warnings: list[str] = []
    """About the file, such as a guessed encoding."""
    has_conversions: bool = True
    """False if no conversion was found in the profile, so that `conversions_us` is not known."""


class FormatChoice(Struct):
    node: str
    greedy: str
    optimal: str


class Optimum(Struct):
    greedy_bytes: int
    least_bytes: int
    proven: bool
    choices: list[FormatChoice]


class Unsupported(Struct):
    """The nodes of one op and dtype for which the target has no AI Core kernel."""

    op: str
    """The vendor's type."""
    count: int
    status: Status
    dtype: str | None
    text: str
    nodes: list[str]


class Explanation(Struct, kw_only=True):
    unsupported: list[Unsupported] = []
    compiles: bool = True
    """False if the plan is known not to compile. Its conversions and bytes then mean nothing."""
    runtime_bytes: int
    dynamic: int
    """How many run-time conversions have no static size, and are missing from `runtime_bytes`."""
    model_bytes: int | None = None
    """What all ops read and write in an inference, conversions and weights included."""
    share: float | None = None
    """`runtime_bytes` as a share of that; None if a size is not known."""
    estimated_us: float | None = None
    """Of all run-time conversions; None unless each has an estimate."""
    calibration: str | None = None
    """The profiles that the estimates rest on."""
    cost: Literal["estimated", "measured"]
    """What the order rests on: bytes, or a profile's times."""
    target: str
    conversions: list[Conversion]
    culprits: list[Culprit]
    profile: ProfileJoin | None = None
    optimum: Optimum | None = None
