"""Saying how an atc command is read, before any run."""

from pathlib import Path

from msgspec import Struct

from passlens.engine.atc_flags import NAMES_A_FILE, Effect, effect_of, without_paths
from passlens.engine.atc_words import parse_flags
from passlens.engine.shape_specs import write_shape
from passlens.errors import UsageError
from passlens.options.atc.reading import missing_files, precision_of, read_atc, target_of
from passlens_server.jobs.graphs import open_graph
from passlens_server.workers.extensions import require_extensions


class AtcFlag(Struct):
    name: str
    value: str
    effect: Effect
    is_file: bool


class AtcReading(Struct, kw_only=True):
    """What could be read before the first `error`, or before a file was missing."""

    flags: list[AtcFlag] = []
    missing_files: list[str] = []
    target: str | None = None
    precision: str | None = None
    shapes: dict[str, str] = {}
    gears: tuple[str, ...] = ()
    error: str | None = None


def read_command(
    graph_folder: Path, command: list[str] | str, texts: dict[str, str], gear: str | None
) -> AtcReading:
    require_extensions()
    reading = AtcReading()
    try:
        flags = parse_flags(command)
        reading.flags = [
            AtcFlag(name, value, effect_of(name), name in NAMES_A_FILE)
            for name, value in without_paths(flags).items()
        ]
        reading.missing_files = list(missing_files(flags, texts).values())
        reading.target, reading.precision = target_of(flags), precision_of(flags)
        if not reading.missing_files:
            atc = read_atc(open_graph(graph_folder), flags, texts, gear)
            reading.shapes = {name: write_shape(shape) for name, shape in atc.shapes.items()}
            reading.gears = atc.gears
    except UsageError as error:
        reading.error = str(error)
    return reading
