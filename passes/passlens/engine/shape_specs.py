"""The written form of a shape: `1,3,?,?`. The page follows the same cases, in grammar.json."""

import re
from collections.abc import Sequence

from passlens.errors import UsageError

_SEPARATOR = re.compile(r"\s*[,\uff0c\u3001xX\u00d7]\s*|\s+")
_BRACKETS = re.compile(r"^\s*[\[(\uff08]?\s*|\s*[\])\uff09]?\s*$")
_DIM = re.compile(r"-1|[0-9]{1,19}")


def split_dims(text: str) -> list[str]:
    """Split `[1, 3, ?]`, `1x3x-1` and the like into dims, unchecked. An unknown dim is "-1"."""
    dims = _SEPARATOR.split(_BRACKETS.sub("", " ".join(text.split())))
    if not dims[-1]:
        dims.pop()
    return ["-1" if dim in ("?", "\uff1f") else dim for dim in dims]


def parse_shape(shape: str | Sequence[int], name: str) -> tuple[int, ...]:
    """Read the shape given for the input `name`, as text or as numbers."""
    if not isinstance(shape, str):
        return tuple(shape)
    dims = split_dims(shape)
    for dim in dims:
        if not _DIM.fullmatch(dim):
            message = f"the shape of '{name}': '{dim}' is not a dim; write it like 1,3,224,224"
            raise UsageError(message, field="shapes")
    return tuple(map(int, dims))


def write_shape(shape: Sequence[int]) -> str:
    return ",".join("?" if dim < 0 else str(dim) for dim in shape) or "[]"
