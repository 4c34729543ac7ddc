"""The sentences of a step at which the numeric check ends a run."""

from collections.abc import Sequence
from typing import Literal

from passlens.engine.reasons import VALUES, reason
from passlens.ir.shapes import shape_text

Side = Literal["input", "output", "node"]


@reason("numbers-changed", private=(VALUES, "misfit"))
def numbers_changed(
    *,
    compared: str,
    side: Side,
    port: int | None,
    exactness: str,
    bound: float,
    error: float,
    misfit: str | None,
    involves_inf_or_nan: bool,
    element: Sequence[int] | None,
    values: Sequence[str] | None,
    with_small_numbers: bool,
) -> str:
    """`values` has the worst `element` before and after the step, as text since it may be NaN."""
    place = place_text(compared, side, port)
    if element is None:
        change = f"breaks {place}: {misfit}" if misfit else f"breaks {place}"
    else:
        amount = "" if involves_inf_or_nan else f" by {error_text(error)}"
        example = "differs" if values is None else f"was {values[0]} and is {values[1]}"
        change = f"changes {place}{amount}: element {shape_text(tuple(element))} {example}"
    claim = "be exact" if exactness == "exact" else f"stay within {bound:g}"
    text = f"The step must {claim}, but it {change}."
    if with_small_numbers:
        text += " This shows once small numbers stand in for the inf and NaN that reach it."
    return text


@reason("check-stopped")
def check_stopped(*, limit: str, is_memory: bool) -> str:
    why = "there is not enough memory" if is_memory else limit
    return f"The run was stopped in the numeric check, through no fault of this step: {why}."


def place_text(node: str, side: Side, port: int | None) -> str:
    if side == "node":
        return node
    return f"the {side} of {node}" if port is None else f"{side} {port} of {node}"


def error_text(error: float) -> str:
    return f"{error:.2g} of its largest magnitude"
