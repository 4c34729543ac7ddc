"""Building responses, error responses included."""

from collections.abc import Mapping, Sequence
from typing import Generic, TypeVar

from fastapi import Response
from fastapi.exceptions import RequestValidationError
from msgspec import Struct
from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect

from passlens.engine.records import encode
from passlens_server.problems import Problem, problem, problem_of
from passlens_server.web.validation import invalid_request

JSON = "application/json"

Item = TypeVar("Item")


class Page(Struct, Generic[Item]):
    """A part of a list. A subclass gives it a name in the OpenAPI file."""

    items: list[Item]
    total: int
    offset: int
    limit: int


def reply(value: object, status: int = 200) -> Response:
    """JSON from a msgspec value, or from bytes that are JSON already."""
    return Response(value if isinstance(value, bytes) else encode(value), status, media_type=JSON)


def page_reply(items: Sequence[object], total: int, offset: int, limit: int) -> Response:
    return reply(Page(list(items), total, offset, limit))


def problem_reply(document: Problem, headers: Mapping[str, str] | None = None) -> Response:
    return Response(encode(document), document.status, headers, "application/problem+json")


def error_reply(error: Exception) -> Response | None:
    """None if the error is a bug."""
    match error:
        case HTTPException():
            return problem_reply(problem(error.status_code, error.detail), error.headers)
        case RequestValidationError():
            return problem_reply(invalid_request(error))
        case ClientDisconnect():
            return problem_reply(problem(400, "the request was cut short"))
    document = problem_of(error)
    return problem_reply(document) if document else None
