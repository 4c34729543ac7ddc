"""Starting a run that differs from another in a few options."""

from asyncio import to_thread

from fastapi import APIRouter, Response
from pydantic import Field

from passlens.engine.settings import Settings
from passlens_server.jobs.conversions import Subject, WhatIf, resolve_what_if
from passlens_server.models import ACTIVE, RunInfo
from passlens_server.problems import refusal
from passlens_server.service import Service
from passlens_server.web.parameters import Name, TheGraph, TheRun, TheService
from passlens_server.web.replies import reply
from passlens_server.web.run_options import OptionFields
from passlens_server.web.schemas import returns

router = APIRouter(tags=["conversions"])

_RUNS_SEARCHED = 200


class GraphWhatIf(OptionFields):
    name: Name | None = Field(None, description="Default: the original's, with what was changed.")


class RunWhatIf(GraphWhatIf):
    fork_step: int | None = Field(
        None,
        ge=0,
        description="Repeat this many steps, then change course. For a dump, the step whose graph"
        " is planned again; the last by default.",
    )


@router.post("/runs/{id}/what-if", status_code=202, responses=returns(RunInfo, 202))
async def what_if_on_run(service: TheService, run: TheRun, body: RunWhatIf) -> Response:
    """Queue the run again with some options changed; pins, supports and shapes are merged.

    The new run's `parent` is the one to compare with: this run, or for a dump a plain replan.
    """
    if (body.fork_step or 0) > run.steps:
        message = f"no step {body.fork_step}: the run has 0 to {run.steps}"
        raise refusal(422, message, field="fork_step")
    folder = service.store.folder.path(run.id)
    if run.settings.passes:
        step, fork_step, settings = 0, body.fork_step, run.settings
    elif run.status in ACTIVE or not service.store.trace(run.id).checkpoint_path(0).exists():
        raise refusal(409, f"the dump has not been read; the run is {run.status}")
    else:
        step = run.steps if body.fork_step is None else body.fork_step
        fork_step, settings = None, None
    what_if = await _resolve(service, Subject(folder, step), body, fork_step, settings)
    baseline = run if run.graph_id else await _replanned(service, run, step, what_if.baseline)
    original = await to_thread(service.store.runs.original, run)
    return await _queue(service, baseline, original.name, what_if, body)


@router.post("/graphs/{id}/what-if", status_code=202, responses=returns(RunInfo, 202))
async def what_if_on_graph(service: TheService, graph: TheGraph, body: GraphWhatIf) -> Response:
    """The same from a graph. The `parent` is its default run, which replans a compiled graph."""
    what_if = await _resolve(service, Subject(service.store.folder.path(graph.id)), body)
    runs, _ = await to_thread(service.store.runs.page, 0, _RUNS_SEARCHED, graph.id)
    baseline = _usable(runs, what_if.baseline) or await service.queue_run(
        graph.id, what_if.baseline, graph.name
    )
    return await _queue(service, baseline, graph.name, what_if, body)


async def _resolve(
    service: Service,
    subject: Subject,
    body: GraphWhatIf,
    fork_step: int | None = None,
    settings: Settings | None = None,
) -> WhatIf:
    await to_thread(service.store.runs.check_queue)
    return await service.workers.call(resolve_what_if, subject, body.given(), fork_step, settings)


async def _replanned(service: Service, run: RunInfo, step: int, settings: Settings) -> RunInfo:
    """Find or queue the baseline that all what-ifs of one step of a dump share."""
    if baseline := _usable(await to_thread(service.store.runs.replans, run.id, step), settings):
        return baseline
    graph = await service.add_graph_at(run, step, f"{run.name} (step {step})")
    name = f"{run.name[:100]} (replanned from step {step})"
    return await service.queue_run(graph.id, settings, name, run.id, step)


def _usable(runs: list[RunInfo], settings: Settings) -> RunInfo | None:
    alive = (run for run in runs if run.status in (*ACTIVE, "done"))
    return next((run for run in alive if run.settings == settings), None)


async def _queue(
    service: Service, baseline: RunInfo, name: str, what_if: WhatIf, body: GraphWhatIf
) -> Response:
    assert baseline.graph_id
    changed = ", ".join(key for key, value in body.given().items() if value) or "again"
    name = body.name or f"{name} (what if: {changed})"
    return reply(
        await service.queue_run(baseline.graph_id, what_if.changed, name, baseline.id), 202
    )
