"""The files in which atc is given dtypes, mixed-precision lists and fusion switches."""

import json
import re
from collections.abc import Callable, Iterator
from typing import Any, TypeVar, get_args

import msgspec
from msgspec.structs import replace

from passlens.engine.atc_options import ALL_UB, AtcOptions, PortDtypes
from passlens.engine.atc_words import split_list
from passlens.errors import ReadError, unknown_name
from passlens.ir.dtypes import parse_dtype
from passlens.options.atc.values import SWITCHES
from passlens.targets.table import MixList
from passlens.validation import explained

T = TypeVar("T")

_DTYPES_LINE = re.compile(r"(.+?)::?\s*((?:In|Out)putDtype\s*:.*)", re.IGNORECASE)
_SIDE = re.compile(r"(In|Out)putDtype\s*:", re.IGNORECASE)
_LISTS: dict[str, MixList] = {f"{name}-list": name for name in get_args(MixList)}


def switch_list(value: str) -> dict[str, bool]:
    """Read `PassA:off;PassB:on`."""
    return dict(map(_switch, split_list(value)))


def _with_keep_dtype(text: str, atc: AtcOptions) -> AtcOptions:
    return replace(atc, keep_dtype=tuple({_selector(line): None for _, line in _lines(text)}))


def _with_custom_dtypes(text: str, atc: AtcOptions) -> AtcOptions:
    found: dict[str, PortDtypes] = {}
    for number, line in _lines(text):
        if not (match := _DTYPES_LINE.fullmatch(line)):
            example = "name::InputDtype:float16,OutputDtype:float32"
            raise ReadError(f"write it like {example}", line=number)
        parts = _SIDE.split(match[2])
        pairs = zip(parts[1::2], parts[2::2], strict=True)
        sides = {side.lower(): _dtypes(names, number) for side, names in pairs}
        dtypes = PortDtypes(sides.get("in", ()), sides.get("out", ()))
        if found.setdefault(selector := _selector(match[1]), dtypes) != dtypes:
            raise ReadError(f"an earlier line gives {selector} other dtypes", line=number)
    return replace(atc, customize_dtypes=found)


def _with_mix_lists(text: str, atc: AtcOptions) -> AtcOptions:
    changes: dict[str, dict[str, MixList]] = {"to-add": {}, "to-remove": {}}
    for title, edits in _json(text, dict[str, dict[str, list[str]]]).items():
        if title not in _LISTS:
            raise ReadError(unknown_name("list", title, _LISTS))
        for edit, ops in edits.items():
            if edit not in changes:
                raise ReadError(unknown_name("key", edit, changes))
            for op in ops:
                earlier = changes[edit].setdefault(op, _LISTS[title])
                if earlier != _LISTS[title] and edit == "to-add":
                    raise ReadError(f"{op} is added to both {earlier}-list and {title}")
    for op, mix_list in changes["to-add"].items():
        if changes["to-remove"].get(op) == mix_list:
            raise ReadError(f"{op} is both added to and removed from {mix_list}-list")
    return replace(atc, mix_lists=changes["to-add"], mix_list_removals=changes["to-remove"])


def _with_switches(text: str, atc: AtcOptions) -> AtcOptions:
    switches: dict[str, bool] = {}
    if not text.lstrip().startswith("{"):
        for number, line in _lines(text):
            name, is_on = _switch(line, number)
            if switches.setdefault(name, is_on) != is_on:
                raise ReadError(f"{name} is switched both on and off", line=number)
        return replace(atc, switches=switches)
    file = _json(text, dict[str, dict[str, dict[str, str]]])
    for key in file.keys() - {"Switch"}:
        raise ReadError(unknown_name("key", key, ["Switch"]))
    for kind, states in file.get("Switch", {}).items():
        if kind not in (kinds := ("GraphFusion", "UBFusion")):
            raise ReadError(unknown_name("key", kind, kinds))
        for name, state in states.items():
            name, is_on = _switch(f"{name}:{state}")
            switches[ALL_UB if (kind, name) == ("UBFusion", "ALL") else name] = is_on
    return replace(atc, switches=switches)


READERS: dict[str, Callable[[str, AtcOptions], AtcOptions]] = {
    "keep_dtype": _with_keep_dtype,
    "customize_dtypes": _with_custom_dtypes,
    "modify_mixlist": _with_mix_lists,
    "fusion_switch_file": _with_switches,
}


def _lines(text: str) -> Iterator[tuple[int, str]]:
    for number, line in enumerate(map(str.strip, text.splitlines()), 1):
        if line and not line.startswith("#"):
            yield number, line


def _selector(text: str) -> str:
    return re.sub(r"(?i)^OpType\s*::\s*", "OpType::", text.strip())


def _dtypes(names: str, line: int) -> tuple[str, ...]:
    dtypes = []
    for name in split_list(names, ","):
        if not (dtype := parse_dtype(name)):
            raise ReadError(f"unknown dtype '{name}'", line=line)
        dtypes.append(dtype)
    return tuple(dtypes)


def _switch(text: str, line: int | None = None) -> tuple[str, bool]:
    name, _, state = (part.strip() for part in text.rpartition(":"))
    if not name or state.upper() not in SWITCHES:
        raise ReadError(f"cannot read '{text}'; write PassName:on or PassName:off", line=line)
    return "ALL" if name.upper() == "ALL" else name, SWITCHES[state.upper()]


def _json(text: str, kind: type[T]) -> T:
    try:
        value: Any = json.loads(text)
        return msgspec.convert(value, kind)
    except json.JSONDecodeError as error:
        raise ReadError(f"it is not valid JSON: {error.msg}", line=error.lineno) from None
    except msgspec.ValidationError as error:
        raise ReadError(f"it does not have the form that atc reads: {explained(error)}") from None
    except (RecursionError, ValueError) as error:
        raise ReadError(f"it does not have the form that atc reads: {error}") from None
