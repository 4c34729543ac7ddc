"""Editing one input of a node that has thousands, such as a wide Concat.

A pass makes a step for each input, and the trace keeps every version of the node. With plain
tuples, time and memory would grow with the square of the width.
"""

from collections.abc import Iterator, Sequence
from itertools import chain, compress, count
from operator import is_not
from typing import Any, TypeVar, cast

T = TypeVar("T")

WIDE = 256
"""The most items that are copied for an edit."""
_CHUNK = 64


class WideTuple(Sequence[Any]):
    """Stands in for a long tuple, and shares all but one chunk with its previous version."""

    __slots__ = ("_chunks", "_length")

    def __init__(self, chunks: tuple[tuple[Any, ...], ...], length: int) -> None:
        self._chunks, self._length = chunks, length

    def __len__(self) -> int:
        return self._length

    def __iter__(self) -> Iterator[Any]:
        return chain.from_iterable(self._chunks)

    def __reversed__(self) -> Iterator[Any]:
        return iter(tuple(self)[::-1])

    def __getitem__(self, index: int | slice) -> Any:
        if isinstance(index, slice):
            return tuple(map(self.__getitem__, range(self._length)[index]))
        chunk, offset = divmod(range(self._length)[index], _CHUNK)
        return self._chunks[chunk][offset]

    def __eq__(self, other: object) -> bool:
        if isinstance(other, WideTuple):
            return self._chunks == other._chunks
        return tuple(self) == other

    def __hash__(self) -> int:
        return hash(tuple(self))

    def __add__(self, other: Sequence[Any]) -> tuple[Any, ...]:
        return *self, *other

    def __radd__(self, other: Sequence[Any]) -> tuple[Any, ...]:
        return *other, *self

    def __repr__(self) -> str:
        return repr(tuple(self))


def with_item(items: tuple[T, ...], index: int, item: T) -> tuple[T, ...]:
    """Return the items with one replaced. A long result is a `WideTuple`."""
    if (length := len(items)) <= WIDE:
        edited = list(items)
        edited[index] = item
        return tuple(edited)
    chunks = list(_chunks_of(items))
    chunk, offset = divmod(range(length)[index], _CHUNK)
    chunks[chunk] = with_item(chunks[chunk], offset, item)
    return cast(tuple[T, ...], WideTuple(tuple(chunks), length))


def replaced_positions(old: Sequence[object], new: Sequence[object]) -> Sequence[int]:
    """Return the positions at which two versions of a node's ports differ, and perhaps more."""
    if len(old) != len(new) or len(new) < 4:
        return range(max(len(old), len(new)))
    if isinstance(old, WideTuple) and isinstance(new, WideTuple):
        return [
            chunk * _CHUNK + offset
            for chunk in _not_shared(old._chunks, new._chunks)
            for offset in _not_shared(old._chunks[chunk], new._chunks[chunk])
        ]
    return list(_not_shared(old, new))


def as_tuple(value: object) -> tuple[Any, ...]:
    """The `enc_hook` with which msgspec writes a `WideTuple`."""
    if not isinstance(value, WideTuple):
        raise TypeError(f"Encoding objects of type {type(value).__name__} is unsupported")
    return tuple(value)


def _chunks_of(items: Sequence[Any]) -> Sequence[tuple[Any, ...]]:
    if isinstance(items, WideTuple):
        return items._chunks
    return [tuple(items[start : start + _CHUNK]) for start in range(0, len(items), _CHUNK)]


def _not_shared(old: Sequence[object], new: Sequence[object]) -> Iterator[int]:
    return compress(count(), map(is_not, old, new))
