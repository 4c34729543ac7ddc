"""Whether the server can do its work."""

from typing import Literal

from fastapi import APIRouter, Request, Response
from msgspec import Struct
from sqlalchemy import select

from passlens_server.web.parameters import TheService
from passlens_server.web.replies import reply
from passlens_server.web.schemas import returns

router = APIRouter(tags=["catalog"])


class Health(Struct):
    status: Literal["ok"]
    version: str


@router.get("/health", responses=returns(Health))
def get_health(service: TheService, request: Request) -> Response:
    """It needs no token. The status is 503 while the database does not answer."""
    with service.store.database.reading() as connection:
        connection.execute(select(1))
    return reply(Health("ok", request.app.version))
