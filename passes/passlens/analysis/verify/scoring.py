"""Scoring a prediction against a real compile, with a cause for every conversion."""

from collections.abc import Mapping
from typing import NamedTuple

from passlens.analysis.verify.differences import EXTRA, MISSED, difference
from passlens.analysis.verify.matching import match, moved
from passlens.analysis.verify.plans import Kind, Op, Plan, neighbours
from passlens.analysis.verify.report import Placed, Score
from passlens.conversions.cost import traffic
from passlens.ir import Port
from passlens.ir.shapes import shape_text

_MAX_READERS = 8


class Cause(NamedTuple):
    culprit: str | None
    code: str
    cause: str


def score(predicted: Plan, real: Plan, kind: Kind, causes: Mapping[str, Cause]) -> Score:
    """Match one kind of conversion. `causes` says why the prediction has each of its own."""
    ours, theirs = predicted.conversions(kind), real.conversions(kind)
    pairs = match(predicted, real, kind)
    found = set(pairs.values())
    extra, missed = [op for op in ours if op not in pairs], [op for op in theirs if op not in found]
    nearby = moved(extra, missed, predicted.by_name.keys() & real.by_name.keys())

    def known_as(op: Op) -> str:
        return next(iter(predicted.twins(op)), op).name if op not in own else op.name

    def placed(op: Op, twin: Op | None, cause: Cause) -> Placed:
        return Placed(
            node=op.name,
            real_node=twin.name if twin else None,
            op=op.op,
            change=" > ".join(op.change) if op.sides else "",
            tensor=shape_text(op.sides[1].shape) if op.sides else "",
            bytes=op.sides and traffic(op.op, *(Port(device=side) for side in op.sides)),
            time_us=twin.time_us if twin else None,
            producer=next(map(known_as, neighbours(op, "up")), None),
            readers=list(map(known_as, neighbours(op, "down")[:_MAX_READERS])),
            **cause._asdict(),
        )

    def unmatched(op: Op) -> Cause:
        code, cause, at = difference(op, *((real, EXTRA) if op in own else (predicted, MISSED)))
        if op in nearby:
            cause += f" {nearby[op].name} makes the same conversion there, one op away."
        is_ours = at in own or (at and predicted.twins(at))
        return Cause(known_as(at) if at and is_ours else None, code, cause)

    own = set(predicted.ops)
    total = len(ours) + len(theirs)
    return Score(
        real=len(theirs),
        predicted=len(ours),
        matched=len(pairs),
        f1=round(2 * len(pairs) / total, 4) if total else 1.0,
        missed=[placed(op, op, unmatched(op)) for op in missed],
        extra=[placed(op, None, unmatched(op)) for op in extra],
        matches=[placed(op, pairs[op], causes[op.name]) for op in ours if op in pairs],
    )
