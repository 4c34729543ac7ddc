"""What can be run, as a worker knows it: with the operator's plug-ins and kernel tables."""

from msgspec import Struct

from passlens.engine.passes import PassInfo, describe, registered_passes
from passlens.ops import definitions
from passlens.ops.vocabulary import PUBLIC_TRAITS, Family, PublicTrait
from passlens.targets import load_target, target_names
from passlens.transforms.pipelines import Pipeline, pipelines
from passlens_server.workers.extensions import require_extensions


class TargetInfo(Struct):
    name: str
    description: str


class OpInfo(Struct):
    name: str
    family: Family
    traits: list[PublicTrait]


class Catalog(Struct):
    passes: list[PassInfo]
    pipelines: list[Pipeline]
    targets: list[TargetInfo]
    ops: dict[str, OpInfo]


def take_stock() -> Catalog:
    return Catalog(
        [describe(each) for _, each in sorted(registered_passes().items())],
        pipelines(),
        [TargetInfo(name, load_target(name).description) for name in target_names()],
        {
            key: OpInfo(
                op.name, op.family, sorted(trait for trait in PUBLIC_TRAITS if trait in op.traits)
            )
            for key, op in definitions().items()
        },
    )


def check_extensions() -> None:
    require_extensions()
