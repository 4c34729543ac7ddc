"""Names that are unique across a graph."""

from collections.abc import Iterable


class UniqueNames:
    """Makes names unique: a name that is already taken gets a number.

    No variant is one of the `reserved` names, which the file will claim in their own right.
    """

    def __init__(self, reserved: Iterable[str] = ()) -> None:
        self._reserved = set(reserved)
        self._claims: dict[str, int] = {}

    def claim(self, name: str) -> str:
        unique = name
        while unique in self._claims or (unique != name and unique in self._reserved):
            self._claims[name] += 1
            unique = f"{name}_{self._claims[name]}"
        self._claims[unique] = 0
        return unique
