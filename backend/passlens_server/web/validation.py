"""Saying in plain words why a request does not fit its route."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from typing import Any

from fastapi.exceptions import RequestValidationError

from passlens_server.problems import Problem, problem

_RULES = {
    "missing": "is missing",
    "extra_forbidden": "is not a field of this request",
    "string_too_short": "must not be empty",
    "string_too_long": "must have at most {max_length} characters",
    "string_unicode": "must be valid Unicode text",
    "too_short": "must have at least {min_length} entries",
    "too_long": "must have at most {max_length} entries",
    "greater_than": "must be more than {gt}",
    "greater_than_equal": "must be at least {ge}",
    "less_than": "must be less than {lt}",
    "less_than_equal": "must be at most {le}",
    "literal_error": "must be {expected}",
    "finite_number": "must be a finite number",
}
"""By pydantic's type of error."""

_KINDS = {
    "int": "a whole number",
    "float": "a number",
    "bool": "true or false",
    "string": "text",
    "list": "a list",
    "dict": "an object",
    "model": "an object",
}
"""By the first word of the types of error that mean a wrong kind of value."""


def invalid_request(error: RequestValidationError) -> Problem:
    first = error.errors()[0]
    if first["type"] == "json_invalid":
        return problem(422, f"the body is not JSON: {first['ctx']['error']}", field="body")
    # A field with several types has an error for each. The deepest is of the type that was meant.
    same_field = [each for each in error.errors() if each["loc"][:2] == first["loc"][:2]]
    deepest = max(same_field, key=lambda each: len(each["loc"]))
    path = _path(deepest["loc"], error.body)
    field = ".".join(map(str, path)).encode(errors="replace").decode()
    return problem(422, f"{field} {_rule(deepest)}", field=field)


def _rule(error: Mapping[str, Any]) -> str:
    if rule := _RULES.get(error["type"]):
        return rule.format_map(error.get("ctx", {}))
    kind = _KINDS.get(error["type"].partition("_")[0])
    return f"must be {kind}" if kind else "has a value that is not allowed"


def _path(location: Sequence[str | int], body: Any) -> list[str | int]:
    """The keys that lead to a wrong value, without the type names that pydantic puts between."""
    if location[0] != "body" or len(location) < 3:
        return list(location[1:] or location)
    path = []
    for key in location[1:]:
        with suppress(LookupError, TypeError):
            body = body[key]
            path.append(key)
    return path
