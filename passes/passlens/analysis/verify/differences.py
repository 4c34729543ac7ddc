"""Why one compile has a conversion that the other lacks."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from passlens.analysis.verify.plans import Op, Plan, layout, neighbours
from passlens.ir import Device
from passlens.ir.shapes import element_count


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
    there = sides.there
    if conversion.sides:
        have, want = conversion.sides
        for op in readers:
            yield from _end_differs(conversion, op, "reads", want, other.twins(op), sides)
        for op in producers:
            yield from _end_differs(conversion, op, "writes", have, other.twins(op), sides)
    for producer in producers:
        for reader in readers:
            if producer.computes and set(other.twins(producer)) & set(other.twins(reader)):
                both = f"{_title(producer)} and {_title(reader)}"
                yield Difference("fused", f"In {there}, {both} are one kernel.", reader)
    for op in (*readers, *producers):
        if op.computes and not other.twins(op):
            lacks = "has no such op" if other.has_edges else "runs no task for it"
            yield Difference("op-absent", f"It serves {_title(op)}, and {there} {lacks}.", op)


def absorbs(op: Op, conversion: str) -> bool:
    """Whether the real compiler fused a conversion into the op, which it then names after both."""
    return op.kind is None and f"trans_{conversion}_" in op.name


def _end_differs(
    conversion: Op, op: Op, verb: str, tensor: Device, twins: Sequence[Op], sides: Sides
) -> Iterator[Difference]:
    """An op differs if, in the other compile, fewer of its tensors are like the converted one."""
    least = min(element_count(side.shape) or 0 for side in conversion.sides or ())

    def tensors(ops: Sequence[Op]) -> list[Device]:
        """Without those that are too small to be the converted one, such as a bias."""
        found = (ops[0].inputs if verb == "reads" else ops[-1].outputs) if ops else ()
        return [each for each in found if (element_count(each.shape) or least) >= least]

    trait, ours, theirs = _trait(conversion, tensor), tensors([op]), tensors(twins)
    unlike = [each for each in theirs if _trait(conversion, each) != trait]
    expected = sum(_trait(conversion, each) == trait for each in ours)
    if not unlike or len(theirs) - len(unlike) >= (expected if len(ours) == len(theirs) else 1):
        return
    cause = f"{_title(op)} {verb} {_word(conversion, tensor)} in {sides.here}"
    if any(absorbs(twin, conversion.op) for twin in twins):
        yield Difference("absorbed", f"{cause}. In {sides.there} it converts by itself.", op)
    code = "dtype-differs" if conversion.kind == "Cast" else "format-differs"
    yield Difference(code, f"{cause}, but {_word(conversion, unlike[0])} in {sides.there}.", op)


def _trait(conversion: Op, tensor: Device) -> str | None:
    return tensor.dtype if conversion.kind == "Cast" else layout(tensor)


def _word(conversion: Op, tensor: Device) -> str:
    return str(tensor.dtype) if conversion.kind == "Cast" else tensor.format


def _title(op: Op) -> str:
    name = op.name if op.name in op.names or not op.names or not op.computes else min(op.names)
    return f"{name} ({op.op})" if op.op else name
