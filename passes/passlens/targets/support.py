"""Whether a target has a kernel for a node's dtypes, and what follows if it has none."""

from typing import Literal, NamedTuple

from passlens.ops import lookup
from passlens.targets.candidates import Dtypes, dtype_options, is_listed, table_entry
from passlens.targets.operands import Request
from passlens.targets.table import Feature, Target

Status = Literal["cannot-compile", "ai-cpu", "no-row"]
"""From worst to least. `no-row` is a gap in our table, and says nothing about the chip."""

_CUBE_NEEDS: dict[str | None, Feature] = {"float32": "fp32-cube", "bfloat16": "bf16"}


class Gap(NamedTuple):
    """An op, or one dtype of it, for which a target has no kernel."""

    status: Status
    op: str
    dtype: str | None
    target: str

    @property
    def text(self) -> str:
        what = f"{self.op} in {self.dtype}" if self.dtype else self.op
        if self.status == "cannot-compile":
            return (
                f"This plan cannot compile: the matrix unit of {self.target} cannot run {what}."
                " Let it run in float16."
            )
        if self.status == "ai-cpu" and not self.dtype:
            return f"The real compile put {what} on the AI CPU."
        if self.status == "ai-cpu":
            return f"{self.target} has no AI Core kernel for {what}, so it falls to the AI CPU."
        return (
            f"PassLens has no row for {what} on {self.target}, and assumes that it runs"
            " unconverted. The chip may well have a kernel."
        )


def gap_of(target: Target, request: Request, dtypes: Dtypes) -> Gap | None:
    """Return what the target lacks to run a node in these dtypes, one for each position."""
    op = request.compiler_op or request.op
    if not is_listed(target, request):
        return Gap("no-row", op, None, target.name)
    entry = table_entry(target, request)
    # Only the main operand counts: the parser casts indices and the like as the kernel needs.
    main = 1 if lookup(request.op).base == "Select" else 0
    if entry.no_kernel or main >= len(dtypes) or (dtype := dtypes[main]) is None:
        return None
    if any(row[main] == dtype for row in dtype_options(target, request)):
        return None
    needed = _CUBE_NEEDS.get(dtype)
    if request.family == "convolution" and needed and needed not in target.features:
        return Gap("cannot-compile", op, dtype, target.name)
    return Gap("ai-cpu" if entry.complete else "no-row", op, dtype, target.name)
