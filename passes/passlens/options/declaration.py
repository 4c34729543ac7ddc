"""Every option of a run. The command line, REST, Python and the page all derive from this."""

from collections.abc import Iterable, Mapping, Sequence
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, TypedDict, get_args, get_type_hints

import msgspec

from passlens.engine.numeric_options import NumericOptions, numeric_options
from passlens.engine.pin_specs import merge_pins, parse_known_format, parse_pin, write_pin
from passlens.engine.settings import PRECISIONS, parse_precision
from passlens.engine.shape_specs import parse_shape, write_shape
from passlens.options.files import name_or_path
from passlens.options.kinds import Option, PassList, Switch, Table
from passlens.targets import load_target, target_names
from passlens.transforms.pipelines import pipelines


def _numeric_parts() -> dict[str, Option]:
    """An option for each field of `NumericOptions`, with that field's description and default."""
    parts: dict[str, Option] = {}
    for field in msgspec.structs.fields(NumericOptions):
        kind, meta = get_args(field.type)
        if field.name == "inputs":
            parts[field.name] = Table(
                meta.title,
                meta.description,
                "NAME=FILE.npy",
                "--input",
                json_type=dict[str, Any],
                split=str.partition,
                from_text=Path,
            )
        else:
            default = "" if field.default is None else f" Default: {field.default}."
            parts[field.name] = Option(meta.title, meta.description + default, json_type=kind)
    return parts


class RunOptions(TypedDict, total=False):
    """The keywords of `passlens.run`. None means that an option is not given."""

    pipeline: Annotated[
        str | None,
        Option(
            "Pipeline",
            "A named list of passes. Default: the one for the graph's dialect.",
            "P",
            edits_passes=True,
            choices=lambda: {each.name: each.description for each in pipelines()},
            forms=("run",),
        ),
    ]
    passes: Annotated[
        str | Iterable[str] | None,
        Option(
            "Passes",
            "In place of a pipeline. Each is name or name{key=value}.",
            "A,B",
            json_type=list[str] | str,
            edits_passes=True,
        ),
    ]
    target: Annotated[
        str | PathLike[str] | None,
        Option(
            "Target",
            "A chip, such as ascend310p or Ascend910B3. On the command line, also a kernel table"
            " file or a toolkit's folder of them.",
            "T",
            parse=lambda name: load_target(name).name,
            from_text=name_or_path,
            choices=lambda: {name: load_target(name).description for name in target_names()},
            forms=("run", "what-if", "editor"),
        ),
    ]
    precision: Annotated[
        str | None,
        Option(
            "Precision",
            f"One of {', '.join(PRECISIONS)}. Default: the pipeline's.",
            "M",
            parse=parse_precision,
            choices=lambda: {str(name): text for name, text in PRECISIONS.items()},
            forms=("run", "what-if", "editor"),
        ),
    ]
    shapes: Annotated[
        Mapping[str, Sequence[int] | str] | None,
        Table(
            "Shapes",
            "The shape of a graph input. An unknown dim is ? or -1.",
            "NAME=1,3,224,224",
            "--shape",
            json_type=dict[str, list[int] | str],
            parse=parse_shape,
            write=write_shape,
        ),
    ]
    atc: Annotated[
        str | Iterable[str] | None,
        Option(
            "atc command",
            "An atc command line, or only its flags. An option given beside it wins.",
            "WORDS",
            json_type=list[str] | str,
            setting="atc",
        ),
    ]
    atc_files: Annotated[
        Mapping[str, str | PathLike[str]] | None,
        Table(
            "atc files",
            "The text of a file that the atc command names. On the command line, where it is.",
            "NAME=FILE",
            "--atc-file",
            setting="atc",
            split=str.partition,
            from_text=Path,
        ),
    ]
    gear: Annotated[
        str | None,
        Option(
            "Gear",
            "The gear of the atc command to plan, such as 4 or 416,416. Default: the largest.",
            "G",
            setting="atc",
        ),
    ]
    reset: Annotated[
        bool | None,
        Switch(
            "Reset a compiled graph",
            "Remove a compiled graph's conversions and device formats, and plan them again.",
            edits_passes=True,
            forms=("run",),
        ),
    ]
    skip: Annotated[
        str | Iterable[str] | None,
        PassList("Skip passes", "Passes to leave out.", "PASS", forms=("run",)),
    ]
    before: Annotated[
        Mapping[str, str] | None,
        Table(
            "Passes added before",
            "Add passes before the first run of another.",
            "PASS=NEW",
            edits_passes=True,
            split=str.partition,
        ),
    ]
    after: Annotated[
        Mapping[str, str] | None,
        Table(
            "Passes added after",
            "Add passes after the last run of another.",
            "PASS=NEW",
            edits_passes=True,
            split=str.partition,
        ),
    ]
    optimize: Annotated[
        bool | None,
        Switch(
            "Optimize formats",
            "Choose the formats that move the fewest bytes.",
            edits_passes=True,
            forms=("run", "what-if"),
        ),
    ]
    pins: Annotated[
        Mapping[str, str] | None,
        Table(
            "Pins",
            "Fix a node's kernel: FORMAT, FORMAT:DTYPE or :DTYPE. NODE may hold * or be OpType::X.",
            "NODE=FORMAT[:DTYPE]",
            "--pin",
            parse=parse_pin,
            write=write_pin,
            combine=merge_pins,
        ),
    ]
    supports: Annotated[
        Mapping[str, str] | None,
        Table(
            "Supports",
            "Pretend that a node's kernel takes a format.",
            "NODE=FORMAT",
            parse=lambda text, _node: parse_known_format(text, "supports"),
        ),
    ]
    verify_each: Annotated[
        bool | None,
        Switch(
            "Verify each step",
            "Stop at the first step that breaks the graph.",
            forms=("run", "editor"),
        ),
    ]
    check_numerics: Annotated[
        bool | Mapping[str, Any] | None,
        Switch(
            "Check numerics",
            "Evaluate every step on the CPU, and stop at the first that changes the numbers.",
            setting="numerics",
            parse=numeric_options,
            write=lambda stored: msgspec.to_builtins(stored) if stored else False,
            parts=_numeric_parts(),
            forms=("run", "editor"),
        ),
    ]


OPTIONS: dict[str, Option] = {
    name: get_args(hint)[1]
    for name, hint in get_type_hints(RunOptions, include_extras=True).items()
}


def _typed_dict(title: str, options: Mapping[str, Option]) -> Any:
    types = {name: option.json_type | None for name, option in options.items()}
    for name, option in options.items():
        if isinstance(option, Switch) and option.parts:
            types[name] |= _typed_dict(name, option.parts)
    return TypedDict(title, types, total=False)  # type: ignore[operator]


if TYPE_CHECKING:
    JsonOptions = RunOptions
else:
    JsonOptions = _typed_dict("JsonOptions", OPTIONS)
    """`RunOptions` with only the values that JSON can hold, so that msgspec can check them."""
