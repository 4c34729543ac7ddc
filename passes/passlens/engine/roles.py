"""What a pass does in a pipeline. What-ifs, prices and resets go by this, never by its name."""

from enum import StrEnum


class Role(StrEnum):
    RESETS_KERNELS = "resets-kernels"
    """It removes a compiler's kernel choices and conversions, so that they can be made again."""
    INFERS_SHAPES = "infers-shapes"
    """Input shapes reach the rest of the graph through it."""
    NEEDS_SOURCE_OPS = "needs-source-ops"
    """It relies on each op's signature or shape rule, which fused nodes no longer obey."""
    PROMOTES_DTYPES = "promotes-dtypes"
    """It casts an op's operands to one dtype. Those Casts belong to the model's meaning."""
    NEEDS_SHAPES = "needs-shapes"
    """Its choices depend on shapes. A run warns if they are missing and no pass infers them."""
    SETS_BOUNDARY = "sets-boundary"
    """It makes the graph take or return what the run's atc flags say."""
    SELECTS_KERNELS = "selects-kernels"
    """It chooses dtypes and formats, and obeys the run's pins."""
    REFINES_KERNELS = "refines-kernels"
    """It changes the choices that an earlier pass made."""
    OPTIMIZES_FORMATS = "optimizes-formats"
    """It searches for the formats that move the fewest bytes, as `--optimize` asks."""
    INSERTS_CONVERSIONS = "inserts-conversions"
    """It adds TransData or Cast nodes, by the pass's `strategy`."""
