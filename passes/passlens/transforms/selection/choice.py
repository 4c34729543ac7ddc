"""MindSpore's choice of a kernel, and what the op judge shares with it."""

from collections.abc import Sequence
from functools import lru_cache
from typing import Any, Literal, NamedTuple

from msgspec import Struct

from passlens.engine.settings import Pin, Precision
from passlens.errors import PassLensError
from passlens.ir import Port, formats
from passlens.ir.dtypes import is_float
from passlens.targets import Target
from passlens.targets.candidates import (
    Candidate,
    Dtypes,
    Layout,
    borrowed_candidates,
    candidates,
    dtype_options,
    format_objection,
    table_entry,
    uniform_candidate,
)
from passlens.targets.operands import Request
from passlens.transforms.selection.precision import Tier, dtype_tiers, pinned_rows
from passlens.transforms.selection.reasons import FormatRule
from passlens.transforms.selection.scoring import COUNTERS, Supply, deciding_counter, score

Rules = Literal["mindspore", "ge"]


class Policy(Struct, frozen=True):
    precision: Precision
    pin: Pin | None = None
    pretended_format: str | None = None
    keeps_dtypes: bool = False
    """The node was compiled before, so its dtypes are right even where the table lacks them."""


class Choice(NamedTuple):
    kernel: Candidate
    tier: Tier
    facts: dict[str, Any]
    """Those of the reason `kernel-chosen`, but for the node's name."""


@lru_cache(maxsize=4096)
def choose(
    target: Target, request: Request, supplies: tuple[Supply, ...], policy: Policy
) -> Choice:
    also = tuple(dict.fromkeys(Layout.of(supply.port) for supply in supplies))
    tier, offered = _legal_kernels(target, request, also, policy)
    if policy.pin and policy.pin.format:
        offered = in_format(target, request, offered, policy.pin.format)
    elif supplies and table_entry(target, request).pattern == "agnostic":
        first = request.positions[0]
        offered = [each for each in offered if Layout.of(each.ports[first]) == also[0]] or offered[
            :1
        ]
    scores = [score(request, candidate, supplies) for candidate in offered]
    kernel = offered[scores.index(max(scores))]
    facts = chosen_facts(target, request, policy, offered, scores, kernel) | {
        "listed": request.op in target.ops,
        "format_rule": _format_rule(target, request, policy, len(offered)),
        "dtypes": tier,
        "decided_by": deciding_counter(scores),
        "counters": COUNTERS,
    }
    return Choice(kernel, tier, facts)


def chosen_facts(
    target: Target,
    request: Request,
    policy: Policy,
    offered: Sequence[Candidate],
    scores: Sequence[tuple[int, ...]],
    kernel: Candidate,
) -> dict[str, Any]:
    """The facts of `kernel-chosen` that do not depend on the rules."""
    main = main_port_of(request, kernel)
    return {
        "op": request.op,
        "target": target.name,
        "precision": policy.precision,
        "model_dtype": main.dtype,
        "runs_as": str(main.physical),
        "evidence": kernel.evidence,
        "candidates": [
            {**_sides(request, each), "scores": points, "chosen": each is kernel}
            for each, points in zip(offered, scores, strict=True)
        ],
    }


def pretended_candidates(
    target: Target, request: Request, rows: list[Dtypes], format: str | None
) -> list[Candidate]:
    kernels = (uniform_candidate(target, request, row, Layout(format)) for row in rows if format)
    return [kernel for kernel in kernels if kernel]


def pinned_dtypes(logical: Dtypes, dtype: str) -> Dtypes:
    """The dtypes of a node that is pinned to one for which it has no row."""
    is_alike = is_float if is_float(logical[0]) else {logical[0]}.__contains__
    return tuple([dtype if is_alike(was) else was for was in logical])


def _legal_kernels(
    target: Target, request: Request, also: tuple[Layout, ...], policy: Policy
) -> tuple[Tier, list[Candidate]]:
    logical = tuple([request.ports[position].dtype for position in request.positions])
    options = dtype_options(target, request)
    tiers = dtype_tiers(logical, options, policy.precision)
    if policy.pin and (dtype := policy.pin.dtype):
        tiers = iter([("pinned", pinned_rows(logical, options, dtype))])
        logical = pinned_dtypes(logical, dtype)
    elif policy.keeps_dtypes:
        tiers = iter([("exact", [logical])])
    elif request.op == "Cast" and policy.precision == "force-fp16":
        # A Cast in the model is itself a statement about precision.
        tiers = dtype_tiers(logical, options, "allow-fp16")
    for tier, rows in tiers:
        if offered := [each for row in rows for each in candidates(target, request, row, also)]:
            pretended = pretended_candidates(target, request, rows, policy.pretended_format)
            return tier, list(dict.fromkeys(offered + pretended))
    pretended = pretended_candidates(target, request, [logical], policy.pretended_format)
    if policy.keeps_dtypes and (borrowed := borrowed_candidates(target, request, logical)):
        return "borrowed", [*borrowed, *pretended]
    return "fallback", pretended_candidates(target, request, [logical], formats.DEFAULT) + pretended


def main_port_of(request: Request, candidate: Candidate) -> Port:
    """The tensor by whose format a kernel goes: its first output, or else its first input."""
    return candidate.ports[request.input_count if len(request.ports) > request.input_count else 0]


def in_format(
    target: Target, request: Request, offered: list[Candidate], format: str
) -> list[Candidate]:
    is_plain = format in formats.COMMON or format == formats.DEFAULT
    ports = [main_port_of(request, candidate) for candidate in offered]
    fits = [port.physical.format == format or (is_plain and port.is_default) for port in ports]
    if not any(fits):
        refusal = format_objection(target, request, format)
        why = refusal.text if refusal else "none has its dtypes and shapes"
        raise PassLensError(
            f"{request.op} cannot be pinned to {format}: {why}. Pretend that it supports the"
            " format to see what that would change."
        )
    return [candidate for candidate, fit in zip(offered, fits, strict=True) if fit]


def _sides(request: Request, candidate: Candidate) -> dict[str, Any]:
    texts = {at: str(candidate.ports[at].physical) for at in request.positions}
    return {
        "inputs": [text for at, text in texts.items() if at < request.input_count],
        "outputs": [text for at, text in texts.items() if at >= request.input_count],
        "evidence": candidate.evidence,
    }


def _format_rule(target: Target, request: Request, policy: Policy, count: int) -> FormatRule:
    """What settled the format of a kernel that was one of `count` candidates."""
    entry = table_entry(target, request)
    if policy.pin and policy.pin.format:
        return "pinned"
    if count > 1:
        return "scores"
    return "format-agnostic" if entry.pattern == "agnostic" else "only-format"
