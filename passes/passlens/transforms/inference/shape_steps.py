"""What the steps and the failures of `infer-shapes` say."""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import lru_cache
from typing import Any

from passlens.engine import PassError
from passlens.engine.driver import Driver
from passlens.ir import Node, Port
from passlens.ir.device_shapes import FormatError
from passlens.ops.inference import KNOWN_VALUE
from passlens.ops.site import ShapeError
from passlens.transforms.inference.ports import describe, values_text

TURNS_DYNAMIC = "_turns_dynamic"
"""The attribute of a node whose inputs are static, or which is a graph input, and that is not."""

_MAX_LISTED = 6


def reason(before: Node, after: Node, driver: Driver) -> tuple[str, str]:
    """A step's code and sentence."""
    name, outputs = after.name, _listed(after.outputs)
    if after.subgraphs and not driver.after_subgraphs:
        text = f"{name} hands its inputs to its subgraphs; its outputs are provisional till then."
        return "entered-subgraphs", text
    if TURNS_DYNAMIC in after.attrs and TURNS_DYNAMIC not in before.attrs:
        return "turned-dynamic", f"A shape turns dynamic here: {_dynamic_cause(before, after)}."
    if after.subgraphs and after.inputs != before.inputs:
        text = f"The body of {name} changes a shape, so it is inferred again for {outputs}."
        return "loop-widened", text
    if after.subgraphs:
        return "left-subgraphs", f"{name} gives {outputs}, merged from what its subgraphs return."
    if not after.outputs:
        return "inferred", f"{name} receives {_listed(_inputs(after))}."
    if after.outputs == before.outputs:
        return "handed-on", f"{name} tells its readers that it gives {outputs}."
    if after.owner is None and name in driver.rewriter.settings.shapes:
        return "input-shape", f"{name} is {outputs}, as asked."
    if not (inputs := _inputs(after)):
        return "inferred", f"{name} is {outputs}."
    text = f"{name} ({after.op}) makes {outputs} from {_listed(inputs)}"
    if (values := after.outputs[0].attrs.get(KNOWN_VALUE)) is not None:
        text += f", with the value {values_text(values)}"
    return "inferred", f"{text}."


def tensors(before: Node, after: Node) -> dict[str, Any]:
    """A step's facts."""
    return {
        "inputs": [describe(edge.port) for edge in after.inputs],
        "before": list(map(describe, before.outputs)),
        "after": list(map(describe, after.outputs)),
    }


def failure(node: Node, error: Exception, code: str = "shape-error") -> PassError:
    inputs = _inputs(node)
    given = f"from {_listed(inputs)}" if inputs else "with no inputs"
    text = f"{node.name} ({node.op}) cannot be inferred {given}: {error}."
    return PassError(node, code, text, inputs=[describe(edge.port) for edge in node.inputs])


@contextmanager
def blaming(node: Node, code: str = "shape-error") -> Iterator[None]:
    try:
        yield
    except (ShapeError, FormatError) as error:
        raise failure(node, error, code) from None


def _dynamic_cause(before: Node, after: Node) -> str:
    outputs = _listed(after.outputs)
    if not _inputs(before):
        return f"the input {after.name} is {outputs}"
    if after.subgraphs:
        return f"no one shape holds on every path through {after.name}, which gives {outputs}"
    return f"{after.name} ({after.op}) makes {outputs} from {_listed(_inputs(before))}"


def _inputs(node: Node) -> tuple[Port, ...]:
    return tuple([edge.port for edge in node.inputs if edge.source and edge.port.dtype != "monad"])


@lru_cache(maxsize=8192)
def _listed(ports: tuple[Port, ...]) -> str:
    texts = [describe(port) for port in ports]
    if len(texts) > _MAX_LISTED:
        texts[_MAX_LISTED - 1 :] = [f"{len(texts) - _MAX_LISTED + 1:,} more"]
    return " and ".join(filter(None, [", ".join(texts[:-1]), *texts[-1:]])) or "nothing"
