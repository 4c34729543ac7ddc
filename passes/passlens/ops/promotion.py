"""MindSpore's implicit type promotion, as release 2.10 applies it."""

from collections.abc import Iterable

_INTEGERS = ("int8", "uint8", "int16", "int32", "int64")
_LADDER = (*_INTEGERS, "float16", "bfloat16", "float32", "float64", "complex64", "complex128")
# Neither of these pairs holds the other, so both go up.
_WIDER = {
    frozenset({"int8", "uint8"}): "int16",
    frozenset({"float16", "bfloat16"}): "float32",
    frozenset({"float64", "complex64"}): "complex128",
}


class PromotionError(ValueError):
    """Its arguments are the two dtypes that have no common one."""


def promote(tensors: Iterable[str], scalars: Iterable[str] = ()) -> str:
    """The dtype that a group is cast to. Only a scalar's kind counts, not its width."""
    # Highest first, so that the order of the arguments cannot matter.
    result, *others = sorted(set(tensors), key=_height, reverse=True)
    for dtype in others:
        result = _with_tensor(result, dtype)
    for dtype in scalars:
        result = _with_scalar(result, dtype)
    return result


def _height(dtype: str) -> tuple[int, str]:
    return _LADDER.index(dtype) if dtype in _LADDER else -1, dtype


def _with_tensor(first: str, second: str) -> str:
    if "string" in (first, second):
        raise PromotionError(first, second)
    if first == second or "bool" in (first, second):
        return second if first == "bool" else first
    if first not in _LADDER or second not in _LADDER:
        raise PromotionError(first, second)
    return _WIDER.get(frozenset({first, second})) or max(first, second, key=_height)


def _with_scalar(tensor: str, scalar: str) -> str:
    if scalar == "bool":
        return tensor
    if tensor != "bool" and tensor not in _LADDER:
        raise PromotionError(tensor, scalar)
    if "int" in scalar:
        return "int64" if tensor == "bool" else tensor
    if "float" in scalar:
        return "float32" if tensor == "bool" or tensor in _INTEGERS else tensor
    raise PromotionError(tensor, scalar)
