"""Reading a run's trace, whether or not it has ended."""

from typing import Annotated

from fastapi import APIRouter, Path, Query, Request, Response
from fastapi.responses import PlainTextResponse
from msgspec import Raw, Struct

from passlens.engine.records import Snapshot, StepRecord
from passlens.engine.step import Decline, RuleSource
from passlens.io.native.document import GraphDoc
from passlens_server.jobs.views import excerpt_at, json_at, text_at
from passlens_server.problems import refusal
from passlens_server.web.parameters import Limit, Offset, TheRun, TheService, TheStep
from passlens_server.web.replies import Page, page_reply, reply
from passlens_server.web.schemas import returns, returns_text
from passlens_server.web.snapshots import snapshot_reply

router = APIRouter(prefix="/runs/{id}", tags=["steps"])


class StepPage(Page[StepRecord]):
    pass


class DeclinePage(Page[Decline]):
    pass


class Counts(Struct):
    """Item n of each array is the count at step n. Both are empty until the run has begun."""

    transdata: list[int]
    casts: list[int]


@router.get("/steps", responses=returns(StepPage))
def list_steps(
    service: TheService, run: TheRun, offset: Offset = 0, limit: Limit = 100
) -> Response:
    """Offset 0 is step 1."""
    lines = service.store.trace(run.id).steps.lines(offset, min(offset + limit, run.steps))
    return page_reply(list(map(Raw, lines)), run.steps, offset, limit)


@router.get("/steps/{n}", responses=returns(StepRecord))
def get_step(service: TheService, run: TheRun, index: Annotated[int, Path(alias="n")]) -> Response:
    """The rewrite that leads from the graph at step n - 1 to the graph at step n."""
    if not 1 <= index <= run.steps:
        raise refusal(404, f"no step {index}: the run has {run.steps}, counted from 1", field="n")
    return reply(next(service.store.trace(run.id).steps.lines(index - 1, index)))


@router.get("/graph", responses=returns(GraphDoc))
async def get_run_graph(service: TheService, run: TheRun, step: TheStep) -> Response:
    """Graph JSON at a step."""
    return reply(await service.workers.call(json_at, service.store.folder.path(run.id), step))


@router.get("/text", responses=returns_text("text/plain"))
async def get_run_text(service: TheService, run: TheRun, step: TheStep) -> Response:
    """The text form at a step."""
    folder = service.store.folder.path(run.id)
    return PlainTextResponse(await service.workers.call(text_at, folder, step))


@router.get("/snapshot", responses=returns(Snapshot))
async def get_run_snapshot(
    service: TheService, request: Request, run: TheRun, step: TheStep
) -> Response:
    """The graph at a step, in the form that `edits` apply to. Quickest between two passes."""
    return await snapshot_reply(service, request, run.id, step)


@router.get("/excerpt", responses=returns(Snapshot))
async def get_run_excerpt(
    service: TheService,
    run: TheRun,
    step: TheStep,
    steps: Annotated[int, Query(ge=1, le=1000, description="How many steps follow.")] = 1,
    near: Annotated[int | None, Query(ge=0, lt=2**32, description="One more node's id.")] = None,
) -> Response:
    """A part of the snapshot at a step: the nodes that the next steps edit, and some near them.

    An input may name a node that is left out.
    """
    folder, last = service.store.folder.path(run.id), min(step + steps, run.steps)
    ids = [] if near is None else [near]
    return reply(await service.workers.call(excerpt_at, folder, step, last, run.steps, ids))


@router.get("/counts", responses=returns(Counts))
def get_counts(service: TheService, run: TheRun) -> Response:
    """How many TransData and Cast nodes there are at each step."""
    trace = service.store.trace(run.id)
    length = run.steps + 1 if run.steps or trace.casts.chunk_path(0).exists() else 0
    arrays = (b",".join(series.lines(0, length)) for series in (trace.transdata, trace.casts))
    return reply(b'{"transdata":[%b],"casts":[%b]}' % tuple(arrays))


@router.get("/declines", responses=returns(DeclinePage))
def list_declines(
    service: TheService,
    run: TheRun,
    node: Annotated[str | None, Query(description="Only those of the node of this name.")] = None,
    offset: Offset = 0,
    limit: Limit = 100,
) -> Response:
    """The rules that declined to change a node, each with its reason."""
    declines = service.store.trace(run.id).declined(node)
    return page_reply(declines[offset : offset + limit], len(declines), offset, limit)


@router.get("/rules", responses=returns(dict[str, RuleSource]))
def get_rules(service: TheService, run: TheRun) -> Response:
    """By a step's `rule`, its source as it was when the run used it."""
    return reply(service.store.trace(run.id).rules())
