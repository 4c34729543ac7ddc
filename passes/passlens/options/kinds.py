"""The kinds of option. A kind decides how a value is written, stored, merged and shown."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any, ClassVar, Literal

from passlens.errors import UsageError

Control = Literal["switch", "choice", "text", "table"]
Form = Literal["run", "what-if", "editor"]


def _unchanged(value: Any, *_: str) -> Any:
    return value


@dataclass(frozen=True)
class Option:
    """One value, which a what-if replaces."""

    label: str
    help: str
    metavar: str | None = None
    flag: str | None = None
    """Default: its name, with hyphens."""
    json_type: Any = str
    """What REST takes. Python may take more, such as a path object."""
    setting: str | None = None
    """The field of `Settings` that stores it. Default: its name."""
    edits_passes: bool = False
    """It is not stored: `pass_options.py` applies it to the list of passes."""
    parse: Callable[..., Any] = _unchanged
    """Check a given value, and return the one to store."""
    write: Callable[[Any], Any] = _unchanged
    """The reverse of `parse`."""
    from_text: Callable[[str], Any] = _unchanged
    """For the command line, the only place where text may name a file."""
    choices: Callable[[], Mapping[str, str]] | None = None
    """Each value with its description."""
    forms: tuple[Form, ...] = ()
    """The forms of the page that get a control for it."""

    flag_repeats: ClassVar[bool] = False

    @property
    def control(self) -> Control:
        return "choice" if self.choices else "text"

    def flag_for(self, name: str) -> str:
        return self.flag or "--" + name.replace("_", "-")

    def from_flag(self, argument: Any, flag: str) -> Any:
        """The value that a flag's argument stands for."""
        return self.from_text(argument)

    def merge(self, stored: Any, given: Any) -> Any:
        """The value to store when `given` is applied to a run that had `stored`."""
        return stored if isinstance(given, str) and not given else self.parse(given)

    def as_given(self, stored: Any) -> Any:
        """A value that asks for `stored` again."""
        return self.write(stored)


@dataclass(frozen=True)
class Switch(Option):
    """On or off. With `parts`, a table of further options may be given, which switches it on."""

    json_type: Any = bool
    parts: Mapping[str, Option] = field(default_factory=dict)

    @property
    def control(self) -> Control:
        return "switch"


@dataclass(frozen=True)
class PassList(Option):
    """A list of passes, as a list or as one text. Its flag may be repeated."""

    json_type: Any = list[str] | str
    edits_passes: bool = True
    flag_repeats = True

    def from_flag(self, argument: list[str], flag: str) -> str | None:
        return ",".join(argument) or None


@dataclass(frozen=True)
class Table(Option):
    """A value for each of some names, which a what-if merges. The flag takes `NAME=VALUE`.

    `write` and `from_text` work on one entry, and so does `parse`, which gets its name too.
    """

    json_type: Any = dict[str, str]
    split: Callable[[str, str], tuple[str, str, str]] = str.rpartition
    """At the last `=` by default, as a node's name may hold one."""
    combine: Callable[[Any, Any], Any] | None = None
    """Join a parsed entry with an earlier one of its name. By default it takes that one's place."""
    flag_repeats = True

    @property
    def control(self) -> Control:
        return "table"

    def from_flag(self, argument: list[str], flag: str) -> dict[str, Any]:
        entries: dict[str, Any] = {}
        for text in argument:
            name, equals, value = self.split(text, "=")
            if not name or not equals:
                raise UsageError(f"cannot read {flag} '{text}'; write {self.metavar}")
            if self.combine and name in entries:
                both = self.combine(self.parse(entries[name], name), self.parse(value, name))
                value = self.write(both)
            entries[name] = self.from_text(value)
        return entries

    def merge(self, stored: dict[str, Any], given: Mapping[str, Any]) -> dict[str, Any]:
        parsed = {name: self.parse(value, name) for name, value in given.items()}
        if self.combine:
            parsed |= {n: self.combine(stored[n], parsed[n]) for n in parsed if n in stored}
        return stored | parsed

    def as_given(self, stored: dict[str, Any]) -> dict[str, Any]:
        return {name: self.write(value) for name, value in stored.items()}
