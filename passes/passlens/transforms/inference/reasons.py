"""The sentences of the steps, declines and failures of inference."""

from collections.abc import Sequence
from typing import Any, NotRequired, TypedDict, Unpack

from passlens.engine.reasons import reason
from passlens.engine.shape_specs import write_shape
from passlens.ir.port import Ranges
from passlens.ir.shapes import shape_text
from passlens.wording import counted

_MAX_LISTED = 6
_RANGES = ("inputs", "before", "after")
"""Where these facts hold value ranges, they may quote constants."""
_PROBLEM = ("problem",)
"""A shape rule's message may quote an argument."""


class Inputs(TypedDict):
    node: str
    op: str
    inputs: list[Any]
    """For each input: its type, as in `f32[1,3]`, or its value ranges."""
    unconnected: NotRequired[list[int]]


class Visit(Inputs):
    """The facts of a step. `before` and `after` are like `inputs`, for the outputs."""

    before: list[Any]
    after: list[Any]


# Shapes


@reason("inferred")
def inferred(*, values: Sequence[Any] | None = None, **visit: Unpack[Visit]) -> str:
    inputs = _data_inputs(visit)
    if not visit["after"]:
        return f"{visit['node']} receives {_listed(inputs)}."
    if not inputs:
        return f"{visit['node']} is {_listed(visit['after'])}."
    return _makes(visit, inputs) + (
        "." if values is None else f", with the value {values_text(values)}."
    )


@reason("input-shape")
def input_shape(**visit: Unpack[Visit]) -> str:
    return f"{visit['node']} is {_listed(visit['after'])}, as asked."


@reason("turned-dynamic")
def turned_dynamic(*, has_subgraphs: bool, **visit: Unpack[Visit]) -> str:
    node, outputs = visit["node"], _listed(visit["after"])
    if not (inputs := _data_inputs(visit)):
        cause = f"the input {node} is {outputs}"
    elif has_subgraphs:
        cause = f"no single shape holds on every path through {node}, which gives {outputs}"
    else:
        cause = _makes(visit, inputs)
    return f"A shape turns dynamic here: {cause}."


@reason("loop-widened")
def loop_widened(**visit: Unpack[Visit]) -> str:
    outputs = _listed(visit["after"])
    return f"The body of {visit['node']} changes a shape, so it is inferred again for {outputs}."


@reason("left-subgraphs")
def left_subgraphs(**visit: Unpack[Visit]) -> str:
    outputs = _listed(visit["after"])
    return f"{visit['node']} gives {outputs}, merged from what its subgraphs return."


@reason("shape-error", private=_PROBLEM)
def shape_error(
    *, problem: str | None, producers: Sequence[str] = (), **given: Unpack[Inputs]
) -> str:
    reads = f" It reads {_listed(producers)}." if len(producers) > 1 else ""
    return _cannot_infer(given, problem) + reads


@reason("shape-contradicts-model")
def shape_contradicts_model(
    *, node: str, declared: Sequence[int], given: Sequence[int], meant: Sequence[int] | None
) -> str:
    text = f"The model's input {node} is {shape_text(tuple(declared))}"
    text += f", so it cannot be {shape_text(tuple(given))}"
    if meant:
        return f"{text}: the channels are on another axis. Did you mean {write_shape(meant)}?"
    return f"{text}: it has {counted(len(declared), 'dim')}, not {len(given)}."


@reason("branches-disagree", private=_PROBLEM)
def branches_disagree(*, problem: str | None, **given: Unpack[Inputs]) -> str:
    return _cannot_infer(given, problem)


@reason("dead-branch", private=_PROBLEM)
def in_dead_branch(*, problem: str | None, **given: Unpack[Inputs]) -> str:
    return f"{_cannot_infer(given, problem)} Its branch is never taken."


# Shapes or value ranges


