"""The written form of a list of passes: `a,b{key=value,other=value},c+d`."""

import re
from collections.abc import Iterable
from functools import lru_cache

import msgspec

from passlens.engine.driver import Interleaved, NodePass
from passlens.engine.passes import Pass, option_types, pass_named
from passlens.errors import UsageError, unknown_name
from passlens.validation import explained

_COMMAS = re.compile(r"[\uff0c\u3001\n]")
_SPEC = re.compile(r"\s*([^\s{}]+)\s*(?:\{([^{}]*)\})?\s*")


def split_specs(text: str, separator: str = ",") -> list[str]:
    """Split at the separators that are outside braces. A line end counts as a comma."""
    parts = re.split(re.escape(separator) + r"(?![^{}]*\})", _COMMAS.sub(",", text))
    return [part.strip() for part in parts if part.strip()]


def parse_passes(passes: str | Iterable[str]) -> list[str]:
    """Read a list of passes, given as one text or as a list of specs."""
    return split_specs(passes) if isinstance(passes, str) else list(passes)


def pass_names(specs: Iterable[str]) -> list[str]:
    """The name of each pass, the members of an `a+b` included."""
    return [name for spec in specs for name in _member_names(spec)]


@lru_cache(maxsize=1024)
def _member_names(spec: str) -> tuple[str, ...]:
    return tuple(map(spec_name, split_specs(spec, "+")))


def spec_name(spec: str) -> str:
    return spec.partition("{")[0].strip()


def build_pass(spec: str) -> Pass:
    members = [_build_one(part) for part in split_specs(spec, "+") or [spec]]
    if len(members) == 1:
        return members[0]
    node_passes = tuple(member for member in members if isinstance(member, NodePass))
    if len(node_passes) != len(members):
        other = next(member.name for member in members if not isinstance(member, NodePass))
        message = f"'{other}' works on the whole graph, so it cannot be joined with '+'"
        raise UsageError(message, field="passes")
    return Interleaved(node_passes)


def _build_one(spec: str) -> Pass:
    if not (match := _SPEC.fullmatch(spec)):
        raise UsageError(f"cannot read '{spec}'; write name or name{{key=value}}", field="passes")
    pass_class = pass_named(match[1])
    types = {name.replace("_", "-"): kind for name, kind in option_types(pass_class).items()}
    options = {}
    for setting in (match[2] or "").split(","):
        key, equals, text = (part.strip() for part in setting.partition("="))
        if not key and not equals:
            continue
        if (key := key.replace("_", "-")) not in types:
            raise UsageError(f"{match[1]}: {unknown_name('option', key, types)}", field="passes")
        try:
            value = msgspec.convert(text if equals else "true", types[key], strict=False)
        except msgspec.ValidationError as error:
            why = explained(error, f"option '{key}'")
            raise UsageError(f"{match[1]}: {why}", field="passes") from None
        options[key.replace("-", "_")] = value
    try:
        return pass_class(**options)
    except (TypeError, ValueError) as error:
        raise UsageError(f"{match[1]}: {error}", field="passes") from None
