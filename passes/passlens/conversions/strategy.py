"""The ways in which a compiler decides where conversions go."""

from enum import StrEnum


class Strategy(StrEnum):
    ON_MISMATCH = "on-mismatch"
    """Convert only where the two ends of an edge disagree, as GE does."""
    WRAP_AND_CANCEL = "wrap-and-cancel"
    """Wrap every kernel in conversions, then cancel inverse pairs, as MindSpore does."""
