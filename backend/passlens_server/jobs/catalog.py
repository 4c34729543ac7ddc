"""What can be run, as a worker knows it: with the operator's plug-ins and kernel tables."""

from msgspec import Struct

from passlens.engine.passes import PassInfo, describe, registered_passes
from passlens.ops import definitions
from passlens.ops.vocabulary import PUBLIC_TRAITS, Family, PublicTrait
from passlens.options import OPTIONS
from passlens.options.kinds import Control, Form, Option
from passlens.targets import load_target, target_names
from passlens.targets.loader import DEFAULT_TARGET, soc_versions
from passlens.transforms.pipelines import Pipeline, pipelines
from passlens_server.workers.extensions import require_extensions


class TargetInfo(Struct):
    name: str
    description: str
    soc_versions: list[str]
    is_default: bool


class OpInfo(Struct):
    name: str
    family: Family
    traits: list[PublicTrait]


class Choice(Struct):
    name: str
    description: str


class RunOptionInfo(Struct):
    """An option of a run. A what-if merges a `table` by name, and replaces any other value."""

    name: str
    label: str
    help: str
    flag: str
    control: Control
    choices: list[Choice]
    forms: tuple[Form, ...]
    edits_passes: bool
    """Whether all its effect is in the run's list of passes."""


class Catalog(Struct):
    options: list[RunOptionInfo]
    passes: list[PassInfo]
    pipelines: list[Pipeline]
    targets: list[TargetInfo]
    ops: dict[str, OpInfo]


def build_catalog() -> Catalog:
    return Catalog(
        [_describe_option(name, option) for name, option in OPTIONS.items()],
        [describe(each) for _, each in sorted(registered_passes().items())],
        pipelines(),
        [_describe_target(name) for name in target_names()],
        {
            key: OpInfo(
                op.name, op.family, sorted(trait for trait in PUBLIC_TRAITS if trait in op.traits)
            )
            for key, op in definitions().items()
        },
    )


def _describe_target(name: str) -> TargetInfo:
    description = load_target(name).description
    return TargetInfo(name, description, soc_versions(name), name == DEFAULT_TARGET)


def _describe_option(name: str, option: Option) -> RunOptionInfo:
    choices = [Choice(*each) for each in option.choices().items()] if option.choices else []
    flag = option.flag_for(name)
    return RunOptionInfo(
        name,
        option.label,
        option.help,
        flag,
        option.control,
        choices,
        option.forms,
        option.edits_passes,
    )


def check_extensions() -> None:
    require_extensions()
