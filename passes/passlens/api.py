"""Starting a run from what a user asks for."""

from collections.abc import Iterable, Mapping, Sequence
from os import PathLike
from pathlib import Path
from typing import TypedDict, Unpack, get_args

from passlens.engine.pass_specs import build_pass, spec_name, split_specs
from passlens.engine.run import Run
from passlens.engine.settings import Precision, Settings
from passlens.errors import ReadError, UsageError, unknown_name
from passlens.io import load
from passlens.io.source import decode_text
from passlens.ir import Graph
from passlens.ops import definition_of
from passlens.targets import Target, load_target, register_target
from passlens.targets.loader import nearest_target, parse_target
from passlens.targets.vendor_tables import read_kernel_table
from passlens.transforms.pipelines import default_pipeline, pipeline_named

# A compiled graph's fused nodes no longer obey their op's signature or shape rule.
_SKIPPED_AFTER_RESET = ("resolve-signatures", "infer-shapes", "fold-constants", "fold-batchnorm")


class RunOptions(TypedDict, total=False):
    pipeline: str | None
    passes: str | Iterable[str] | None
    target: str | PathLike[str] | None
    """A str is a target's name, never a path; a path object is a kernel table to read."""
    precision: str | None
    shapes: Mapping[str, Sequence[int]] | None
    reset: bool


def run(graph: Graph | str | PathLike[str], **options: Unpack[RunOptions]) -> Run:
    """Prepare a run. Iterate over it for one step at a time, or call its `finish`."""
    graph = graph if isinstance(graph, Graph) else load(graph)
    return start(graph, resolve_settings(graph, **options))


def resolve_settings(graph: Graph, **options: Unpack[RunOptions]) -> Settings:
    """Fill in the defaults, and raise `UsageError` for whatever names nothing."""
    for key in sorted(options.keys() - RunOptions.__annotations__.keys()):
        raise UsageError(unknown_name("option", key, RunOptions.__annotations__), field=key)
    name, passes = options.get("pipeline"), options.get("passes")
    if name is not None and passes is not None:
        raise UsageError("give a pipeline or a list of passes, not both", field="passes")
    pipeline = pipeline_named(name) if name else default_pipeline(graph.dialect)
    specs = list(pipeline.passes) if passes is None else _listed(passes)
    if options.get("reset"):
        specs = ["reset", *(spec for spec in specs if not _is_skipped_after_reset(spec))]
    for spec in specs:
        build_pass(spec)
    settings = Settings(
        pipeline=pipeline.name if passes is None else None,
        passes=tuple(specs),
        target=_target(graph, options.get("target")).name,
        precision=_precision(options.get("precision") or pipeline.precision),
        shapes={name: tuple(shape) for name, shape in (options.get("shapes") or {}).items()},
    )
    _check_shapes(graph, settings)
    return settings


def start(graph: Graph, settings: Settings) -> Run:
    passes = [build_pass(spec) for spec in settings.passes]
    return Run(graph, passes, load_target(settings.target), settings)


def _listed(passes: str | Iterable[str]) -> list[str]:
    return split_specs(passes) if isinstance(passes, str) else list(passes)


def _is_skipped_after_reset(spec: str) -> bool:
    return (
        spec_name(split_specs(spec, "+")[0]) in _SKIPPED_AFTER_RESET if spec.strip("+ ") else False
    )


def _target(graph: Graph, given: str | PathLike[str] | None) -> Target:
    if not given:
        return nearest_target(str(graph.attrs.get("soc_version", "")))
    if isinstance(given, str):
        return load_target(given)
    path = Path(given)
    read = parse_target if path.suffix.lower() == ".toml" else read_kernel_table
    try:
        return register_target(read(path.name, decode_text(path.read_bytes())))
    except OSError as error:
        raise ReadError(f"cannot read it: {error.strerror}", file=path.name) from None
    except ReadError as error:
        error.file = path.name
        raise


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
