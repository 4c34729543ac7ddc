"""The browser's sign-in."""

from fastapi import APIRouter, Request, Response
from msgspec import Struct

from passlens_server.web.access import COOKIE
from passlens_server.web.replies import reply
from passlens_server.web.schemas import returns

router = APIRouter(prefix="/session", tags=["catalog"])


class Session(Struct):
    can_sign_out: bool


@router.get("", responses=returns(Session))
async def get_session(request: Request) -> Response:
    """The status is 401 once the sign-in has ended."""
    return reply(Session(request.app.state.has_token and COOKIE in request.cookies))


@router.delete("", status_code=204)
async def sign_out() -> Response:
    """Remove the sign-in cookie from this browser."""
    response = Response(status_code=204)
    response.delete_cookie(COOKIE, httponly=True)
    return response
