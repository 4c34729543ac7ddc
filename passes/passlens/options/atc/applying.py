"""Putting atc's flags into a run's settings, and taking them out again."""

from contextlib import suppress

from msgspec.structs import replace

from passlens.engine.atc_flags import NAMES_A_FILE, SETS_SHAPES
from passlens.engine.atc_options import AtcOptions
from passlens.engine.atc_words import RECORDED, Flags, parse_flags, write_flags
from passlens.engine.settings import Settings
from passlens.engine.shape_specs import write_shape
from passlens.errors import UsageError
from passlens.ir import Graph
from passlens.options.atc.reading import precision_of, read_atc, target_of
from passlens.options.declaration import RunOptions
from passlens.transforms.pipelines import pipelines


def atc_after(graph: Graph, stored: AtcOptions, options: RunOptions) -> AtcOptions:
    """Apply the options to a run's flags. New words replace them all, but the files are kept."""
    command, gear = options.get("atc"), options.get("gear")
    files = options.get("atc_files") or {}
    if command is None and gear is None and not files:
        return stored
    flags = parse_flags(stored.words if command is None else command)
    texts = stored.files | {name: text for name, text in files.items() if isinstance(text, str)}
    atc = read_atc(graph, flags, texts, gear or None)
    if gear is None and stored.gear in atc.gears:
        return read_atc(graph, flags, texts, stored.gear)
    return atc


def with_atc(settings: Settings, atc: AtcOptions, options: RunOptions) -> Settings:
    """Take over the chip, precision and shapes of the flags that changed, unless `options` do."""
    old, new = parse_flags(settings.atc.words), parse_flags(atc.words)
    if old.get("soc_version") != new.get("soc_version") and not options.get("target"):
        settings = replace(settings, target=target_of(new) or settings.target)
    if precision_of(old) != precision_of(new) or options.get("pipeline"):
        usual = {each.name: each.precision for each in pipelines()}
        default = usual.get(settings.pipeline or "", "force-fp16")
        settings = replace(settings, precision=precision_of(new) or default)
    was = settings.atc.shapes
    kept = {name: shape for name, shape in settings.shapes.items() if was.get(name) != shape}
    fresh = {n: shape for n, shape in atc.shapes.items() if n not in kept or was.get(n) != shape}
    return replace(settings, atc=atc, shapes=kept | fresh)


def atc_options_of(settings: Settings) -> RunOptions:
    """The options that give a run's flags again, with only the shapes that those do not give."""
    atc = settings.atc
    if not atc.words:
        return {}
    own = {n: write_shape(each) for n, each in settings.shapes.items() if atc.shapes.get(n) != each}
    return {"atc": list(atc.words), "atc_files": atc.files, "gear": atc.gear, "shapes": own}


def recorded_flags(graph: Graph) -> Flags:
    """The flags with which a compiled model says that it was built."""
    words = graph.attrs.get(RECORDED)
    with suppress(UsageError):
        return parse_flags(map(str, words if isinstance(words, tuple) else ()))
    return {}


def with_recorded_flags(graph: Graph, settings: Settings) -> Settings:
    """Apply a compiled model's own flags. It has their shapes already, and lacks their files."""
    left_out = {*SETS_SHAPES, *NAMES_A_FILE}
    flags = {flag: value for flag, value in recorded_flags(graph).items() if flag not in left_out}
    options: RunOptions = {"atc": write_flags(flags), "target": settings.target}
    with suppress(UsageError):  # `atc_warnings` then says that they are not used
        if flags:
            return with_atc(settings, atc_after(graph, settings.atc, options), options)
    return settings
