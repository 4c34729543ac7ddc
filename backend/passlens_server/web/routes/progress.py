"""How far an export, or the opening of a trace file, has got."""

from typing import Annotated

from fastapi import APIRouter, Path, Response

from passlens_server.models import Progress
from passlens_server.web.parameters import TheService
from passlens_server.web.replies import reply
from passlens_server.web.schemas import returns
from passlens_server.web.watching import TICKET

router = APIRouter(tags=["runs"])


@router.get("/progress/{ticket}", responses=returns(Progress | None))
async def get_progress(
    service: TheService, ticket: Annotated[str, Path(pattern=TICKET)]
) -> Response:
    """The progress of the request that named this `ticket`. Closing that request cancels it.

    It is null before the first report, after the last, and on any other server than the request's.
    """
    return reply(service.progress.get(ticket))
