"""What surrounds every request: a bound on its body, safe headers, errors and one log line."""

import logging
import time

from fastapi import Request
from starlette.datastructures import MutableHeaders
from starlette.exceptions import HTTPException
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from passlens.errors import LimitError
from passlens.limits import Limit
from passlens_server import limits
from passlens_server.logs import log
from passlens_server.problems import INTERNAL_ERROR, problem
from passlens_server.web.replies import error_reply, problem_reply

_BODY_LIMIT = "passlens.body_limit"


def content_policy(style_nonce: str | None = None) -> str:
    styles = f"'self' 'nonce-{style_nonce}'" if style_nonce else "'self'"
    return (
        f"default-src 'self'; script-src 'self'; style-src {styles}; img-src 'self' data: blob:; "
        "worker-src 'self' blob:; object-src 'none'; base-uri 'none'; form-action 'self'; "
        "frame-ancestors 'none'"
    )


_HEADERS = {
    "content-security-policy": content_policy(),
    "x-content-type-options": "nosniff",
    "referrer-policy": "same-origin",
    "cross-origin-resource-policy": "same-origin",
    "cache-control": "no-cache",
}


def allow_body(request: Request, limit: Limit) -> None:
    """Let a route that streams its body take more than the usual bound."""
    request.scope[_BODY_LIMIT] = limit
    if (declared := request.headers.get("content-length", "")).isdecimal():
        limit.check(int(declared))


class Guard:
    def __init__(self, app: ASGIApp) -> None:
        self._app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        started, status = time.perf_counter(), None

        async def send_safely(message: Message) -> None:
            nonlocal status
            if message["type"] == "http.response.start":
                status, headers = message["status"], MutableHeaders(scope=message)
                for name, value in _HEADERS.items():
                    headers.setdefault(name, value)
            await send(message)

        try:
            await self._app(scope, _bounded(scope, receive), send_safely)
        except Exception as error:
            if not (response := error_reply(error)):
                log("request crashed", logging.ERROR, error, path=scope["path"])
                response = problem_reply(problem(500, INTERNAL_ERROR))
            if status is None:
                await response(scope, receive, send_safely)
        elapsed = round(1000 * (time.perf_counter() - started), 1)
        log("request", method=scope["method"], path=scope["path"], status=status, ms=elapsed)


def _bounded(scope: Scope, receive: Receive) -> Receive:
    size = 0

    async def receive_within_limit() -> Message:
        nonlocal size
        message = await receive()
        size += len(message.get("body", b""))
        try:
            scope.get(_BODY_LIMIT, limits.REQUEST_BYTES).check(size)
        except LimitError as error:
            # FastAPI hides any other exception from a body behind "error parsing the body".
            raise HTTPException(413, str(error)) from None
        return message

    return receive_within_limit
