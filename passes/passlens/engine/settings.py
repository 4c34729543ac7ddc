"""Everything that decides a run, besides its graph. A trace keeps it, so a run can be repeated."""

from typing import Literal

from msgspec import Struct

from passlens.engine.atc_options import AtcOptions
from passlens.engine.numeric_options import NumericOptions
from passlens.errors import UsageError, unknown_name
from passlens.targets.table import Feature, Target

Precision = Literal[
    "keep",
    "allow-fp16",
    "force-fp16",
    "allow_fp32_to_fp16",
    "allow_fp32_to_bf16",
    "cube_fp16in_fp32out",
    "allow_mix_precision",
    "allow_mix_precision_bf16",
    "cube_hif8",
    "mixed_hif8",
]

PRECISIONS: dict[Precision, str] = {
    "keep": "Never narrow a dtype. atc calls this must_keep_origin_dtype, or origin.",
    "allow-fp16": "Narrow only where no kernel takes the model's dtype.",
    "force-fp16": "Take an fp16 kernel wherever there is one. This is atc's default.",
    "allow_fp32_to_fp16": "Convolutions and products take fp16. Others narrow only if they must.",
    "allow_fp32_to_bf16": "Narrow to bf16 only where no kernel takes the model's dtype.",
    "cube_fp16in_fp32out": "Convolutions and products read fp16. All else takes fp32 if it can.",
    "allow_mix_precision": "White ops take fp16, black ops keep their dtype, gray ops follow.",
    "allow_mix_precision_bf16": "White ops take bf16, black ops keep their dtype, gray ops follow.",
    "cube_hif8": "Convolutions and products take hifloat8. Other ops keep their dtype.",
    "mixed_hif8": "White ops take hifloat8, black ops keep their dtype, gray ops follow.",
}

_SPELLINGS: dict[str, Precision] = {name.replace("-", "_"): name for name in PRECISIONS} | {
    "must_keep_origin_dtype": "keep",
    "origin": "keep",
    "fp16": "force-fp16",
    "force_fp32": "cube_fp16in_fp32out",
    "allow_mix_precision_fp16": "allow_mix_precision",
    "mixed_float16": "allow_mix_precision",
    "mixed_bfloat16": "allow_mix_precision_bf16",
}


def parse_precision(text: str) -> Precision:
    """Read one of our names, or a value of atc's `--precision_mode` or `--precision_mode_v2`."""
    if precision := _SPELLINGS.get(text.strip().lower().replace("-", "_")):
        return precision
    synonyms = [name for name, mode in _SPELLINGS.items() if name != mode.replace("-", "_")]
    raise UsageError(unknown_name("precision", text, [*PRECISIONS, *synonyms]), field="precision")


_NEEDED_FEATURES: dict[Precision, Feature] = {
    "allow_fp32_to_bf16": "bf16",
    "allow_mix_precision_bf16": "bf16",
    "cube_hif8": "hif8",
    "mixed_hif8": "hif8",
}


def check_precision(precision: Precision, target: Target) -> None:
    """Refuse a mode that needs a dtype which the chip lacks, as atc does."""
    if (feature := _NEEDED_FEATURES.get(precision)) and feature not in target.features:
        message = f"{precision} needs a chip with {feature}, which {target.name} does not have"
        raise UsageError(message, field="precision")


class Pin(Struct, frozen=True, omit_defaults=True):
    """The format, dtype or both in which a node's kernel must work."""

    format: str | None = None
    dtype: str | None = None

    def __str__(self) -> str:
        return " ".join(filter(None, (self.format, self.dtype)))


class Fork(Struct, frozen=True):
    """The first `step` steps of a run use the settings of the run that it was forked from."""

    step: int
    settings: "Settings"


class Settings(Struct, frozen=True, kw_only=True):
    pipeline: str | None = None
    passes: tuple[str, ...] = ()
    """Each as `name{key=value}`; `a+b` runs both in one visit of each node."""
    target: str = "ascend910"
    precision: Precision = "allow-fp16"
    shapes: dict[str, tuple[int, ...]] = {}
    """Shapes for graph inputs, by name."""
    pins: dict[str, Pin] = {}
    pin_patterns: tuple[str, ...] = ()
    """The keys of `pins` that are patterns, and not the name of one node."""
    supports: dict[str, str] = {}
    """By node name, a format that its kernel is pretended to support."""
    verify_each: bool = False
    numerics: NumericOptions | None = None
    fork: Fork | None = None
    atc: AtcOptions = AtcOptions()
