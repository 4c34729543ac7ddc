"""The codes of the causes that `explain` gives. They are public, so none is renamed or removed."""

from enum import StrEnum


class Cause(StrEnum):
    """Why a conversion is there. docs/conversions.md has the meaning of each."""

    ENTRY = "entry"
    EXIT = "exit"
    UNALIGNED_CHANNELS = "unaligned-channels"
    BROADCAST = "broadcast"
    RESHAPING = "reshaping"
    CONV1D = "conv1d"
    AXIS_ORDER = "axis-order"
    TWO_STEPS = "two-steps"
    NO_KERNEL = "no-kernel"
    MIXED_KERNEL = "mixed-kernel"
    UNKNOWN_OP = "unknown-op"
    PRECISION_MODE = "precision-mode"
    GREEDY_CHOICE = "greedy-choice"
    MODEL_CAST = "model-cast"
    MIXED_OPERANDS = "mixed-operands"
    ROUND_TRIP = "round-trip"
    CONTROL_FLOW = "control-flow"
    PINNED = "pinned"
    WEIGHT = "weight"
    PACKED_WEIGHT = "packed-weight"
    WEIGHT_AS_INPUT = "weight-as-input"
    REPEATED = "repeated"
    CANCELLING_PAIR = "cancelling-pair"
    NO_CHANGE = "no-change"
    LAID_OUT_ANEW = "laid-out-anew"
    UNREAD = "unread"
