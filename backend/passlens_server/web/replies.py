"""Building responses, error responses included."""

from asyncio import to_thread
from collections.abc import Mapping, Sequence
from contextlib import suppress
from typing import Any, Generic, TypeVar

from fastapi import Request, Response
from fastapi.exceptions import RequestValidationError
from msgspec import Struct
from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect

from passlens.engine.records import encode
from passlens_server.jobs.views import snapshot_at
from passlens_server.problems import Problem, problem, problem_of
from passlens_server.service import Service
from passlens_server.store.files import decompressed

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


async def snapshot_reply(service: Service, request: Request, item_id: str, step: int) -> Response:
    """A checkpoint is sent as it is stored; any other step is replayed in a worker."""
    trace = service.store.trace(item_id)
    if not (checkpoint := trace.checkpoint_path(step)).exists():
        return reply(await service.workers.call(snapshot_at, trace.path, step))
    content = await to_thread(checkpoint.read_bytes)
    plain = await to_thread(decompressed, content, checkpoint)  # which also checks it
    if "gzip" not in request.headers.get("accept-encoding", ""):
        return reply(plain)
    return Response(content, headers={"content-encoding": "gzip"}, media_type=JSON)


def problem_reply(document: Problem, headers: Mapping[str, str] | None = None) -> Response:
    return Response(encode(document), document.status, headers, "application/problem+json")


def error_reply(error: Exception) -> Response | None:
    """None if the error is a bug."""
    match error:
        case HTTPException():
            return problem_reply(problem(error.status_code, error.detail), error.headers)
        case RequestValidationError():
            return problem_reply(_invalid(error))
        case ClientDisconnect():
            return problem_reply(problem(400, "the request was cut short"))
    document = problem_of(error)
    return problem_reply(document) if document else None


def _invalid(error: RequestValidationError) -> Problem:
    first = error.errors()[0]
    if first["type"] == "json_invalid":
        return problem(422, f"the body is not JSON: {first['ctx']['error']}", field="body")
    # A field with several types has an error for each. The deepest is of the type that was meant.
    same_field = [each for each in error.errors() if each["loc"][:2] == first["loc"][:2]]
    deepest = max(same_field, key=lambda each: len(each["loc"]))
    path = _path(deepest["loc"], error.body)
    field = ".".join(map(str, path)).encode(errors="replace").decode()
    return problem(422, f"{field}: {deepest['msg']}", field=field)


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
