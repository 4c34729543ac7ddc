"""The reasons of the passes that choose kernels."""

from collections.abc import Mapping, Sequence
from typing import Any, Literal

from passlens.engine.reasons import reason
from passlens.targets.refusals import clause_of
from passlens.transforms.selection.precision import Tier
from passlens.wording import counted

FormatRule = Literal["pinned", "scores", "not-heavy", "format-agnostic", "only-format"]


@reason("kernel-chosen")
def kernel_chosen(
    *,
    node: str,
    op: str,
    target: str,
    listed: bool,
    precision: str,
    model_dtype: str | None,
    runs_as: str,
    format_rule: FormatRule,
    dtypes: Tier,
    evidence: str,
    decided_by: str | None,
    counters: Sequence[str],
    candidates: Sequence[Mapping[str, Any]],
) -> str:
    why_dtype = {
        "exact": f"{precision} keeps the model's {model_dtype}, since a kernel takes it",
        "raised": f"{op} has no kernel for the model's dtypes, so they are widened",
        "reduced": f"{op} has no kernel for the model's dtypes, so they are narrowed",
        "forced": "force-fp16 takes a float16 kernel wherever there is one",
        "pinned": "its dtype is pinned",
        "borrowed": f"it keeps its dtypes, and takes the formats of {op}",
        "fallback": f"{target} has no kernel that fits, so a plain CPU kernel is assumed",
    }[dtypes]
    if not listed:
        why_dtype = f"{target} lists no kernel for {op}, so a plain one is assumed"
    why_format = {
        "pinned": "its format is pinned",
        "scores": f"it is the first of {len(candidates)} with equal scores",
        "not-heavy": "only a heavy op starts out in a packed format",
        "format-agnostic": "it works in whatever format it is given",
        "only-format": "no other format is on offer",
    }[format_rule]
    if format_rule == "scores" and decided_by:
        why_format = f"it beats {counted(len(candidates) - 1, 'other')} on the {decided_by} counter"
    return f"{node} runs as {runs_as}: {why_dtype}; {why_format}."


@reason("tuple-operand")
def tuple_operand(*, node: str) -> str:
    return f"{node} works on a tuple, whose elements keep their default format."


@reason("format-spread")
def format_spread(*, node: str, format: str, heavy: str, through: str | None, evidence: str) -> str:
    text = f"{node} can work in {format}, and takes it from {heavy}"
    return f"{text}, through {through}." if through else f"{text}."


@reason("format-refused")
def format_refused(
    *, node: str, format: str, heavy: str, neighbour: str, refusal: Mapping[str, Any] | None
) -> str:
    why = "no kernel with its dtypes lays this tensor out the same way"
    if refusal:
        why = clause_of(refusal)
    return f"{node} cannot take {format} from {neighbour}: {why}."


@reason("fewer-bytes")
def fewer_bytes(*, node: str, greedy: str, optimal: str, companions: int, saving: int) -> str:
    text = f"{node} works in {optimal} instead of {greedy}"
    if companions:
        text += f", with {counted(companions, 'more op')} near it"
    return f"{text}, which saves {saving:,} bytes of conversions per inference."


@reason("no-saving")
def no_saving(*, node: str, greedy: str, optimal: str) -> str:
    return (
        f"{node} keeps {greedy}: {optimal} needs fewer conversions at first, but no fewer once"
        " they are cleaned up."
    )


@reason("conversion-removed")
def conversion_removed(*, node: str) -> str:
    return f"{node} was inserted by a compiler, and is planned anew."


@reason("formats-removed")
def formats_removed(*, node: str) -> str:
    return f"{node} gives up its device formats, and keeps its dtypes."
