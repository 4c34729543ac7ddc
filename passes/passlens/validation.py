"""Saying in plain words why a value does not fit its type."""

import re

_KINDS = {
    "int": "a whole number",
    "float": "a number",
    "bool": "true or false",
    "str": "text",
    "bytes": "text",
    "array": "a list",
    "object": "a set of named fields",
    "null": "null",
}
_BOUNDS = {">=": "at least", "<=": "at most", ">": "more than", "<": "less than"}


def explained(error: Exception, subject: str = "it") -> str:
    """Reword a msgspec error. `subject` names the whole value; a part is named by its path."""
    if error.__cause__:  # a struct's own check, in our words
        return str(error.__cause__)
    message, _, path = str(error).partition(" - at ")
    path = path.rpartition(" in ")[2].strip("`").removeprefix("$").removeprefix(".")
    return f"{path or subject} {_rule(message)}"


def _rule(message: str) -> str:
    if found := re.fullmatch(r"Expected `(.*?)`, got `(.*?)`", message):
        return f"must be {_kinds(found[1])}, not {_kinds(found[2])}"
    if found := re.fullmatch(r"Expected `(.*?)`( of length)?(?: ([<>]=?))? (\S+?)(,.*)?", message):
        amount = f"{_BOUNDS.get(found[3], 'exactly')} {found[4]}"
        return f"must have a length of {amount}" if found[2] else f"must be {amount}"
    if found := re.fullmatch(r"Object missing required field `(.*)`", message):
        return f"needs the field '{found[1]}'"
    if found := re.fullmatch(r"Object contains unknown field `(.*)`", message, re.DOTALL):
        return f"has the unknown field '{found[1]}'"
    if found := re.fullmatch(r"Invalid (?:enum )?value (.*)", message, re.DOTALL):
        return f"cannot be {found[1]}"
    return "is out of range" if "out of range" in message else "has a value that is not allowed"


def _kinds(union: str) -> str:
    names = union.split(" | ")
    return " or ".join(_KINDS.get(name, name) for name in names if name != "null") or "null"
