"""Newer compiled models keep attribute names, and some string values, in tables."""

from collections.abc import Mapping
from typing import Any

from passlens.errors import ReadError


class NameTables:
    def __init__(self, model_attrs: Mapping[str, Any]) -> None:
        self._names, self._values, self._has_string_value = (
            table if isinstance(table := model_attrs.get(key), list) else []
            for key in ("attr_name_enum", "attr_value_enum", "attrs_use_string_value")
        )

    def expand(self, key: str, value: Any) -> tuple[str, Any]:
        """Decode a compressed attribute's key and value.

        A coded key is a zero, then an index in base 127: lowest digit first, each plus one.
        """
        if not key.startswith("\0"):
            return key, value
        index = sum((ord(digit) - 1) * 127**place for place, digit in enumerate(key[1:9]))
        name = str(_entry(self._names, index, "attr_name_enum"))
        if index >= len(self._has_string_value) or not self._has_string_value[index]:
            return name, value
        if isinstance(value, list):
            return name, [self._string(item) for item in value]
        return name, self._string(value)

    def _string(self, value: Any) -> Any:
        return _entry(self._values, value, "attr_value_enum") if type(value) is int else value


def _entry(table: list[Any], index: int, name: str) -> Any:
    if not 0 <= index < len(table):
        raise ReadError(f"an attribute refers to entry {index} of {name}, which has {len(table)}")
    return table[index]
