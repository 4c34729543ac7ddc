"""The reasons of the passes that choose kernels."""

from collections.abc import Mapping, Sequence
from functools import lru_cache
from typing import Any, Literal

from passlens.engine.reasons import reason
from passlens.targets.refusals import clause_of
from passlens.transforms.selection.judge.dtype_rules import DtypeRule
from passlens.transforms.selection.precision import Tier
from passlens.wording import counted

FormatRule = Literal[
    "pinned", "scores", "heavy", "not-heavy", "packed-input", "format-agnostic", "only-format"
]


_DTYPE_RULES: dict[DtypeRule, str] = {
    "fp32": "{mode} takes a float32 kernel if there is one, and else a float16 one",
    "cube": "{mode} narrows the ops of the matrix unit",
    "cube-fp32-out": "{mode} lets the matrix unit read float16 and write float32 where it can",
    "white": "{op} is on the white list of {mode}",
    "black": "{op} is on the black list of {mode}, and is never narrowed",
    "gray": "{op} is on neither list of {mode}, so it follows its producer where it can",
    "no-kernel": "{op} runs no kernel, so it follows its producer",
    "keep-dtype": "keep_dtype names it, so it is narrowed only if it must be",
    "customized": "customize_dtypes gives its dtypes",
}
_WORTH_NAMING = ("black", "gray", "keep-dtype", "customized")
"""These explain a node that keeps the model's dtypes, too."""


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
    filters: Sequence[Mapping[str, Any]] = (),
    dtype_rule: DtypeRule | None = None,
) -> str:
    why_dtype = _why_dtype(
        op, target, listed, precision, model_dtype, dtypes, dtype_rule, has_counters=bool(counters)
    )
    why_format = _why_format(format_rule, len(candidates), decided_by)
    return f"{node} runs as {runs_as}: {why_dtype}; {why_format}."


@lru_cache(maxsize=1024)
def _why_dtype(
    op: str,
    target: str,
    listed: bool,
    precision: str,
    model_dtype: str | None,
    dtypes: Tier,
    dtype_rule: DtypeRule | None,
    *,
    has_counters: bool,
) -> str:
    if not listed:
        return f"{target} lists no kernel for {op}, so a plain one is assumed"
    if dtypes == "fallback" and not has_counters:  # the op judge, which has no counters
        return f"{target} has no row that {precision} allows, so a plain kernel is assumed"
    why = {
        "exact": f"{precision} keeps the model's {model_dtype}, since a kernel takes it",
        "raised": f"{op} has no kernel for the model's dtypes, so they are widened",
        "reduced": f"{op} has no kernel for the model's dtypes, so they are narrowed",
        "forced": "force-fp16 takes a float16 kernel wherever there is one",
        "pinned": "its dtype is pinned",
        "borrowed": f"it keeps its dtypes, and takes the formats of {op}",
        "fallback": f"{target} has no kernel that fits, so a plain CPU kernel is assumed",
    }[dtypes]
    if dtype_rule and (dtypes != "exact" or dtype_rule in _WORTH_NAMING):
        return _DTYPE_RULES.get(dtype_rule, why).format(mode=precision, op=op)
    return why


@lru_cache(maxsize=1024)
def _why_format(rule: FormatRule, candidates: int, decided_by: str | None) -> str:
    if rule == "scores" and decided_by:
        return f"it beats {counted(candidates - 1, 'other')} on the {decided_by} counter"
    return {
        "pinned": "its format is pinned",
        "scores": f"it is the first of {candidates} with equal scores",
        "heavy": "a heavy op takes a packed format if it has one",
        "packed-input": "a graph input is handed to it in that format",
        "not-heavy": "only a heavy op starts out in a packed format",
        "format-agnostic": "it works in whatever format it is given",
        "only-format": "no other format is on offer",
    }[rule]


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


@reason("not-a-seed")
def not_a_seed(*, node: str, format: str) -> str:
    return f"{node} does not spread {format}: a cube op with float32 input and output never does."


@reason("weight-holds-format")
def weight_holds_format(*, node: str, format: str, reader: str) -> str:
    return f"{node} does not pass {format} on to its other readers, since {reader} cannot take it."


@reason("cube-c0")
def cube_c0(*, node: str, c0: int) -> str:
    return f"{node} runs on the matrix unit in float32, which reads blocks of {c0} channels."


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
