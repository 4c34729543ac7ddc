"""What each chip's kernels accept."""

from passlens.targets.loader import load_target, register_target, target_names
from passlens.targets.table import Kernel, OpKernels, Slots, Target

__all__ = [
    "Kernel",
    "OpKernels",
    "Slots",
    "Target",
    "load_target",
    "register_target",
    "target_names",
]
