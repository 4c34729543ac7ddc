"""From the options that a user gives to the settings of a run, and back."""

from typing import Any, Unpack, cast

from msgspec.structs import replace

from passlens.engine.pass_roles import has_role
from passlens.engine.roles import Role
from passlens.engine.settings import Fork, Settings, check_precision
from passlens.errors import UsageError, unknown_name
from passlens.ir import Graph
from passlens.ops import definition_of
from passlens.options.atc import atc_after, atc_options_of, with_atc, with_recorded_flags
from passlens.options.declaration import OPTIONS, RunOptions
from passlens.options.pass_options import pass_options_of, with_passes
from passlens.options.pin_patterns import with_pin_patterns
from passlens.options.replanned_shapes import are_own_shapes, check_inference
from passlens.targets import load_target
from passlens.targets.loader import nearest_target
from passlens.transforms import pass_lists
from passlens.transforms.pipelines import default_pipeline

_STORED = {
    name: option
    for name, option in OPTIONS.items()
    if not option.edits_passes and option.setting != "atc"
}


def resolve_settings(graph: Graph, **options: Unpack[RunOptions]) -> Settings:
    """Check the options against the graph, and fill in the defaults. See also `load_files`."""
    pipeline = default_pipeline(graph.dialect)
    defaults = Settings(
        pipeline=pipeline.name,
        # The passes of a pipeline that is replaced need not be imported.
        passes=() if options.get("pipeline") else pipeline.passes,
        target=nearest_target(str(graph.attrs.get("soc_version", ""))).name,
        precision=pipeline.precision,
    )
    if options.get("atc") is None:
        defaults = with_recorded_flags(graph, defaults)
    return apply_what_if(graph, defaults, **options)


def apply_what_if(
    graph: Graph, settings: Settings, fork_step: int | None = None, **options: Unpack[RunOptions]
) -> Settings:
    """Apply options to a run's settings. What is not given stays, and tables are merged.

    With `fork_step`, the new run repeats that many steps before the options take effect. Without
    it, a forked run keeps its fork, and the options take effect from there.
    """
    for name in sorted(options.keys() - OPTIONS.keys()):
        raise UsageError(unknown_name("option", name, OPTIONS), field=name)
    atc = atc_after(graph, settings.atc, options)
    shapes = {**atc.shapes, **(options.get("shapes") or {})}
    changed = with_atc(with_passes(settings, options | {"shapes": shapes}), atc, options)
    for name, option in _STORED.items():
        if (given := options.get(name)) is not None:
            field = option.setting or name
            changed = replace(changed, **{field: option.merge(getattr(changed, field), given)})
    target = load_target(changed.target)  # a stored run may name one that is not known here
    check_precision(changed.precision, target)
    _check_shapes(graph, changed)
    if changed.shapes and has_role(changed.passes, Role.RESETS_KERNELS):
        changed = _with_replanned_shapes(graph, changed)
    changed = with_pin_patterns(graph, changed)
    _check_nodes(graph, changed)
    if changed.numerics:
        from passlens.analysis.numerics import check_inputs

        check_inputs(graph, changed)
    return replace(changed, fork=settings.fork if fork_step is None else _fork(settings, fork_step))


def options_of(settings: Settings) -> RunOptions:
    """The options that `resolve_settings` turns into these settings, without their fork."""
    stored: dict[str, Any] = {
        name: option.as_given(getattr(settings, option.setting or name))
        for name, option in _STORED.items()
    }
    return pass_options_of(settings) | cast(RunOptions, stored) | atc_options_of(settings)


def _with_replanned_shapes(graph: Graph, settings: Settings) -> Settings:
    """A replan infers shapes only if an input's shape is new, and only if it can."""
    if not are_own_shapes(graph, settings.shapes):
        check_inference(graph, settings)
        return settings
    passes = pass_lists.without_role(settings.passes, Role.INFERS_SHAPES)
    return replace(settings, shapes={}, passes=tuple(passes))


def _fork(settings: Settings, step: int) -> Fork | None:
    """Fork at `step`. A fork of a fork shares the steps of whichever run made them."""
    if step < 0:
        raise UsageError(f"no step {step} to fork from", field="fork_step")
    while step and settings.fork and step <= settings.fork.step:
        settings = settings.fork.settings
    return Fork(step, settings) if step else None


def _check_shapes(graph: Graph, settings: Settings) -> None:
    if not settings.shapes:
        return
    inputs = [node.name for node in graph.members(None) if definition_of(node).name == "Data"]
    for name, shape in settings.shapes.items():
        if name not in inputs:
            raise UsageError(unknown_name("input", name, inputs), field="shapes")
        if any(not -1 <= dim < 2**63 for dim in shape):
            raise UsageError(f"a dim of '{name}' must be a size, or -1 if unknown", field="shapes")
    if not has_role(settings.passes, Role.INFERS_SHAPES):
        message = "input shapes take effect only with the pass infer-shapes, or one in its role"
        raise UsageError(message, field="shapes")


def _check_nodes(graph: Graph, settings: Settings) -> None:
    named = [name for name in settings.pins if name not in settings.pin_patterns]
    for field, names in (("pins", named), ("supports", settings.supports)):
        for name in names:
            if name not in graph:
                known = [node.name for node in graph if node.constant is None]
                raise UsageError(unknown_name("node", name, known), field=field)
