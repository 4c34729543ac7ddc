"""How far two values are apart."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from passlens.analysis.numerics.elements import BLOCK
from passlens.analysis.numerics.tensors import Gap, Tensor, Value
from passlens.ir import Shape
from passlens.ir.constant import Array
from passlens.ir.shapes import shape_text


class ValueDifference(NamedTuple):
    """How a tensor changed. NaN equals NaN, and -0 equals 0."""

    error: float = 0.0
    """The largest gap between finite elements, as a share of the largest magnitude before."""
    overflows: int = 0
    """Elements that were finite, and are not."""
    recoveries: int = 0
    """Elements that were not finite, and are now something else."""
    element: Shape | None = None
    """The index of the element that changed most."""
    values: tuple[str, str] | None = None
    """That element before and after."""
    misfit: str = ""
    """Why the two cannot be compared element by element."""
    gap: Gap | None = None
    is_finite: bool = True
    is_blind: bool = False
    """No element was finite, so agreement shows nothing."""

    @property
    def is_zero(self) -> bool:
        return not (self.error or self.overflows or self.recoveries or self.misfit or self.gap)

    def exceeds(self, bound: float) -> bool:
        return bool(self.misfit or self.overflows or self.recoveries or self.error > bound)

    @property
    def severity(self) -> tuple[bool, bool, float]:
        return bool(self.misfit), bool(self.overflows or self.recoveries), self.error


def differences(before: Value, after: Value) -> list[ValueDifference]:
    """Compare two values, and return a difference for each tensor in them."""
    pending, found = [(before, after)], []
    for old, new in pending:
        if isinstance(old, Gap) or isinstance(new, Gap):
            found.append(_undecided(old, new))
        elif isinstance(old, Tensor) and isinstance(new, Tensor):
            found.append(_between_tensors(old, new))
        elif isinstance(old, list) and isinstance(new, list) and len(old) == len(new):
            pending += zip(old, new, strict=True)
        elif isinstance(old, list | Tensor) or isinstance(new, list | Tensor) or old != new:
            found.append(ValueDifference(misfit="it is another kind of value"))
    return found


def _undecided(old: Value, new: Value) -> ValueDifference:
    if isinstance(old, Gap):
        return ValueDifference() if old is new else ValueDifference(gap=old)
    assert isinstance(new, Gap)
    return ValueDifference(misfit=new.reason) if new.is_error else ValueDifference(gap=new)


def _between_tensors(old: Tensor, new: Tensor) -> ValueDifference:
    if old.shape != new.shape:
        shapes = f"{shape_text(old.shape)} to {shape_text(new.shape)}"
        return ValueDifference(misfit=f"its shape goes from {shapes}")
    if old.elements is new.elements and old.is_finite:
        return ValueDifference()
    arrays = _comparable(old.widened()), _comparable(new.widened())
    if old.is_finite and all(np.array_equal(*pair) for pair in _blocks(*arrays)):
        return ValueDifference()
    if old.is_finite and new.is_finite and arrays[0].dtype == arrays[1].dtype == np.float32:
        return _between_finite(*arrays, old.elements.largest or new.elements.largest)
    return _between_arrays(*arrays)


def _comparable(array: Array) -> Array:
    """Convert the dtypes that NumPy itself lacks to float32, which holds them all."""
    return array if array.dtype.isbuiltin == 1 else array.astype(np.float32)


def _blocks(old: Array, new: Array) -> Iterator[tuple[Array, Array]]:
    """Both in small pieces, so that a large weight needs no temporary of its own size."""
    old, new = old.reshape(-1), new.reshape(-1)
    return ((old[at : at + BLOCK], new[at : at + BLOCK]) for at in range(0, old.size, BLOCK))


def _between_finite(old: Array, new: Array, scale: float) -> ValueDifference:
    """The common case, with fewer passes over the arrays than `_between_arrays`."""
    largest, worst = -1.0, 0
    for number, (one, other) in enumerate(_blocks(old, new)):
        gaps = one - other
        if gaps[index := int(np.abs(gaps, out=gaps).argmax())] > largest:
            largest, worst = float(gaps[index]), number * BLOCK + index
    at = np.unravel_index(worst, old.shape)
    error = min(largest / scale, float(np.finfo(np.float32).max))
    return ValueDifference(error, element=tuple(map(int, at)), values=(str(old[at]), str(new[at])))


def _between_arrays(old: Array, new: Array) -> ValueDifference:
    was_finite = np.isfinite(old)
    is_finite = bool(was_finite.all())
    result = ValueDifference(is_finite=is_finite, is_blind=not is_finite and not was_finite.any())
    unequal = old != new
    if not is_finite:
        unequal &= ~(np.isnan(old) & np.isnan(new))
    if not unequal.any():
        return result
    both = was_finite & np.isfinite(new)
    kind = np.result_type(old, new, np.float32)
    gaps = np.where(both, np.abs(old.astype(kind, copy=False) - new), 0)
    scale = _largest(old, was_finite, kind) or _largest(new, both, kind) or 1.0
    error = min(float(gaps.max()) / scale, float(np.finfo(np.float32).max))
    if (unequal & both).any():
        # Large integers and tiny gaps can round away, and must still count.
        error = max(error, float(np.finfo(np.float64).tiny))
    special = unequal & ~both
    at = np.unravel_index(np.argmax(special if special.any() else gaps + unequal), old.shape)
    return result._replace(
        error=error,
        overflows=int(np.count_nonzero(special & was_finite)),
        recoveries=int(np.count_nonzero(special & ~was_finite)),
        element=tuple(map(int, at)),
        values=(str(old[at]), str(new[at])),
    )


def _largest(array: Array, where: Array, kind: np.dtype[np.generic]) -> float:
    return float(np.abs(array.astype(kind, copy=False)).max(where=where, initial=0))
