"""The options that edit a run's list of passes: applying them, and finding them in a list."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from difflib import SequenceMatcher

from msgspec.structs import replace

from passlens.engine.pass_roles import has_role
from passlens.engine.pass_specs import build_pass, parse_passes, pass_names
from passlens.engine.roles import Role
from passlens.engine.settings import Settings
from passlens.errors import UsageError, unknown_name
from passlens.options.declaration import RunOptions
from passlens.transforms import pass_lists
from passlens.transforms.pipelines import pipeline_named


def with_passes(settings: Settings, options: RunOptions) -> Settings:
    """Apply the options to the list. A reset or an optimizer stays when the pipeline changes."""
    name, listed = options.get("pipeline"), options.get("passes")
    if name is not None and listed is not None:
        raise UsageError("give a pipeline or a list of passes, not both", field="passes")
    specs = list(settings.passes)
    resets, optimizes = options.get("reset"), options.get("optimize")
    if resets is None:
        resets = listed is None and has_role(specs, Role.RESETS_KERNELS)
    if name:
        pipeline = pipeline_named(name)
        if optimizes is None and has_role(specs, Role.OPTIMIZES_FORMATS):
            optimizes = True
        settings = replace(settings, pipeline=pipeline.name, precision=pipeline.precision)
        specs = list(pipeline.passes)
    elif listed is not None:
        settings, specs = replace(settings, pipeline=None), parse_passes(listed)
    for anchor, added in (options.get("before") or {}).items():
        specs = pass_lists.with_added(specs, parse_passes(added), "before", anchor)
    for anchor, added in (options.get("after") or {}).items():
        specs = pass_lists.with_added(specs, parse_passes(added), "after", anchor)
    skipped, names = parse_passes(options.get("skip") or ()), set(pass_names(specs))
    for each in skipped:
        if each not in names:
            raise UsageError(unknown_name("pass in this run", each, names), field="skip")
    if resets:
        has_new_shapes = bool(settings.shapes or options.get("shapes"))
        specs = pass_lists.with_reset(specs, has_new_shapes=has_new_shapes)
    if optimizes is not None:
        specs = pass_lists.without_role(specs, Role.OPTIMIZES_FORMATS)
    if optimizes:
        specs = pass_lists.with_optimizer(specs)
    specs = pass_lists.without(specs, skipped)
    for spec in specs:
        build_pass(spec)
    return replace(settings, passes=tuple(specs))


def pass_options_of(settings: Settings) -> RunOptions:
    """Find options that give exactly the run's passes, by its pipeline's name if that can be."""
    with suppress(UsageError):  # a pass or the pipeline is from a plug-in that is not loaded
        for options in _candidates(settings):
            if with_passes(Settings(shapes=settings.shapes), options).passes == settings.passes:
                return options
    return {"passes": list(settings.passes)}


def _candidates(settings: Settings) -> Iterator[RunOptions]:
    specs = settings.passes
    switches: RunOptions = {
        "reset": has_role(specs, Role.RESETS_KERNELS),
        "optimize": has_role(specs, Role.OPTIMIZES_FORMATS),
    }
    if settings.pipeline:
        whole = switches | {"pipeline": settings.pipeline}
        expected = pass_names(with_passes(Settings(shapes=settings.shapes), whole).passes)
        present = pass_names(specs)
        whole["skip"] = [name for name in dict.fromkeys(expected) if name not in present]
        yield whole
        usual = with_passes(Settings(shapes=settings.shapes), whole).passes
        yield whole | _additions(_plain(usual), _plain(specs))
    yield switches | {"passes": _plain(specs)}


def _plain(specs: Sequence[str]) -> list[str]:
    return pass_lists.without_role(specs, Role.RESETS_KERNELS, Role.OPTIMIZES_FORMATS)


def _additions(usual: list[str], specs: list[str]) -> RunOptions:
    """Say the passes that `specs` has beyond `usual` as the options before and after."""
    before, after = {}, {}
    for kind, at, _, start, end in SequenceMatcher(None, usual, specs).get_opcodes():
        if kind == "insert" and usual:
            added, earlier = ",".join(specs[start:end]), pass_names(usual[:at])
            if at == len(usual) or (earlier and earlier[-1] not in pass_names(usual[at:])):
                after[earlier[-1]] = added
            else:
                before[pass_names(usual[at:])[0]] = added
    return {"before": before, "after": after}
