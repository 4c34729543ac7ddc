"""Breakpoints and node histories. The server keeps no cursor: each question names its step."""

from typing import Annotated

from fastapi import APIRouter, Query, Request, Response

from passlens.analysis.history import History
from passlens_server.jobs.debugging import Stops, find_history, find_stops
from passlens_server.trace_files import begun_folder
from passlens_server.web.parameters import TheRun, TheService
from passlens_server.web.replies import reply
from passlens_server.web.schemas import returns
from passlens_server.web.uploads import while_connected

router = APIRouter(prefix="/runs/{id}", tags=["debugging"])

_FORM = "Such as `pass:cse`, `node:conv1`, `added:TransData`, `shape:dynamic` or `warning`."


@router.get("/breakpoints", responses=returns(Stops))
async def find_breakpoints(
    service: TheService,
    request: Request,
    run: TheRun,
    on: Annotated[list[str], Query(max_length=100, description=f"{_FORM} Repeatable.")],
    step: Annotated[int, Query(ge=0, lt=2**31, description="The step to continue from.")] = 0,
) -> Response:
    """Continue and reverse-continue: the steps at which breakpoints stop."""
    folder = begun_folder(service, run)
    finding = service.workers.call(find_stops, folder, run, on, step)
    return reply(await while_connected(request, finding))


@router.get("/history", responses=returns(History))
async def get_history(
    service: TheService,
    request: Request,
    run: TheRun,
    node: Annotated[str, Query(description="A name that a node has at any step.")],
) -> Response:
    """The steps that created, changed, replaced and removed a node, and the rules that declined."""
    folder = begun_folder(service, run)
    finding = service.workers.call(find_history, folder, run, node)
    return reply(await while_connected(request, finding))
