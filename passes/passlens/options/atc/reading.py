"""Reading atc's flags and their files, and checking them against a graph."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager

from msgspec.structs import replace

from passlens.engine.atc_flags import NAMES_A_FILE, effect_of, without_paths
from passlens.engine.atc_options import ALL_MERGING, ALL_UB, AtcOptions
from passlens.engine.atc_words import Flags, atc_error, write_flags
from passlens.engine.settings import Precision, parse_precision
from passlens.errors import ReadError, UsageError
from passlens.ir import Graph
from passlens.options.atc import aipp, config_files
from passlens.options.atc.boundary import with_inputs, with_outputs
from passlens.options.atc.shapes import with_shapes
from passlens.options.atc.values import choice, switch
from passlens.targets.loader import load_target, target_of_chip

_INPUT_FORMATS = {name: name for name in ("NCHW", "NHWC", "ND", "NCDHW", "NDHWC")}
_LEVELS = {"O1": False, "O3": True}
"""Whether each `--oo_level` lets fusions and merging passes run."""


def read_atc(
    graph: Graph, given: Flags, texts: Mapping[str, str], gear: str | None = None
) -> AtcOptions:
    """Read the flags. `texts` holds their files, by the path as given or by the bare name."""
    if missing := missing_files(given, texts):
        flag, name = next(iter(missing.items()))
        raise atc_error(f"the file '{name}' was not uploaded; send its text in atc_files", flag)
    flags = without_paths(given)
    precision_of(flags)
    atc = AtcOptions(
        words=tuple(write_flags(flags)),
        files={
            flags[flag]: texts[given[flag] if given[flag] in texts else flags[flag]]
            for flag in NAMES_A_FILE
            if flag in flags
        },
        warnings=tuple(_unmodelled(flags)),
        input_format=choice(flags, "input_format", _INPUT_FORMATS),
        small_channel=switch(flags.get("enable_small_channel", "0"), "enable_small_channel"),
    )
    atc = with_outputs(graph, flags, with_inputs(graph, flags, atc))
    atc = _with_files(graph, flags, with_shapes(graph, flags, atc, gear))
    is_lowest = choice(flags, "oo_level", _LEVELS) is False
    level = dict.fromkeys(("ALL", ALL_UB, ALL_MERGING), False) if is_lowest else {}
    with _in_flag("optimization_switch"):
        overrides = config_files.switch_list(flags.get("optimization_switch", ""))
    return replace(atc, switches=level | atc.switches | overrides)


def missing_files(given: Flags, texts: Mapping[str, str]) -> Flags:
    """By flag, the name of each file that has no text."""
    return {
        flag: name
        for flag, name in without_paths(given).items()
        if flag in NAMES_A_FILE and name not in texts and given[flag] not in texts
    }


def precision_of(flags: Flags) -> Precision | None:
    given = [flag for flag in ("precision_mode", "precision_mode_v2") if flags.get(flag)]
    if len(given) > 1:
        raise atc_error("it cannot be given together with --precision_mode_v2", "precision_mode")
    for flag in given:
        with _in_flag(flag):
            return parse_precision(flags[flag])
    return None


def target_of(flags: Flags) -> str | None:
    if not (chip := flags.get("soc_version")):
        return None
    with _in_flag("soc_version"):
        return target_of_chip(chip) or load_target(chip).name


def _unmodelled(flags: Flags) -> Iterator[str]:
    for flag in flags:
        if effect_of(flag) == "not-modelled":
            yield f"PassLens does not model atc's --{flag}, so the real compile may differ."


def _with_files(graph: Graph, flags: Flags, atc: AtcOptions) -> AtcOptions:
    for flag in NAMES_A_FILE:
        if name := flags.get(flag):
            text = atc.files[name].removeprefix("\ufeff")
            with _in_flag(flag, name):
                if flag == "insert_op_conf":
                    atc = aipp.with_aipp(graph, name, text, atc)
                else:
                    atc = config_files.READERS[flag](text, atc)
    return atc


@contextmanager
def _in_flag(flag: str, file: str | None = None) -> Iterator[None]:
    """Name the flag, and its file, in an error."""
    try:
        yield
    except (ReadError, UsageError) as error:
        raise atc_error(f"{file}: {error}" if file else str(error), flag) from None
