"""What can be run."""

from typing import Any

import msgspec
from fastapi import APIRouter, Response
from msgspec import Struct

from passlens.engine.passes import PassInfo, describe, registered_passes
from passlens.io.document import GraphDoc
from passlens.ops import definitions
from passlens.ops.definition import Family, Trait
from passlens.targets import load_target, target_names
from passlens.transforms.pipelines import Pipeline, pipelines
from passlens_server.web.replies import reply
from passlens_server.web.schemas import returns

router = APIRouter(tags=["catalog"])


class TargetInfo(Struct):
    name: str
    description: str


class OpInfo(Struct):
    name: str
    family: Family
    traits: list[Trait]


@router.get("/passes", responses=returns(list[PassInfo]))
def list_passes() -> Response:
    return reply([describe(each) for _, each in sorted(registered_passes().items())])


@router.get("/pipelines", responses=returns(list[Pipeline]))
def list_pipelines() -> Response:
    return reply(pipelines())


@router.get("/targets", responses=returns(list[TargetInfo]))
def list_targets() -> Response:
    return reply([TargetInfo(name, load_target(name).description) for name in target_names()])


@router.get("/ops", responses=returns(dict[str, OpInfo]))
def list_ops() -> Response:
    """By each spelling that a file may use, the operator that it means."""
    ops = definitions().items()
    return reply({key: OpInfo(op.name, op.family, sorted(op.traits)) for key, op in ops})


@router.get("/graph-schema", responses=returns(dict[str, Any]))
def get_graph_schema() -> Response:
    """The JSON Schema of graph JSON."""
    dialect = {"$schema": "https://json-schema.org/draft/2020-12/schema"}
    return reply(dialect | msgspec.json.schema(GraphDoc))
