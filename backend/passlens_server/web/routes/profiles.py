"""Profiles that are kept with a graph or a run, so that the page's address can name one."""

import hashlib
import re
from asyncio import to_thread
from pathlib import Path
from typing import Annotated

from fastapi import APIRouter, Depends, Query, Request, Response
from fastapi.responses import FileResponse
from msgspec import Struct

from passlens_server.problems import ServiceError, refusal
from passlens_server.store.files import share, sync
from passlens_server.web.parameters import TheService
from passlens_server.web.replies import reply
from passlens_server.web.schemas import returns, returns_text
from passlens_server.web.uploads import multipart_body, receive_files

router = APIRouter(prefix="/profiles", tags=["conversions"])

_DIGITS = 16
_BODY = multipart_body({"type": "string", "format": "binary"})


class StoredProfile(Struct):
    digest: str


def _folder(
    service: TheService, of: Annotated[str, Query(description="A graph's or a run's id.")]
) -> Path:
    try:
        return service.store.folder.path(service.store.graphs.get(of).id)
    except ServiceError:
        return service.store.folder.path(service.store.runs.get(of).id)


TheFolder = Annotated[Path, Depends(_folder)]


@router.post(
    "",
    status_code=201,
    responses=returns(StoredProfile, 201),
    openapi_extra={"requestBody": {"required": True, "content": _BODY}},
)
async def store_profile(service: TheService, request: Request, folder: TheFolder) -> Response:
    """Keep a profile until its graph or run is deleted."""
    async with service.new_folder() as scratch:
        upload, *_ = await receive_files(request, scratch)
        return reply(StoredProfile(await to_thread(_keep, upload.path, folder)), 201)


@router.get("/{digest}", responses=returns_text("application/octet-stream"))
def get_profile(folder: TheFolder, digest: str) -> Response:
    if not (re.fullmatch(f"[0-9a-f]{{{_DIGITS}}}", digest) and _path(folder, digest).exists()):
        raise refusal(404, "that profile is not stored here; choose its file again")
    return FileResponse(_path(folder, digest), media_type="application/octet-stream")


def _path(folder: Path, digest: str) -> Path:
    return folder / f"profile-{digest}"


def _keep(upload: Path, folder: Path) -> str:
    with upload.open("rb") as file:
        digest = hashlib.file_digest(file, "sha256").hexdigest()[:_DIGITS]
    if not _path(folder, digest).exists():
        sync(upload)
        share(upload, _path(folder, digest))
    return digest
