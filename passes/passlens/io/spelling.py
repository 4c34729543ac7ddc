"""Formats and dtypes that attributes name, in whatever letter case they were typed."""

from collections.abc import Callable, Mapping
from typing import Any

from passlens.ir.dtypes import parse_dtype
from passlens.ir.formats import parse_format

_PARSERS: dict[str, Callable[[str], str | None]] = {
    **dict.fromkeys(["format", "data_format", "src_format", "dst_format"], parse_format),
    **dict.fromkeys(["dtype", "dst_type", "DstT", "SrcT"], parse_dtype),
}


def respelled(attrs: Mapping[str, Any]) -> Mapping[str, Any]:
    """Fix the letter case: `nhwc` becomes `NHWC`, but `FracZ` stays as the file has it."""
    changes = {}
    for key in _PARSERS.keys() & attrs.keys():
        if isinstance(text := attrs[key], str):
            name = _PARSERS[key](text) or text
            if name != text and name.lower() == text.lower():
                changes[key] = name
    return {**attrs, **changes} if changes else attrs
