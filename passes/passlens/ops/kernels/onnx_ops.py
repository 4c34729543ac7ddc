"""The kernels of an ONNX model's ops: those of `onnx.reference`, with a few amendments."""

import math
from collections.abc import Callable, Sequence
from functools import lru_cache, partial

import numpy as np
import onnx

from passlens.ir import Graph, Node
from passlens.ir.constant import Array
from passlens.ir.dtypes import numpy_dtype
from passlens.ops.definition import lookup
from passlens.ops.kernels import sliding
from passlens.ops.kernels.common import NoKernel
from passlens.ops.kernels.reference import reference, run_reference
from passlens.ops.kernels.resampling import resample
from passlens.ops.shape_rules.indexing import subscript
from passlens.ops.shape_rules.onnx_operands import check_operands
from passlens.ops.shape_rules.onnx_rule import OnnxRule, onnx_rule
from passlens.ops.shape_rules.onnx_windows import slides, transposed_slides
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


def _pool(version: int, site: Site, x: Array) -> Array | None:
    if len(site.outputs) > 1:
        return None
    moves = slides(site, x.shape[2:], site.ints("kernel_shape"))
    if site.op == "LpPool":
        power = site.attr("p", 2)
        return np.asarray(sliding.sum_pool(np.abs(x) ** power, moves) ** (1 / power))
    if site.op == "MaxPool":
        return sliding.max_pool(x, moves)
    counts_pads = site.flag("count_include_pad")
    # Here ONNX's own test case divides by another count than onnxruntime does.
    if counts_pads and any(each.rounds_up and each.dilation > 1 for each in moves):
        return None
    return sliding.average_pool(x, moves, counts_pads)


def _conv(version: int, site: Site, x: Array, filters: Array, bias: Array | None = None) -> Array:
    check_operands(site, version)
    if site.op == "Conv":
        return sliding.convolve(x, filters, bias, slides(site, x.shape[2:], filters.shape[2:]))
    moves = transposed_slides(site, x.shape[2:], filters.shape[2:])
    return sliding.convolve_transposed(x, filters, bias, moves, site.attr("group", 1))


def _slice(version: int, site: Site, x: Array, *_: Array | None) -> Array:
    return np.asarray(x[*subscript(site)])


def _cast_like(version: int, site: Site, x: Array, like: Array) -> Array | None:
    """A half float arrives as float32, so only its port says what to round to."""
    dtype = site.input(1).dtype
    return x.astype(numpy_dtype(dtype or "")) if dtype in ("float16", "bfloat16") else None


def _cast(version: int, site: Site, x: Array) -> Array | None:
    """A Cast whose kernel was given another dtype leaves the rounding to its port."""
    port = site.outputs[0]
    return x if port.physical.dtype != port.dtype else None


def _old_dequantize(version: int, site: Site, *arrays: Array | None) -> Array | None:
    """The reference has no version before 19, which only added dtypes."""
    return None if version >= 19 else reference(site.op, *arrays, **site.attrs)


_AMENDMENTS: dict[str, Amendment] = {
    **dict.fromkeys(["Softmax", "LogSoftmax", "Hardmax"], _old_softmax),
    "BatchNormalization": _old_batch_norm,
    **dict.fromkeys(["Conv", "ConvTranspose"], _conv),
    **dict.fromkeys(["Resize", "Upsample"], resample),
    "Slice": _slice,
    "CastLike": _cast_like,
    "DequantizeLinear": _old_dequantize,
    "Dropout": _dropout,
    **dict.fromkeys(["MaxPool", "AveragePool", "LpPool"], _pool),
    "Cast": _cast,
}
