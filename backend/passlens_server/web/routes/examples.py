"""The one-click examples."""

from asyncio import to_thread
from contextlib import suppress
from importlib.metadata import version

import msgspec
from fastapi import APIRouter, Response

from passlens.options import JsonOptions
from passlens_server.examples import Example, example_named, examples
from passlens_server.importing import open_local
from passlens_server.jobs.runs import resolve_options
from passlens_server.models import ACTIVE, GraphInfo, RunInfo
from passlens_server.problems import ServiceError
from passlens_server.service import Service
from passlens_server.web.parameters import TheService
from passlens_server.web.replies import reply
from passlens_server.web.schemas import returns

router = APIRouter(prefix="/examples", tags=["examples"])

_RUNS_SEARCHED = 200


@router.get("", responses=returns(list[Example]))
def list_examples() -> Response:
    return reply(examples())


@router.post("/{name}", status_code=202, responses=returns(RunInfo, 202))
async def run_example(service: TheService, name: str) -> Response:
    """Store an example's graph or dump and queue its run, or give the run that is stored."""
    async with service.example_lock:
        example = example_named(name)
        stored = await _stored(service, example)
        if isinstance(stored, RunInfo):
            return reply(stored, 202)
        options = msgspec.convert(example.options, JsonOptions)
        folder = service.store.folder.path(stored.id)
        settings = await service.workers.call(resolve_options, folder, options)
        runs, _ = await to_thread(service.store.runs.page, 0, _RUNS_SEARCHED, stored.id)
        run = next((each for each in runs if each.settings == settings and _is_whole(each)), None)
        return reply(run or await service.queue_run(stored.id, settings, stored.name), 202)


async def _stored(service: Service, example: Example) -> GraphInfo | RunInfo:
    # Another release may have another file or other passes.
    store, key = service.store, f"{example.name} {version('passlens')}"
    if item_id := await to_thread(store.examples.item_id, key):
        with suppress(ServiceError):
            return await to_thread(store.graphs.get, item_id)
        with suppress(ServiceError):
            if _is_whole(dump := await to_thread(store.runs.get, item_id)):
                return dump
    stored = await open_local(service, example.path, example.title)
    await to_thread(store.examples.remember, key, stored.id)
    return stored


def _is_whole(run: RunInfo) -> bool:
    """An example may be about a step that fails."""
    return run.status in (*ACTIVE, "done") or bool(run.error and run.error.step)
