"""atc's flags for input shapes: sizes, ranges and gears."""

import math
import re
from collections.abc import Iterator, Sequence

from msgspec.structs import replace

from passlens.conversions.kinds import is_compiled
from passlens.engine.atc_flags import GEARS, SETS_SHAPES
from passlens.engine.atc_options import AtcOptions, ShapeBounds
from passlens.engine.atc_words import Flags, atc_error, split_list
from passlens.errors import UsageError, unknown_name
from passlens.ir import Graph, Shape
from passlens.ir.port import Ranges
from passlens.ops.boundary import graph_inputs
from passlens.options.atc.values import known_input

_DIM = re.compile(r"([0-9]{1,18})(?:\s*~\s*(-1|[0-9]{1,18}))?")
_OPEN = (0, -1)


def with_shapes(graph: Graph, flags: Flags, atc: AtcOptions, gear: str | None) -> AtcOptions:
    kinds = [flag for flag in GEARS if flag in flags]
    if len(kinds) > 1:
        raise atc_error(f"it cannot be given together with --{kinds[1]}", kinds[0])
    if gear is not None and not kinds:
        raise UsageError("a gear is chosen, but the atc command has no gears", field="gear")
    if flags.keys().isdisjoint(SETS_SHAPES):
        return atc
    own = {node.name: node.outputs[0].shape for node in graph_inputs(graph)}
    dims = dict(_input_dims(flags, "input_shape", [*own]))
    dims |= _input_dims(flags, "input_shape_range", [*own])
    shapes = {
        name: tuple([low if low == high else -1 for low, high in pairs])
        for name, pairs in dims.items()
    }
    ranges = {
        name: ShapeBounds(*zip(*pairs, strict=True))
        for name, pairs in dims.items()
        if any(pair[0] != pair[1] and pair != _OPEN for pair in pairs)
    }
    for flag in kinds:
        if ranges:
            raise atc_error("it cannot be given together with a range of sizes", flag)
        gears = _gears(flags[flag], flag)
        chosen = largest_gear(gears) if gear is None else ",".join(split_list(gear, ","))
        if chosen not in gears:
            raise UsageError(unknown_name("gear", chosen, gears), field="gear")
        shapes = _in_gear(shapes, _sizes(chosen), flag)
        atc = replace(atc, gears=gears, gear=None if gear is None else chosen)
    if is_compiled(graph):  # inferring its shapes again would be a risk for no gain
        shapes = {name: shape for name, shape in shapes.items() if shape != own[name]}
    return replace(atc, shapes=shapes, shape_ranges=ranges)


def largest_gear(gears: Sequence[str]) -> str:
    return max(gears, key=lambda gear: math.prod(_sizes(gear)))


def _input_dims(flags: Flags, flag: str, inputs: list[str]) -> Iterator[tuple[str, Ranges]]:
    """Read `a:1,3,8~16;b:`, or `[1,3],[8~16]` for the inputs in their order."""
    if (value := flags.get(flag, "").strip()).startswith("["):
        lists = split_list(re.sub(r"\]\s*,", "];", value))
        if len(lists) != len(inputs):
            raise atc_error(f"it has {len(lists)} shapes, but the model has {len(inputs)}", flag)
        value = ";".join(f"{name}:{dims}" for name, dims in zip(inputs, lists, strict=True))
    seen = set()
    for item in split_list(value):
        name, colon, dims = (part.strip() for part in item.rpartition(":"))
        if not colon:
            raise atc_error(f"cannot read '{item}'; write it like images:1,3,224,224", flag)
        if name in seen:
            raise atc_error(f"'{name}' has two shapes", flag)
        seen.add(known_input(name, inputs, flag))
        yield name, tuple([_dim(dim, name, flag) for dim in split_list(dims.strip("[]"), ",")])


def _dim(text: str, name: str, flag: str) -> tuple[int, int]:
    if text == "-1":
        return _OPEN
    if not (match := _DIM.fullmatch(text)):
        raise atc_error(f"in the shape of '{name}', '{text}' is not a size, -1 or a range", flag)
    low, high = int(match[1]), int(match[2] or match[1])
    if 0 <= high < low:
        raise atc_error(f"in the shape of '{name}', the range {text} ends below its start", flag)
    return low, high


def _gears(value: str, flag: str) -> tuple[str, ...]:
    items = split_list(value, "," if flag == "dynamic_batch_size" else ";")
    gears = tuple([",".join(split_list(item, ",")) for item in items])
    for gear in gears:
        if not re.fullmatch(r"[1-9][0-9]{0,17}(,[1-9][0-9]{0,17})*", gear):
            raise atc_error(f"the gear '{gear}' must be sizes above 0", flag)
        if gear.count(",") != gears[0].count(","):
            raise atc_error(f"the gears '{gears[0]}' and '{gear}' differ in length", flag)
    if len(set(gears)) < 2:
        raise atc_error("it needs at least two different gears", flag)
    return gears


def _sizes(gear: str) -> list[int]:
    return [int(size) for size in gear.split(",")]


def _in_gear(shapes: dict[str, Shape], sizes: list[int], flag: str) -> dict[str, Shape]:
    """Put a gear's sizes in place of each -1."""
    open_dims = {name: shape.count(-1) for name, shape in shapes.items() if -1 in shape}
    if not open_dims:
        raise atc_error("it needs an --input_shape with -1 for each dim that a gear sets", flag)
    if flag != "dynamic_dims":
        wanted = 1 if flag == "dynamic_batch_size" else 2
        for name, count in open_dims.items():
            if count != wanted or (wanted == 1 and shapes[name][0] != -1):
                dims = "its first dim" if wanted == 1 else "its height and width"
                raise atc_error(f"the --input_shape of '{name}' must have -1 as {dims} only", flag)
        if len(sizes) != wanted:
            raise atc_error("a gear must be a height and a width, as in 416,416;832,832", flag)
        sizes = sizes * len(open_dims)
    elif len(sizes) != (count := sum(open_dims.values())):
        raise atc_error(f"a gear has {len(sizes)} sizes, but --input_shape has {count} of -1", flag)
    rest = iter(sizes)
    return {
        name: tuple([next(rest) if dim == -1 else dim for dim in shape])
        for name, shape in shapes.items()
    }
