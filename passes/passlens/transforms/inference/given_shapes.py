"""Whether a shape that the user gave can be that of the model's input.

A fixed dim may change, such as a batch or an image size: the ops that it does not fit then fail.
"""

from passlens.engine import PassError
from passlens.ir import Node, Shape
from passlens.ir.shapes import has_rank
from passlens.transforms.inference import reasons


def check_given_shape(data: Node, given: Shape) -> None:
    """Raise `PassError` if `given` has another rank, or its channels on the wrong side."""
    declared = data.outputs[0].shape if data.outputs else None
    if not declared or not has_rank(declared):
        return
    meant = _with_channels_moved(declared, given)
    if meant or len(declared) != len(given):
        why = reasons.shape_contradicts_model(
            node=data.name, declared=declared, given=given, meant=meant
        )
        raise PassError(data, why)


def _with_channels_moved(declared: Shape, given: Shape) -> Shape | None:
    """The given shape in the model's axis order, if it fits the model only in that order."""
    if len(given) != len(declared) or len(given) < 4:
        return None
    batch, *rest = given
    for axis, moved in ((1, (batch, rest[-1], *rest[:-1])), (-1, (batch, *rest[1:], rest[0]))):
        has_other_channels = min(declared[axis], given[axis]) >= 0 and declared[axis] != given[axis]
        if has_other_channels and declared[axis] == moved[axis] == min(
            d for d in declared[1:] if d >= 0
        ):
            return moved
    return None
