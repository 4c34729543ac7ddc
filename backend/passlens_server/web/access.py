"""Access control. Without a token, only this machine's own pages; with one, whoever has it."""

import hmac
import ipaddress
from urllib.parse import parse_qs, urlsplit

from fastapi import Request, Response
from fastapi.responses import RedirectResponse
from starlette.types import ASGIApp, Receive, Scope, Send

from passlens_server.problems import problem, refusal
from passlens_server.web.page import notice_page
from passlens_server.web.replies import problem_reply

COOKIE = "passlens"
_COOKIE_SECONDS = 30 * 24 * 3600
_HEALTH = "/api/v1/health"
_CHALLENGE = {"www-authenticate": "Bearer"}
_FORM = """<form method="post"><label for="token">Access token</label>
<input id="token" name="token" type="password" autocomplete="current-password" required autofocus>
<button>Sign in</button></form>"""


def is_loopback(host: str) -> bool:
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host.lower() == "localhost"


class Access:
    def __init__(self, app: ASGIApp, token: str | None) -> None:
        self._app = app
        self._token = token or ""
        # The cookie proves knowledge of the token without being it.
        self._session = hmac.new(self._token.encode(), b"session", "sha256").hexdigest()

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        request = Request(scope, receive)
        self._check_site(request)
        answer = self._app
        if self._token and scope["path"] != _HEALTH and not self._is_signed_in(request):
            answer = await self._challenge(request)
        elif _is_from_form(request):  # another tab has signed in since the form was shown
            answer = _back_to_page(request)
        await answer(scope, receive, send)

    def _check_site(self, request: Request) -> None:
        """A foreign Host is how a web page reaches loopback, by rebinding its own name."""
        host = request.headers.get("host", "").lower()
        if not self._token and not is_loopback(_host_name(host)):
            text = f"the Host '{host}' is not this machine; set PASSLENS_TOKEN to serve others"
            raise refusal(403, text)
        origin = request.headers.get("origin")
        if origin is not None and origin.lower() not in (f"http://{host}", f"https://{host}"):
            raise refusal(403, f"the Origin '{origin}' is not this server")

    def _is_signed_in(self, request: Request) -> bool:
        scheme, _, given = request.headers.get("authorization", "").partition(" ")
        if scheme.lower() == "bearer":
            return _same(given.strip(), self._token)
        return _same(request.cookies.get(COOKIE, ""), self._session)

    async def _challenge(self, request: Request) -> Response:
        """The form posts to the address that was asked for, so a link survives signing in."""
        if request.scope["path"].startswith("/api/"):
            text = "this server needs its token: send 'Authorization: Bearer TOKEN', or sign in"
            return problem_reply(problem(401, text), _CHALLENGE)
        if request.method != "POST":
            return notice_page("Sign in", _FORM, 401, _CHALLENGE)
        form = parse_qs((await request.body()).decode(errors="replace"))
        if not _same(form.get("token", [""])[0].strip(), self._token):
            wrong = '<p role="alert">That is not this server\'s token.</p>'
            return notice_page("Sign in", wrong + _FORM, 401, _CHALLENGE)
        response = _back_to_page(request)
        is_secure = request.headers.get("origin", request.scope["scheme"]).startswith("https")
        response.set_cookie(COOKIE, self._session, _COOKIE_SECONDS, httponly=True, secure=is_secure)
        return response


def _is_from_form(request: Request) -> bool:
    is_form = request.headers.get("content-type") == "application/x-www-form-urlencoded"
    return is_form and request.method == "POST" and not request.scope["path"].startswith("/api/")


def _back_to_page(request: Request) -> Response:
    query = request.scope["query_string"].decode(errors="replace")
    # One leading slash only: two would name another host.
    path = "/" + request.scope["path"].lstrip("/\\")
    return RedirectResponse(path + (f"?{query}" if query else ""), 303)


def _host_name(host: str) -> str:
    try:
        return "" if set(host) & set("@/?#") else urlsplit(f"//{host}").hostname or ""
    except ValueError:
        return ""


def _same(given: str, expected: str) -> bool:
    return hmac.compare_digest(given.encode(), expected.encode())
