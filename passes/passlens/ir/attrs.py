"""Attribute values: JSON data, made immutable so that nodes can be shared and hashed."""

import math
from collections.abc import Iterator, Mapping
from typing import Any, NoReturn

import numpy as np


class Attrs(dict[str, Any]):
    """A read-only, hashable dict. Build one with `freeze`; derive one with `updated`."""

    __slots__ = ()

    def __hash__(self) -> int:  # type: ignore[override]
        return hash(frozenset(self.items()))

    def __reduce__(self) -> tuple[Any, ...]:
        return Attrs, (dict(self),)

    def updated(self, changes: Mapping[str, Any]) -> "Attrs":
        return Attrs({**self, **freeze(changes)}) or NO_ATTRS

    def without(self, *keys: str) -> "Attrs":
        return Attrs({key: value for key, value in self.items() if key not in keys}) or NO_ATTRS

    def _refuse(self, *args: Any, **kwargs: Any) -> NoReturn:
        raise TypeError("attributes are read-only; change them through the rewriter")

    __setitem__ = __delitem__ = __ior__ = _refuse
    clear = pop = popitem = setdefault = update = _refuse


NO_ATTRS = Attrs()
_FROZEN_TYPES = frozenset({str, int, bool, type(None), Attrs})


def freeze(value: Any) -> Any:
    """Turn lists into tuples and dicts into `Attrs`, at every depth.

    JSON has no infinity or NaN, so those become the strings that `float()` reads back.
    """
    if type(value) in _FROZEN_TYPES:
        return value
    if type(value) is np.ndarray and value.ndim and value.size and value.dtype.kind in "biuf":
        return _nested(value.ravel().tolist(), value.shape)
    if isinstance(value, list | tuple):
        kinds = set(map(type, value))
        if kinds <= _FROZEN_TYPES or (kinds == {float} and math.isfinite(sum(value))):
            return tuple(value)
        return tuple(map(freeze, value))
    if isinstance(value, float):
        return float(value) if math.isfinite(value) else str(float(value))
    if isinstance(value, Mapping):
        return Attrs({str(key): freeze(item) for key, item in value.items()}) or NO_ATTRS
    if isinstance(value, bytes):
        return value.decode(errors="backslashreplace")
    if isinstance(value, complex):
        return str(value)
    if hasattr(value, "tolist"):
        return freeze(value.tolist())
    raise TypeError(f"attributes and facts hold JSON values, not a {type(value).__name__}")


def _nested(numbers: list[Any], shape: tuple[int, ...]) -> tuple[Any, ...]:
    """Freeze the elements of an array all at once, which is far faster than row by row."""
    items: Iterator[Any] = iter(numbers if math.isfinite(sum(numbers)) else map(freeze, numbers))
    for length in shape[:0:-1]:
        items = zip(*[items] * length, strict=True)
    return tuple(items)


def decode_attrs(kind: type, value: Any) -> Attrs:
    """The `dec_hook` with which msgspec reads an `Attrs` field."""
    if kind is not Attrs or not isinstance(value, dict):
        raise TypeError(f"Expected `object`, got `{type(value).__name__}`")
    frozen: Attrs = freeze(value)
    return frozen
