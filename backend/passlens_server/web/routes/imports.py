"""Importing a compiler's dumps."""

from typing import Annotated

from fastapi import APIRouter, Query, Request, Response

from passlens_server.models import RunInfo
from passlens_server.web.parameters import TheService
from passlens_server.web.schemas import returns
from passlens_server.web.uploads import multipart_body

router = APIRouter(tags=["runs"])

_BODY = multipart_body({"type": "array", "items": {"type": "string", "format": "binary"}})


@router.post(
    "/runs/import",
    status_code=202,
    responses=returns(RunInfo, 202),
    openapi_extra={"requestBody": {"required": True, "content": _BODY}},
)
async def import_dump(
    service: TheService,
    request: Request,
    name: Annotated[str | None, Query(description="Default: the folder's or archive's.")] = None,
    bookkeeping: Annotated[bool, Query(description="Count ids, offsets and streams too.")] = False,
) -> Response:
    """Read dump files, or one archive of them. File names may be relative paths.

    The reply is the run of the default lineage; its `lineages` lists the runs of all.
    """
    raise NotImplementedError
