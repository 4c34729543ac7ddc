"""Checking a graph as it is typed."""

from fastapi import APIRouter, Request, Response

from passlens_server.jobs.checking import Verdict, check_graph
from passlens_server.web.parameters import TheService
from passlens_server.web.replies import reply
from passlens_server.web.schemas import returns
from passlens_server.web.uploads import receive_files

router = APIRouter(tags=["graphs"])

_BODY = {"text/plain": {"schema": {"type": "string"}}}


@router.post(
    "/check",
    responses=returns(Verdict),
    openapi_extra={"requestBody": {"required": True, "content": _BODY}},
)
async def check_text(service: TheService, request: Request) -> Response:
    """Say whether a graph in the text form can be read. Nothing is stored."""
    async with service.new_folder() as scratch:
        upload, *_ = await receive_files(request, scratch)
        return reply(await service.workers.call(check_graph, upload.path, lane="parse"))
