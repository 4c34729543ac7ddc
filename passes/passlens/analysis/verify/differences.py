"""Why one compile has a conversion that the other lacks."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from passlens.analysis.verify.plans import Op, Plan, layout, neighbours
from passlens.ir import Device


class Difference(NamedTuple):
    code: str
    cause: str
    op: Op | None = None
    """The op beside the conversion that the two compiles treat differently."""


class Sides(NamedTuple):
    """What to call the compile that has the conversion, and the one that lacks it."""

    here: str
    there: str


MISSED = Sides("the real compile", "the prediction")
EXTRA = Sides("the prediction", "the real compile")


def difference(conversion: Op, other: Plan, sides: Sides) -> Difference:
    """Compare the ops on either side of a conversion with the same ops in the other compile."""
    unknown = f"No op beside it is known to differ in {sides.there}, which does without it here."
    return next(_differences(conversion, other, sides), Difference("placed-elsewhere", unknown))


def _differences(conversion: Op, other: Plan, sides: Sides) -> Iterator[Difference]:
    producers, readers = neighbours(conversion, "up"), neighbours(conversion, "down")
    here, there = sides
    for producer in producers:
        for reader in readers:
            if producer.computes and set(other.twins(producer)) & set(other.twins(reader)):
                both = f"{_title(producer)} and {_title(reader)}"
                yield Difference("fused", f"In {there}, {both} are one kernel.", reader)
    if conversion.sides:
        have, want = conversion.sides
        ends = [(op, want, "reads") for op in readers] + [(op, have, "writes") for op in producers]
        for op, tensor, verb in ends:
            twins = other.twins(op)
            theirs = _tensors(twins, verb)
            cause = f"{_title(op)} {verb} {_word(conversion, tensor)} in {here}"
            traits = [_trait(conversion, each) for each in theirs]
            ours = [_trait(conversion, each) for each in _tensors([op], verb)]
            # An op with several operands differs if fewer of them are like this one.
            trait = _trait(conversion, tensor)
            has_fewer = len(ours) == len(traits) and traits.count(trait) < ours.count(trait)
            if not theirs or (trait in traits and not has_fewer):
                continue
            if any(absorbs(twin, conversion.op) for twin in twins):
                yield Difference("absorbed", f"{cause}. In {there} it converts by itself.", op)
            instead = next(each for each in theirs if _trait(conversion, each) != trait)
            code = "dtype-differs" if conversion.kind == "Cast" else "format-differs"
            yield Difference(code, f"{cause}, but {_word(conversion, instead)} in {there}.", op)
    for op in (*readers, *producers):
        if op.computes and not other.twins(op):
            lacks = "has no such op" if other.has_edges else "runs no task for it"
            yield Difference("op-absent", f"It serves {_title(op)}, and {there} {lacks}.", op)


def absorbs(op: Op, conversion: str) -> bool:
    """Whether the real compiler fused a conversion into the op, which it then names after both."""
    return op.kind is None and f"trans_{conversion}_" in op.name


def _tensors(twins: Sequence[Op], verb: str) -> Sequence[Device]:
    if not twins:
        return ()
    return twins[0].inputs if verb == "reads" else twins[-1].outputs


def _trait(conversion: Op, tensor: Device) -> str | None:
    return tensor.dtype if conversion.kind == "Cast" else layout(tensor)


def _word(conversion: Op, tensor: Device) -> str:
    return str(tensor.dtype) if conversion.kind == "Cast" else tensor.format


def _title(op: Op) -> str:
    name = op.name if op.name in op.names or not op.names or not op.computes else min(op.names)
    return f"{name} ({op.op})" if op.op else name