@reason("entered-subgraphs", private=_RANGES)
def entered_subgraphs(*, of_ranges: bool = False, **visit: Unpack[Visit]) -> str:
    if of_ranges:
        return f"{visit['node']} passes value ranges to its subgraphs."
    return f"{visit['node']} passes its inputs to its subgraphs; its outputs are not final yet."


@reason("handed-on", private=_RANGES)
def handed_on(*, of_ranges: bool = False, **visit: Unpack[Visit]) -> str:
    if visit.get("after") is None:
        what = "value ranges" if of_ranges else "types"
        return f"{visit['node']} passes the {what} of its outputs to its readers."
    if not of_ranges:
        return f"{visit['node']} tells its readers that it gives {_listed(visit['after'])}."
    if bounds := _bounds(visit):
        return f"{visit['node']} tells its readers that it lies in {bounds}."
    return f"{visit['node']} has no value range to give its readers."


# Value ranges


@reason("value-range", private=_RANGES)
def value_range(**visit: Unpack[Visit]) -> str:
    bounds = "known ranges" if visit.get("after") is None else _bounds(visit)
    return f"The elements of {visit['node']} ({visit['op']}) lie in {bounds}."


@reason("multi-batch-ranges")
def multi_batch_ranges(*, node: str) -> str:
    return f"{node} has a subgraph for each batch size; their value ranges cannot be merged."


# Subgraphs that do not fit their parent


@reason("output-not-fed")
def output_not_fed(*, node: str, output: int) -> str:
    return f"No subgraph of {node} returns its output {output}."


@reason("no-parent-index")
def no_parent_index(*, node: str, data: str) -> str:
    return f"{data}, an input of a subgraph of {node}, has no parent_index."


@reason("no-net-output")
def no_net_output(*, node: str, subgraph: str) -> str:
    return f"The subgraph '{subgraph}' of {node} has no NetOutput."


@reason("unconnected-port")
def unconnected_port(*, node: str, end: str, port: int) -> str:
    return f"Input {port} of {end}, in {node}, is not connected."


@reason("parent-index-out-of-range")
def parent_index_out_of_range(*, node: str, inner: str, index: Any, count: int, side: str) -> str:
    return f"{inner} has parent_index {index}, out of range as {node} has {counted(count, side)}."


def values_text(values: Sequence[Any]) -> str:
    return "[" + ",".join("?" if value is None else str(value) for value in values) + "]"


def _makes(visit: Visit, inputs: list[str]) -> str:
    return f"{visit['node']} ({visit['op']}) makes {_listed(visit['after'])} from {_listed(inputs)}"


def _cannot_infer(given: Inputs, problem: str | None) -> str:
    inputs = _data_inputs(given)
    source = f"from {_listed(inputs)}" if inputs else "with no inputs"
    text = f"{given['node']} ({given['op']}) cannot be inferred {source}"
    return f"{text}: {problem}." if problem else f"{text}."


def _data_inputs(given: Inputs) -> list[str]:
    if "unconnected" not in given and "monad" not in given["inputs"]:
        return given["inputs"]
    unconnected = set(given.get("unconnected", ()))
    inputs = enumerate(given["inputs"])
    return [type for index, type in inputs if type != "monad" and index not in unconnected]


def _listed(types: Sequence[str]) -> str:
    if len(types) < 2:
        return types[0] if types else "nothing"
    if len(types) > _MAX_LISTED:
        types = [*types[: _MAX_LISTED - 1], f"{len(types) - _MAX_LISTED + 1:,} more"]
    return f"{', '.join(types[:-1])} and {types[-1]}"


def _bounds(visit: Visit) -> str:
    return "; ".join(_ranges_text(ranges) for ranges in visit["after"] if ranges)


def _ranges_text(ranges: Ranges) -> str:
    pairs = (
        str(low) if low == high else f"{low}..{'' if high == -1 else high}" for low, high in ranges
    )
    return f"[{', '.join(pairs)}]"
