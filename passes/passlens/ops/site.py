"""What a shape rule sees of a node. It is hashable, so each distinct case is inferred once."""

from collections.abc import Callable, Sequence
from typing import Any

from msgspec import Struct

from passlens.errors import PassLensError
from passlens.ir import Attrs, Dialect, Port, Shape
from passlens.ir.constant import Array
from passlens.ir.shapes import element_count, has_rank

Values = tuple[Any, ...]
"""A small tensor's elements in row-major order; None stands for one that is not known."""

_MAX_ARGUMENT_LENGTH = 256


class ShapeError(PassLensError):
    """The inputs do not fit the op. The message is a clause that says why."""


class Undecidable(Exception):
    """Too little is known to infer anything, so the outputs stay as they are."""


class Site(Struct, frozen=True, cache_hash=True, gc=False):
    base: str
    """`OpDef.base`, by which a rule that serves several ops tells them apart."""
    op: str
    """The file's spelling, for the few cases in which two spellings of an op differ."""
    dialect: Dialect
    attrs: Attrs
    inputs: tuple[Port | None, ...]
    """None for one that is left out, or that only orders the node."""
    values: tuple[Values | None, ...]
    """By input."""
    outputs: tuple[Port, ...]
    """As they are now."""

    def has(self, index: int | None) -> bool:
        return index is not None and index < len(self.inputs) and self.inputs[index] is not None

    def input(self, index: int = 0) -> Port:
        if (port := self.inputs[index] if index < len(self.inputs) else None) is None:
            raise ShapeError(f"its input {index} is not connected")
        return port

    def shape(self, index: int = 0) -> Shape:
        if not has_rank(shape := self.input(index).shape):
            raise Undecidable
        return shape

    def attr(self, names: str, default: Any = None) -> Any:
        """Return the first attribute that is set, of the names that the dialects use for it."""
        found = (self.attrs.get(name) for name in names.split())
        return next((value for value in found if value is not None), default)

    def argument(self, names: str, at: int | None = None) -> Values | None:
        """A list given as an attribute or as input `at`; None if it is given as neither."""
        if (value := self.attr(names)) is not None and (value != () or not self.has(at)):
            values = value if isinstance(value, tuple) else (value,)
            if "paddings" in names and all(isinstance(pair, tuple) for pair in values):
                return tuple([_numbers(pair, names) for pair in values])
            return _numbers(values, names)
        if at is None or not self.has(at):
            return None
        if (known := self.values[at]) is not None:
            return known
        length = element_count(self.input(at).shape)
        if length is None or length > _MAX_ARGUMENT_LENGTH:
            raise Undecidable
        return (None,) * length

    def required(self, names: str, at: int | None = None) -> Values:
        if (values := self.argument(names, at)) is None:
            raise Undecidable
        return values

    def ints(self, names: str, at: int | None = None, default: Shape | None = None) -> Shape:
        """An argument whose every element must be known. Without a default, it must be given."""
        values = self.argument(names, at)
        if (values := default if values is None else values) is None or None in values:
            raise Undecidable
        return tuple(map(int, _numbers(values, names)))

    def number(self, names: str, at: int | None = None, default: int | None = None) -> int:
        values = self.ints(names, at, None if default is None else (default,))
        if len(values) != 1:
            raise ShapeError(f"its {names.split()[0]} must be one number, not {list(values)}")
        return values[0]

    def flag(self, names: str, at: int | None = None) -> bool:
        return bool(self.number(names, at, 0))


def _numbers(values: Values, names: str) -> Values:
    """Return the values of the argument `names`, after checking that they are numbers."""
    if not all(isinstance(value, int | float | None) for value in values):
        raise ShapeError(f"its {names.split()[0]} must be numbers, not {list(values)}")
    return values


ShapeRule = Callable[[Site], Sequence[Port]]
"""Gives the outputs. What it leaves as None, or leaves out, stays as the file has it."""

ValueRule = Callable[[Site, Port], Any]
"""Takes the site and its inferred first output; gives that output's elements in any nesting."""

ReferenceKernel = Callable[..., Array | Sequence[Array]]
"""Takes the node's `Site`, then an array for each input, and gives an array for each output.

The arrays are logical and must not be written to. Half floats arrive as float32, and an input
that is left out or is no tensor as None. The caller rounds and packs the results.
"""
