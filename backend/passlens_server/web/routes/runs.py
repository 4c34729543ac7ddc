"""Starting, watching and ending runs."""

import asyncio
from asyncio import to_thread
from collections.abc import AsyncIterator
from itertools import count
from typing import Annotated

from fastapi import APIRouter, Query, Response
from fastapi.responses import JSONResponse, StreamingResponse
from pydantic import Field

from passlens.engine.records import encode
from passlens_server.importing import import_again
from passlens_server.jobs.fixing import FixJob
from passlens_server.jobs.fp32 import Fp32Job
from passlens_server.jobs.runs import run_options
from passlens_server.models import ACTIVE, RunInfo
from passlens_server.problems import ServiceError, refusal
from passlens_server.service import Service
from passlens_server.web.parameters import Id, Limit, Name, Offset, Renaming, TheRun, TheService
from passlens_server.web.replies import Page, page_reply, reply
from passlens_server.web.run_options import OptionFields
from passlens_server.web.schemas import EVENT_STREAM, returns, returns_events

router = APIRouter(prefix="/runs", tags=["runs"])

_POLL_SECONDS = 0.1
_POLLS_PER_HEARTBEAT = 100


class RunRequest(OptionFields):
    graph_id: str
    name: Name | None = Field(None, description="Default: the graph's.")


class RunPage(Page[RunInfo]):
    pass


@router.post("", status_code=202, responses=returns(RunInfo, 202))
async def start_run(service: TheService, body: RunRequest) -> Response:
    """Queue a run. A pass, option, target or input that does not exist is refused at once."""
    return reply(await service.start_run(body.graph_id, body.given(), body.name), 202)


@router.get("", responses=returns(RunPage))
def list_runs(
    service: TheService,
    offset: Offset = 0,
    limit: Limit = 100,
    graph_id: Annotated[str | None, Query(description="Only the runs on this graph.")] = None,
    parent: Annotated[str | None, Query(description="Only the what-ifs of this run.")] = None,
    all_lineages: Annotated[
        bool, Query(description="False lists a dump once, by its default lineage.")
    ] = True,
) -> Response:
    """The newest first."""
    found = service.store.runs.page(offset, limit, graph_id, parent, all_lineages)
    return page_reply(*found, offset, limit)


@router.get("/{id}", responses=returns(RunInfo))
def get_run(run: TheRun) -> Response:
    """While a run goes on, `steps` counts the steps that can be read."""
    return reply(run)


@router.get("/{id}/options", response_model=OptionFields, response_class=JSONResponse)
async def get_run_options(service: TheService, run: TheRun) -> Response:
    """The options with which `POST /runs` gives this run's settings again, without a fork."""
    return reply(await service.workers.call(run_options, run.settings))


@router.patch("/{id}", responses=returns(RunInfo))
def rename_run(service: TheService, run_id: Id, body: Renaming) -> Response:
    """Rename a run or all the lineages of a dump, and the what-ifs that are named after it."""
    return reply(service.store.runs.rename(run_id, body.name))


@router.delete("/{id}", status_code=204)
async def delete_run(service: TheService, run_id: Id) -> Response:
    """Delete a run, stopping it if it is running."""
    await to_thread(service.store.runs.delete, run_id)
    service.dispatcher.wake()
    return Response(status_code=204)


@router.post("/{id}/cancel", responses=returns(RunInfo))
async def cancel_run(service: TheService, run_id: Id) -> Response:
    """Stop a run, or all the lineages of a dump, and keep the steps so far.

    A run that has ended stays as it is.
    """
    run = await to_thread(service.store.runs.cancel, run_id)
    service.dispatcher.wake()
    return reply(run)


@router.post("/{id}/rerun", status_code=202, responses=returns(RunInfo, 202))
async def repeat_run(service: TheService, run: TheRun) -> Response:
    """Queue a new run with the same input and settings. A dump is read again, whole."""
    if run.kind == "import":
        return reply(await import_again(service, run), 202)
    if run.graph_id:
        folder = service.store.folder.path(run.id)
        job = await to_thread(lambda: FixJob.read(folder) or Fp32Job.read(folder))
        again = await service.queue_run(run.graph_id, run.settings, run.name, run.parent, job=job)
        return reply(again, 202)
    if not run.settings.passes:
        raise refusal(409, "this trace names no passes, so there is nothing to run again")
    graph = await service.add_graph_at(run, 0, run.name)
    return reply(await service.queue_run(graph.id, run.settings, run.name, run.id), 202)


@router.get("/{id}/events", responses=returns_events(RunInfo))
async def watch_run(service: TheService, run: TheRun) -> Response:
    """Server-sent events. The data of each is the run; the stream ends when the run has."""
    headers = {"x-accel-buffering": "no"}
    return StreamingResponse(_events(service, run), headers=headers, media_type=EVENT_STREAM)


async def _events(service: Service, run: RunInfo) -> AsyncIterator[bytes]:
    sent = None
    for polls in count():
        if run != sent:
            yield b"data: " + encode(sent := run) + b"\n\n"
        elif polls % _POLLS_PER_HEARTBEAT == 0:
            yield b": waiting\n\n"
        if run.status not in ACTIVE or service.is_stopping:
            return
        await asyncio.sleep(_POLL_SECONDS)
        try:
            run = await to_thread(service.store.runs.get, run.id)
        except ServiceError:  # deleted
            return
