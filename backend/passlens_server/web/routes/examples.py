"""The one-click examples."""

import msgspec
from fastapi import APIRouter, Response

from passlens.options import JsonOptions
from passlens_server.examples import Example, example_named, examples
from passlens_server.importing import open_local
from passlens_server.models import RunInfo
from passlens_server.web.parameters import TheService
from passlens_server.web.replies import reply
from passlens_server.web.schemas import returns

router = APIRouter(prefix="/examples", tags=["examples"])


@router.get("", responses=returns(list[Example]))
def list_examples() -> Response:
    return reply(examples())


@router.post("/{name}", status_code=202, responses=returns(RunInfo, 202))
async def run_example(service: TheService, name: str) -> Response:
    """Store an example's graph or dump, and queue its run."""
    example = example_named(name)
    stored = await open_local(service, example.path, example.title)
    if isinstance(stored, RunInfo):
        return reply(stored, 202)
    return reply(
        await service.start_run(stored.id, msgspec.convert(example.options, JsonOptions), None), 202
    )
