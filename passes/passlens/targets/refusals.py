"""Why an op cannot work in a format: a code and facts, from which the clause is made."""

from collections.abc import Callable, Mapping, Sequence
from functools import wraps
from typing import Any, Literal, NamedTuple, ParamSpec

from passlens.ir import Shape, formats
from passlens.ir.shapes import shape_text

P = ParamSpec("P")

Kind = Literal["unknown-op", "unaligned-channels", "broadcast", "no-kernel"]
"""Refusals of one kind have the same remedy."""

_CLAUSES: dict[str, Callable[..., str]] = {}


class Refusal(NamedTuple):
    kind: Kind
    code: str
    facts: Mapping[str, Any]

    @property
    def text(self) -> str:
        return _CLAUSES[self.code](**self.facts)

    def as_fact(self) -> dict[str, Any]:
        """The refusal as one fact of a step's reason; `clause_of` reads it."""
        return {"code": self.code, **self.facts}


def clause_of(fact: Mapping[str, Any]) -> str:
    facts = dict(fact)
    return _CLAUSES[facts.pop("code")](**facts)


def _refusal(kind: Kind) -> Callable[[Callable[P, str]], Callable[P, Refusal]]:
    """Declare a refusal. The function's name is its code, and its parameters are the facts."""

    def declare(clause: Callable[P, str]) -> Callable[P, Refusal]:
        code = clause.__name__.replace("_", "-")
        _CLAUSES[code] = clause

        @wraps(clause)
        def make(*_: P.args, **facts: P.kwargs) -> Refusal:
            return Refusal(kind, code, facts)

        return make

    return declare


@_refusal("unknown-op")
def unlisted_op(*, target: str, op: str) -> str:
    return f"{target} lists no kernel for {op}, so the default format is assumed"


@_refusal("unknown-op")
def unlisted_dtypes(*, target: str, op: str) -> str:
    return f"{target} lists no kernel for {op}, so the model's dtype is assumed"


@_refusal("no-kernel")
def no_such_dtype(*, target: str, op: str) -> str:
    return f"{target} has no such kernel for {op}"


@_refusal("no-kernel")
def works_on_tuple() -> str:
    return "it works on a tuple, whose elements stay unpacked"


@_refusal("no-kernel")
def other_formats_only(*, target: str, listed: Sequence[str]) -> str:
    names = sorted("the default format" if name == formats.DEFAULT else name for name in listed)
    return f"its kernels on {target} work only in {' or '.join(names) or 'other formats'}"


@_refusal("no-kernel")
def other_dtypes_only(*, format: str, dtypes: Sequence[str]) -> str:
    return f"its {format} kernels take only {' or '.join(dtypes)}"


@_refusal("no-kernel")
def other_shapes_only(*, format: str) -> str:
    return f"none of its {format} kernels fits its shapes"


@_refusal("no-kernel")
def mixed_block_sizes(*, smallest: int, largest: int) -> str:
    return f"its dtypes are packed in blocks of different sizes, {smallest} and {largest}"


@_refusal("no-kernel")
def scalars_only() -> str:
    return "it works on scalars"


@_refusal("no-kernel")
def unknown_rank() -> str:
    return "the rank of its tensors is not known"


@_refusal("no-kernel")
def wrong_rank(*, format: str, rank: int) -> str:
    return f"{format} does not hold tensors of rank {rank}"


@_refusal("broadcast")
def scalar_fills_padding(*, format: str, shape: Shape) -> str:
    return f"a scalar would fill the padding that {format} adds to {shape_text(tuple(shape))}"


@_refusal("no-kernel")
def padded_tiles(*, shape: Shape) -> str:
    return f"it takes FRACTAL_NZ only in whole tiles, and {shape_text(tuple(shape))} needs padding"


@_refusal("broadcast")
def cannot_broadcast(*, format: str, shapes: Sequence[Shape]) -> str:
    listed = " and ".join(shape_text(tuple(shape)) for shape in shapes)
    return f"it cannot broadcast {listed} in {format}"


@_refusal("no-kernel")
def no_axes() -> str:
    return "it has no explicit axes"


@_refusal("no-kernel")
def reduces_tiled_dim() -> str:
    return "it reduces one of the last two dims, which are tiled"


@_refusal("no-kernel")
def reduction_rank(*, format: str) -> str:
    return f"{format} needs a rank of 4 before and after the reduction"


@_refusal("no-kernel")
def reduces_blocked_axis(*, format: str, axis: str) -> str:
    return f"it reduces {axis}, which {format} cuts into blocks"


@_refusal("no-kernel")
def reduction_too_large(*, format: str) -> str:
    return f"without keep_dims, a reduction in {format} must be known to fit the unified buffer"


@_refusal("no-kernel")
def untested_format(*, format: str) -> str:
    return f"it is not known to work in {format}"


@_refusal("no-kernel")
def short_rank(*, format: str) -> str:
    return f"{format} needs all its tensors at full rank"


@_refusal("unaligned-channels")
def unaligned_pieces(*, channels: Sequence[int], c0: int) -> str:
    counts = ", ".join("?" if count < 0 else str(count) for count in channels)
    return f"its pieces have {counts} channels, and not every count is a multiple of {c0}"


@_refusal("unaligned-channels")
def unaligned_start(*, c0: int) -> str:
    return f"it is not known to start at a multiple of {c0} channels"


@_refusal("no-kernel")
def feature_maps_only() -> str:
    return "it works packed only on a rank-4 tensor in NC1HWC0"


@_refusal("no-kernel")
def unfit_origin(*, format: str, origin: str) -> str:
    return f"a tensor whose origin format is {origin} is never given {format}"


@_refusal("no-kernel")
def origins_differ(*, neighbours: str, own: str) -> str:
    return f"the tensor's origin format is {own} at this end of the edge, and {neighbours} there"


@_refusal("no-kernel")
def empty_tensor() -> str:
    return "one of its tensors is empty"


@_refusal("no-kernel")
def plain_cast(*, dtype: str) -> str:
    return f"a Cast from or to {dtype} stays in a plain format"
