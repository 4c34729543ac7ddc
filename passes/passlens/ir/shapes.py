"""Shapes, with GE's markers for what is not known."""

import math
from typing import TypeGuard

Shape = tuple[int, ...]

UNKNOWN_DIM = -1
UNKNOWN_RANK: Shape = (-2,)


def has_rank(shape: Shape | None) -> TypeGuard[Shape]:
    """Whether the rank is known. None was never inferred; `UNKNOWN_RANK` could not be."""
    return shape is not None and shape != UNKNOWN_RANK


def is_static(shape: Shape | None) -> TypeGuard[Shape]:
    return shape is not None and (not shape or min(shape) >= 0)


def element_count(shape: Shape | None) -> int | None:
    return math.prod(shape) if is_static(shape) else None


def shape_text(shape: Shape | None) -> str:
    return "[?]" if shape is None else f"[{','.join(map(str, shape))}]"
