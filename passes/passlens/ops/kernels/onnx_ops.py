"""The kernels of an ONNX model's ops: those of `onnx.reference`, with a few amendments."""

import math
from collections.abc import Callable, Sequence
from functools import lru_cache, partial

import numpy as np
import onnx

from passlens.ir import Graph, Node
from passlens.ir.constant import Array
from passlens.ops.definition import lookup
from passlens.ops.kernels.common import NoKernel
from passlens.ops.kernels.reference import reference, run_reference
from passlens.ops.kernels.windows import max_pool, same_pads
from passlens.ops.shape_rules.onnx_rule import OnnxRule, onnx_rule
from passlens.ops.site import ReferenceKernel, Site

Amendment = Callable[..., Array | Sequence[Array] | None]
"""Takes the op's version and a kernel's arguments; None leaves the case to `onnx.reference`."""


def onnx_kernel(graph: Graph, node: Node) -> ReferenceKernel | None:
    """Return the kernel of an ONNX op. An inserted node counts if it fits the op's schema."""
    if graph.dialect != "onnx":
        return None
    opsets, attrs = graph.attrs.get("opsets"), frozenset(node.attrs)
    opset = opsets.get(node.domain or "ai.onnx") if isinstance(opsets, dict) else None
    rule = onnx_rule(node.op, node.domain, opset if type(opset) is int else None, attrs)
    if rule is None or (node.inserted_by and not _fits(rule, attrs, len(node.inputs))):
        return None
    is_random = "side-effect" in lookup(node.op).traits and node.op != "Dropout"
    return None if is_random else partial(_run, rule)


@lru_cache(maxsize=4096)
def _fits(rule: OnnxRule, attrs: frozenset[str], inputs: int) -> bool:
    schema = onnx.defs.get_schema(rule.op, rule.version, rule.domain)
    required = {name for name, formal in schema.attributes.items() if formal.required}
    has_inputs = schema.min_input <= inputs <= schema.max_input
    return has_inputs and required <= attrs <= schema.attributes.keys()


def _run(rule: OnnxRule, site: Site, *arrays: Array | None) -> Array | Sequence[Array]:
    amendment = None if rule.domain else _AMENDMENTS.get(rule.op)
    if amendment and (result := amendment(rule.version, site, *arrays)) is not None:
        return result
    return run_reference(rule, arrays, site.attrs, max(len(site.outputs), 1))


def _old_softmax(version: int, site: Site, x: Array) -> Array | None:
    """Before version 13 it works on all the axes from `axis` on, which the reference ignores."""
    if version >= 13:
        return None
    rows = math.prod(x.shape[: site.attr("axis", 1)])
    return reference(site.op, x.reshape(rows, -1), axis=1).reshape(x.shape)


def _old_batch_norm(version: int, site: Site, *arrays: Array) -> Array | None:
    """Before version 14 one output means inference, but the reference mixes in the batch."""
    if version >= 14:
        return None
    if len(site.outputs) > 1 or not site.attr("spatial", 1):
        raise NoKernel(f"version {version} in training")
    return reference(site.op, *arrays, epsilon=site.attr("epsilon", 1e-5))


def _dropout(version: int, site: Site, x: Array, *settings: Array | None) -> list[Array]:
    ratio, is_training, *_ = *settings, None, None
    if is_training and (ratio is None or ratio):
        raise NoKernel("training, which is random")
    return [x, np.ones(x.shape, bool)]


def _max_pool(version: int, site: Site, x: Array) -> Array | None:
    """The reference visits each window in Python, which takes seconds on one real feature map."""
    if len(site.outputs) > 1:
        return None
    window = site.ints("kernel_shape")
    strides = site.ints("strides", default=(1,) * len(window))
    dilations = site.ints("dilations", default=(1,) * len(window))
    pads = list(site.ints("pads", default=(0, 0) * len(window)))
    if (mode := site.attr("auto_pad", "")).startswith("SAME"):
        pads = same_pads(x.shape[2:], window, strides, dilations, mode == "SAME_LOWER")
    return max_pool(x, window, strides, dilations, pads, site.flag("ceil_mode"))


def _cast(version: int, site: Site, x: Array) -> Array | None:
    """A Cast whose kernel was given another dtype leaves the rounding to its port."""
    port = site.outputs[0]
    return x if port.physical.dtype != port.dtype else None


def _old_dequantize(version: int, site: Site, *arrays: Array | None) -> Array | None:
    """The reference has no version before 19, which only added dtypes."""
    return None if version >= 19 else reference(site.op, *arrays, **site.attrs)


def _grouped_conv_transpose(
    version: int, site: Site, x: Array, filters: Array, bias: Array | None = None
) -> Array | None:
    """The reference fails on groups of several channels, so each group is run alone."""
    if (groups := site.attr("group", 1)) == 1:
        return None
    pairs = zip(np.split(x, groups, axis=1), np.split(filters, groups), strict=True)
    attrs = site.attrs.without("group")
    result = np.concatenate([reference(site.op, *pair, **attrs) for pair in pairs], axis=1)
    return result if bias is None else result + bias.reshape(-1, *[1] * (x.ndim - 2))


_AMENDMENTS: dict[str, Amendment] = {
    **dict.fromkeys(["Softmax", "LogSoftmax", "Hardmax"], _old_softmax),
    "BatchNormalization": _old_batch_norm,
    "ConvTranspose": _grouped_conv_transpose,
    "DequantizeLinear": _old_dequantize,
    "Dropout": _dropout,
    "MaxPool": _max_pool,
    "Cast": _cast,
}
