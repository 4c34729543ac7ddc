"""Parameters that several routes take."""

from typing import Annotated

from fastapi import Depends, Path, Query, Request
from pydantic import BaseModel, Field

from passlens_server.models import GraphInfo, RunInfo
from passlens_server.problems import refusal
from passlens_server.service import Service
from passlens_server.store.rows import MAX_NAME_LENGTH


async def _service(request: Request) -> Service:
    service: Service = request.app.state.service
    return service


TheService = Annotated[Service, Depends(_service)]
Id = Annotated[str, Path(alias="id")]
Offset = Annotated[int, Query(ge=0, lt=2**31, description="How many items to skip.")]
Limit = Annotated[int, Query(ge=1, le=10_000, description="The most items to give.")]
Name = Annotated[str, Field(min_length=1, max_length=MAX_NAME_LENGTH)]


def _graph(service: TheService, graph_id: Id) -> GraphInfo:
    return service.store.graphs.get(graph_id)


def _run(service: TheService, run_id: Id) -> RunInfo:
    return service.store.runs.get(run_id)


TheGraph = Annotated[GraphInfo, Depends(_graph)]
TheRun = Annotated[RunInfo, Depends(_run)]


def _step(
    service: TheService,
    run: TheRun,
    step: Annotated[
        int | None, Query(ge=0, description="0 is the input; default: the last.")
    ] = None,
) -> int:
    if step is not None and step > run.steps:
        raise refusal(404, f"no step {step}: the run has 0 to {run.steps}", field="step")
    if not run.steps and not service.store.trace(run.id).checkpoint_path(0).exists():
        raise refusal(409, f"the dump's first stage has not been read; the run is {run.status}")
    return run.steps if step is None else step


TheStep = Annotated[int, Depends(_step)]


class Renaming(BaseModel, extra="forbid"):
    name: Name
