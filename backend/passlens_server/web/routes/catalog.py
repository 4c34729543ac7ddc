"""What can be run, plug-ins included."""

from typing import Any

import msgspec
from fastapi import APIRouter, Response

from passlens.engine.passes import PassInfo
from passlens.io.native.document import GraphDoc
from passlens.transforms.pipelines import Pipeline
from passlens_server.jobs.catalog import OpInfo, RunOptionInfo, TargetInfo
from passlens_server.web.parameters import TheService
from passlens_server.web.replies import reply
from passlens_server.web.schemas import returns

router = APIRouter(tags=["catalog"])


@router.get("/options", responses=returns(list[RunOptionInfo]))
async def list_options(service: TheService) -> Response:
    """The options that a run or a what-if takes, and how to show them in a form."""
    return reply((await service.catalog()).options)


@router.get("/passes", responses=returns(list[PassInfo]))
async def list_passes(service: TheService) -> Response:
    return reply((await service.catalog()).passes)


@router.get("/pipelines", responses=returns(list[Pipeline]))
async def list_pipelines(service: TheService) -> Response:
    return reply((await service.catalog()).pipelines)


@router.get("/targets", responses=returns(list[TargetInfo]))
async def list_targets(service: TheService) -> Response:
    return reply((await service.catalog()).targets)


@router.get("/ops", responses=returns(dict[str, OpInfo]))
async def list_ops(service: TheService) -> Response:
    """By each spelling that a file may use, the operator that it means."""
    return reply((await service.catalog()).ops)


@router.get("/graph-schema", responses=returns(dict[str, Any]))
def get_graph_schema() -> Response:
    """The JSON Schema of graph JSON."""
    dialect = {"$schema": "https://json-schema.org/draft/2020-12/schema"}
    return reply(dialect | msgspec.json.schema(GraphDoc))
