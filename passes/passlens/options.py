"""From what a user asks for to the settings of a run."""

from collections.abc import Iterable, Mapping, Sequence
from os import PathLike
from pathlib import Path
from typing import Any, TypedDict, Unpack, get_args

from msgspec.structs import replace

from passlens.analysis.numerics import check_inputs
from passlens.engine.numeric_options import numeric_options
from passlens.engine.pass_specs import build_pass, split_specs
from passlens.engine.settings import Fork, Pin, Precision, Settings
from passlens.errors import ReadError, UsageError, unknown_name
from passlens.io.source import decode_text
from passlens.ir import Graph, formats
from passlens.ir.dtypes import parse_dtype
from passlens.ops import definition_of
from passlens.targets import Target, load_target, register_target
from passlens.targets.loader import nearest_target, parse_target
from passlens.targets.vendor_tables import read_kernel_table
from passlens.transforms import pass_lists
from passlens.transforms.pipelines import default_pipeline, pipeline_named


class RunOptions(TypedDict, total=False):
    pipeline: str | None
    passes: str | Iterable[str] | None
    target: str | PathLike[str] | None
    """A str is a target's name, never a path; a path object is a kernel table to read."""
    precision: str | None
    shapes: Mapping[str, Sequence[int]] | None
    reset: bool | None
    skip: str | Iterable[str] | None
    optimize: bool | None
    pins: Mapping[str, str] | None
    """By node name: `FORMAT`, `FORMAT:DTYPE` or `:DTYPE`."""
    supports: Mapping[str, str] | None
    verify_each: bool | None
    check_numerics: bool | Mapping[str, Any] | None


def resolve_settings(graph: Graph, **options: Unpack[RunOptions]) -> Settings:
    """Fill in the defaults, and raise `UsageError` for whatever names nothing."""
    pipeline = default_pipeline(graph.dialect)
    defaults = Settings(
        pipeline=pipeline.name,
        passes=pipeline.passes,
        target=nearest_target(str(graph.attrs.get("soc_version", ""))).name,
        precision=pipeline.precision,
    )
    return vary(graph, defaults, **options)


def vary(
    graph: Graph, settings: Settings, fork_step: int | None = None, **options: Unpack[RunOptions]
) -> Settings:
    """The settings of a what-if: what is not given stays, and pins, supports and shapes merge.

    With `fork_step` the run repeats that many steps as they were, and changes course after them.
    """
    for key in sorted(options.keys() - RunOptions.__annotations__.keys()):
        raise UsageError(unknown_name("option", key, RunOptions.__annotations__), field=key)
    given: dict[str, Any] = {key: value for key, value in options.items() if value is not None}
    changed = _with_passes(settings, given)
    changed = replace(
        changed,
        target=_target(given.get("target") or changed.target).name,
        precision=_precision(given.get("precision") or changed.precision),
        shapes=changed.shapes | {k: tuple(v) for k, v in given.get("shapes", {}).items()},
        pins=changed.pins | {k: _pin(k, v) for k, v in given.get("pins", {}).items()},
        supports=changed.supports
        | {k: _format(v, "supports") for k, v in given.get("supports", {}).items()},
        verify_each=given.get("verify_each", changed.verify_each),
        numerics=numeric_options(given.get("check_numerics", changed.numerics)),
        fork=_fork(settings, fork_step),
    )
    _check_shapes(graph, changed)
    _check_nodes(graph, changed)
    check_inputs(graph, changed)
    return changed


def _with_passes(settings: Settings, given: dict[str, Any]) -> Settings:
    name, listed = given.get("pipeline"), given.get("passes")
    if name is not None and listed is not None:
        raise UsageError("give a pipeline or a list of passes, not both", field="passes")
    specs = list(settings.passes)
    resets = given.get("reset", listed is None and pass_lists.has(specs, "reset"))
    optimizes = given.get("optimize")
    if name:
        pipeline = pipeline_named(name)
        if optimizes is None and pass_lists.has(specs, "optimize-formats"):
            optimizes = True
        settings = replace(settings, pipeline=pipeline.name, precision=pipeline.precision)
        specs = list(pipeline.passes)
    elif listed is not None:
        settings, specs = replace(settings, pipeline=None), _listed(listed)
    for skipped in _listed(given.get("skip", ())):
        if not pass_lists.has(specs, skipped):
            message = unknown_name("pass in this run", skipped, set(pass_lists.names(specs)))
            raise UsageError(message, field="skip")
    if resets:
        specs = pass_lists.with_reset(
            specs, has_new_shapes=bool(settings.shapes or given.get("shapes"))
        )
    if optimizes is not None:
        specs = pass_lists.without(specs, ["optimize-formats"])
        specs = pass_lists.with_optimizer(specs) if optimizes else specs
    specs = pass_lists.without(specs, _listed(given.get("skip", ())))
    for spec in specs:
        build_pass(spec)
    return replace(settings, passes=tuple(specs))


def _listed(passes: str | Iterable[str]) -> list[str]:
    return split_specs(passes) if isinstance(passes, str) else list(passes)


def _fork(settings: Settings, step: int | None) -> Fork | None:
    """A fork of a fork shares the steps of whichever run made them."""
    if step is not None and step < 0:
        raise UsageError(f"no step {step} to fork from", field="fork_step")
    while step and settings.fork and step <= settings.fork.step:
        settings = settings.fork.settings
    return Fork(step, settings) if step else None


def _target(given: str | PathLike[str]) -> Target:
    return load_target(given) if isinstance(given, str) else read_target(Path(given))


def read_target(path: Path) -> Target:
    """Read a kernel table, ours or the vendor's, and register it under its file's name."""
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


def _pin(node: str, text: str) -> Pin:
    format, _, dtype = (part.strip() for part in text.partition(":"))
    if not dtype and parse_dtype(format):
        format, dtype = "", format
    if not format and not dtype:
        message = f"the pin of '{node}' is empty; write FORMAT, FORMAT:DTYPE or :DTYPE"
        raise UsageError(message, field="pins")
    if dtype and not parse_dtype(dtype):
        raise UsageError(f"unknown dtype '{dtype}' in the pin of '{node}'", field="pins")
    return Pin(_format(format, "pins") if format else None, parse_dtype(dtype) if dtype else None)


def _format(text: str, field: str) -> str:
    format = formats.parse_format(text)
    if format not in formats.KNOWN and format != formats.DEFAULT:
        raise UsageError(unknown_name("format", text.upper(), formats.KNOWN), field=field)
    return format


def _check_shapes(graph: Graph, settings: Settings) -> None:
    if not settings.shapes:
        return
    inputs = [node.name for node in graph.members(None) if definition_of(node).name == "Data"]
    for name, shape in settings.shapes.items():
        if name not in inputs:
            raise UsageError(unknown_name("input", name, inputs), field="shapes")
        if any(not -1 <= dim < 2**63 for dim in shape):
            raise UsageError(f"a dim of '{name}' must be a size, or -1 if unknown", field="shapes")
    if not pass_lists.has(settings.passes, "infer-shapes"):
        raise UsageError("input shapes take effect only with the pass infer-shapes", field="shapes")


def _check_nodes(graph: Graph, settings: Settings) -> None:
    for field, names in (("pins", settings.pins), ("supports", settings.supports)):
        for name in names:
            if name not in graph:
                known = [node.name for node in graph if node.constant is None]
                raise UsageError(unknown_name("node", name, known), field=field)
