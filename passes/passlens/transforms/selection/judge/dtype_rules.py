"""The dtypes that the op judge asks of a float port under each precision mode, best first."""

from typing import Literal, NamedTuple

from passlens.engine.settings import Precision
from passlens.targets.table import MixList

F16, BF16, F32, HIF8 = "float16", "bfloat16", "float32", "hifloat8"
JUDGED_FLOATS = (F16, BF16, F32)
"""No precision mode changes any other dtype, not even int64 or float64."""

DtypeRule = Literal[
    "raise",
    "raise-or-lower",
    "fp16",
    "fp32",
    "cube",
    "cube-fp32-out",
    "white",
    "black",
    "gray",
    "no-kernel",
    "keep-dtype",
    "customized",
]

_NARROW: dict[Precision, str] = {
    "allow_fp32_to_bf16": BF16,
    "allow_mix_precision_bf16": BF16,
    "cube_hif8": HIF8,
    "mixed_hif8": HIF8,
}


class OpClass(NamedTuple):
    """What the precision modes want to know about a node."""

    is_cube: bool = False
    mix_list: MixList = "gray"
    states_dtypes: bool = False
    """It is a Cast of the model, or works on complex numbers."""
    has_no_kernel: bool = False
    keeps_dtype: bool = False
    """The user named it in `--keep_dtype`."""


def dtype_rule(precision: Precision, op: OpClass) -> DtypeRule:
    """Find the rule by which a node's float ports are judged."""
    if precision == "allow-fp16":
        return "raise-or-lower"
    if precision != "keep" and (op.keeps_dtype or op.states_dtypes):
        return "keep-dtype" if op.keeps_dtype else "raise-or-lower"
    if op.has_no_kernel and op.mix_list == "gray" and precision != "force-fp16":
        return "no-kernel"
    match precision:
        case "keep":
            return "raise"
        case "force-fp16":
            return "fp16"
        case "allow_fp32_to_fp16":
            return "cube" if op.is_cube else "raise-or-lower"
        case "allow_fp32_to_bf16":
            return "raise-or-lower"
        case "cube_fp16in_fp32out":
            return "cube-fp32-out" if op.is_cube else "fp32"
        case "cube_hif8":
            return "cube" if op.is_cube else "raise"
    return op.mix_list


def wanted_dtypes(
    rule: DtypeRule, precision: Precision, own: str, produced: str | None = None
) -> tuple[str, ...]:
    """List the dtypes that a float port accepts, best first.

    `own` is its dtype in the model. `produced` is what the producer of an input was judged to give.
    """
    narrow = _NARROW.get(precision, F16)
    half = (BF16 if own == BF16 else F16) if narrow == HIF8 else narrow
    lowered = () if own == F16 else (half,)
    wanted: tuple[str, ...]
    match rule:
        case "raise" | "black":
            wanted = (own, F32)
        case "fp16":
            wanted = (F16, F32)
        case "fp32" | "cube-fp32-out":
            wanted = (F32, F16)
        case "white":
            wanted = (narrow, half, F32)
        case "cube" if own == F32 or narrow == HIF8:
            wanted = (narrow, half, F32)
        case "gray" | "no-kernel" if produced in (*JUDGED_FLOATS, HIF8):
            first = (produced, half) if produced == HIF8 else (str(produced),)
            wanted = (*first, F32) if precision == "keep" else (*first, F32, half)
        case _:
            wanted = (own, F32) if precision == "keep" else (own, F32, *lowered)
    # A row that takes any dtype, as that of an op which the table lacks, has only the port's own.
    return tuple(dict.fromkeys([*wanted, own]))
