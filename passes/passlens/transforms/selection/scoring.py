"""MindSpore's five counters. They are compared in order, and the earliest candidate wins a tie."""

from msgspec import Struct

from passlens.ir import Port, formats
from passlens.ir.shapes import has_rank
from passlens.targets.candidates import Candidate
from passlens.targets.operands import Request

COUNTERS = ("input dtype", "input format", "preferred format", "default format", "output dtype")

FEATURE_MAP, WEIGHT, UNDECIDED = 10, 2, 1
"""What an input counts for. A weight is undecided until its first reader gives it a kernel."""

Scores = tuple[int, int, int, int, int]


class Supply(Struct, frozen=True):
    """What the producer of one input gives."""

    port: Port
    worth: int

    @property
    def format(self) -> str:
        return _format(self.port)


def preferred_format(supplies: tuple[Supply, ...]) -> str:
    preferred, is_set = "NC1HWC0", False
    for supply in supplies:
        if not is_set and supply.worth == FEATURE_MAP and supply.format in formats.SPECIAL:
            preferred, is_set = supply.format, True
        if supply.format not in (preferred, formats.DEFAULT):
            preferred = formats.DEFAULT
    ranks = {len(supply.port.shape) for supply in supplies if has_rank(supply.port.shape)}
    if preferred == "FRACTAL_NZ" or ranks <= {0, 1, 4}:
        return preferred
    return "NDC1HWC0" if 5 in ranks else formats.DEFAULT


def score(request: Request, candidate: Candidate, supplies: tuple[Supply, ...]) -> Scores:
    preferred = preferred_format(supplies)
    ports = [candidate.ports[position] for position in request.positions]
    inputs, outputs = list(zip(ports, supplies, strict=False)), ports[len(supplies) :]
    return (
        sum(s.worth for port, s in inputs if port.physical.dtype == s.port.physical.dtype),
        sum(s.worth for port, s in inputs if _format(port) == s.format),
        sum(s.worth for port, s in inputs if _format(port) == preferred)
        + sum(_format(port) == preferred for port in outputs),
        sum(s.worth for port, s in inputs if port.is_default or _format(port) == "NCDHW"),
        sum(port.physical.dtype == port.dtype for port in outputs),
    )


def deciding_counter(scores: list[Scores]) -> str | None:
    """The counter on which the runner-up lost; None for a lone candidate or a tie."""
    best, *others = sorted(scores, reverse=True)
    runner_up = others[0] if others else best
    return next(
        (name for name, a, b in zip(COUNTERS, best, runner_up, strict=True) if a != b), None
    )


def _format(port: Port) -> str:
    return formats.DEFAULT if port.is_default else port.physical.format
