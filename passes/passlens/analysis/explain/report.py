"""What `passlens explain --json` prints."""

from typing import Literal

from msgspec import Struct, field

from passlens.targets.support import Status
from passlens.targets.table import Evidence

Means = Literal["atc", "fix", "pretend"]
"""A flag of atc, a fix of `passlens fix`, or a change that only PassLens can make."""
Unknown = Literal["not-planned", "cannot-compile", "dynamic"]


class Trial(Struct, frozen=True, omit_defaults=True):
    """A remedy as the options of a what-if run."""

    pins: dict[str, str] = {}
    supports: dict[str, str] = {}
    precision: str | None = None
    atc: list[str] | None = None
    """All the flags, with the run's own."""
    atc_files: dict[str, str] = {}
    before: dict[str, str] = {}
    """A fix, as the passes to add."""
    check_numerics: bool | None = None
    """True if it narrows a dtype that the model chose."""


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
    layer: str = ""
    """The block that the culprit lies in."""
    group: int = 0
    """An index into `groups`."""
    code: str
    cause: str
    evidence: Literal["recorded", "inferred"]
    basis: Evidence = "observed"
    """The weakest evidence of the rows that cause it."""
    remedy: str
    needed: bool
    """No choice of kernels, flag or fix removes it."""
    means: Means | None = None
    action: str | None = None
    """The flags to give to atc, or the fix's code."""
    trial: Trial | None
    saving: int | None
    """The run-time bytes that the what-if `trial` saved in all; None if not run, or dynamic."""
    saved_conversions: int | None = None
    """By how many it cut the run-time conversions; None if it was not run."""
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
    dynamic: int = 0
    """How many of them have no static size, and are missing from `bytes`."""


class Group(Struct, kw_only=True, gc=False):
    """The conversions with one cause in repeated blocks, or at one culprit."""

    pattern: str
    """The culprit with its layer. For repeats, as `vit/layers.*/attention/Reshape`."""
    count: int
    bytes: int | None
    """None if a shape is dynamic."""
    nodes: list[str]
    """The conversions."""
    culprits: list[str]
    op: str
    """That of the culprits."""
    code: str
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
    """Of the run-time conversions whose size is known."""
    total_bytes: int | None = None
    """Of all of them; None if that is not known."""
    unknown: Unknown | None = None
    """Why it is not."""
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
    groups: list[Group] = []
    profile: ProfileJoin | None = None
    optimum: Optimum | None = None
