"""Reading an atc command for a graph."""

from fastapi import APIRouter, Response
from pydantic import BaseModel, ConfigDict, Field

from passlens_server.jobs.atc import AtcReading, read_command
from passlens_server.web.parameters import TheGraph, TheService
from passlens_server.web.replies import reply
from passlens_server.web.schemas import returns

router = APIRouter(tags=["graphs"])


class AtcRequest(BaseModel):
    model_config = ConfigDict(extra="forbid")

    atc: list[str] | str
    atc_files: dict[str, str] = Field({}, description="The text of each file, by its name.")
    gear: str | None = None


@router.post("/graphs/{id}/atc", responses=returns(AtcReading))
async def read_atc_command(service: TheService, graph: TheGraph, body: AtcRequest) -> Response:
    """Say what a run would make of an atc command, and which files it needs. Nothing is stored."""
    folder = service.store.folder.path(graph.id)
    return reply(
        await service.workers.call(
            read_command, folder, body.atc, body.atc_files, body.gear or None
        )
    )
