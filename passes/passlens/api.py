"""Starting a run from what a user asks for."""

from collections.abc import Iterable, Mapping, Sequence
from os import PathLike
from typing import get_args

from msgspec.structs import replace

from passlens.engine.pass_specs import build_pass, split_specs
from passlens.engine.run import Run
from passlens.engine.settings import Precision, Settings
from passlens.errors import UsageError, unknown_name
from passlens.io import load
from passlens.ir import Graph
from passlens.ops import definition_of
from passlens.targets import load_target
from passlens.transforms.pipelines import default_pipeline, pipeline_named


def run(
    graph: Graph | str | PathLike[str],
    *,
    pipeline: str | None = None,
    passes: str | Iterable[str] | None = None,
    target: str | None = None,
    precision: str | None = None,
    shapes: Mapping[str, Sequence[int]] | None = None,
) -> Run:
    """Prepare a run. Iterate over it for one step at a time, or call its `finish`."""
    graph = graph if isinstance(graph, Graph) else load(graph)
    settings = resolve_settings(
        graph, pipeline=pipeline, passes=passes, target=target, precision=precision, shapes=shapes
    )
    return start(graph, settings)


def resolve_settings(
    graph: Graph,
    *,
    pipeline: str | None = None,
    passes: str | Iterable[str] | None = None,
    target: str | None = None,
    precision: str | None = None,
    shapes: Mapping[str, Sequence[int]] | None = None,
) -> Settings:
    """Fill in the defaults, and raise `UsageError` for whatever names nothing."""
    if pipeline is not None and passes is not None:
        raise UsageError("give a pipeline or a list of passes, not both", field="passes")
    chosen = pipeline_named(pipeline) if pipeline else default_pipeline(graph.dialect)
    settings = Settings(
        pipeline=chosen.name,
        passes=chosen.passes,
        target=load_target(target or "ascend910").name,
        precision=_precision(precision or chosen.precision),
        shapes={name: tuple(shape) for name, shape in (shapes or {}).items()},
    )
    if passes is not None:
        specs = split_specs(passes) if isinstance(passes, str) else passes
        settings = replace(settings, pipeline=None, passes=tuple(specs))
    for spec in settings.passes:
        build_pass(spec)
    _check_shapes(graph, settings)
    return settings


def start(graph: Graph, settings: Settings) -> Run:
    passes = [build_pass(spec) for spec in settings.passes]
    return Run(graph, passes, load_target(settings.target), settings)


def _precision(name: str) -> Precision:
    modes: tuple[Precision, ...] = get_args(Precision)
    for mode in modes:
        if mode == name.lower().replace("_", "-"):
            return mode
    raise UsageError(unknown_name("precision", name, modes), field="precision")


def _check_shapes(graph: Graph, settings: Settings) -> None:
    if not settings.shapes:
        return
    inputs = [node.name for node in graph.members(None) if definition_of(node).name == "Data"]
    for name, shape in settings.shapes.items():
        if name not in inputs:
            raise UsageError(unknown_name("input", name, inputs), field="shapes")
        if any(not -1 <= dim < 2**63 for dim in shape):
            raise UsageError(f"a dim of '{name}' must be a size, or -1 if unknown", field="shapes")
    if not any("infer-shapes" in spec for spec in settings.passes):
        raise UsageError("input shapes take effect only with the pass infer-shapes", field="shapes")
