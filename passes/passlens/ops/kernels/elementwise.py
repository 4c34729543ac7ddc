"""Ops that work element by element, and reductions."""

from collections.abc import Callable
from functools import reduce
from typing import Any

import numpy as np

from passlens.ir.constant import Array
from passlens.ir.dtypes import numpy_dtype
from passlens.ops.definition import amend
from passlens.ops.kernels.common import kernel
from passlens.ops.kernels.reference import reference
from passlens.ops.shape_rules.common import EXTENDED_REDUCTIONS, axis_names, dtype_argument
from passlens.ops.site import ReferenceKernel, Site

# `A=B` is the op that we call A and ONNX calls B.
_UNARY = """ReLU=Relu Sigmoid Tanh Softplus Softsign HardSwish Mish Selu Erf Sqrt Exp Log Neg Abs
    Sign Sin Cos Sinh Cosh Floor Ceil Round Reciprocal LogicalNot=Not IsNan=IsNaN IsInf"""
_BINARY = """Add Sub Mul RealDiv=Div Pow Maximum=Max Minimum=Min Equal Less Greater
    LessEqual=LessOrEqual GreaterEqual=GreaterOrEqual LogicalAnd=And LogicalOr=Or"""
_REDUCTIONS = """ReduceSum ReduceMean ReduceMax ReduceMin ReduceProd ReduceAll=ReduceMin
    ReduceAny=ReduceMax SumExt=ReduceSum MeanExt=ReduceMean"""
_UNARY_FORMULAS: dict[str, Callable[[Array], Any]] = {
    "ReLU6": lambda x: np.clip(x, 0, 6),
    "FastGeLU": lambda x: x * reference("Sigmoid", 1.702 * x),
    "SiLU": lambda x: x * reference("Sigmoid", x),
    "Rsqrt": lambda x: 1 / np.sqrt(x),
    "Square": np.square,
    "Log1p": np.log1p,
    "IsFinite": np.isfinite,
    "ZerosLike": np.zeros_like,
    "OnesLike": np.ones_like,
}
_BINARY_FORMULAS: dict[str, Callable[[Array, Array], Any]] = {
    "NotEqual": np.not_equal,
    "Mod": np.fmod,
    "FloorMod": np.mod,
    "FloorDiv": np.floor_divide,
    "SquaredDifference": lambda x, y: np.square(x - y),
    "ReluGrad": lambda gradient, x: gradient * (x > 0),
    "ReLU6Grad": lambda gradient, x: gradient * ((x > 0) & (x < 6)),
    "SigmoidGrad": lambda y, gradient: gradient * y * (1 - y),
    "TanhGrad": lambda y, gradient: gradient * (1 - y * y),
    # An in-place op gives the new value. What it writes is not followed.
    "Assign": lambda old, value: np.broadcast_to(value, old.shape),
    "AssignAdd": np.add,
    "AssignSub": np.subtract,
}


def real_argument(site: Site, names: str, default: float, at: int | None = None) -> float:
    """A float that is given as an attribute or as input `at`."""
    if isinstance(text := site.attr(names), str):  # Infinity and NaN are held as text.
        return float(text)
    return float((site.argument(names, at) or (default,))[0])


def along_channels(site: Site, x: Array, vector: Array) -> Array:
    """A vector with one element a channel, shaped to broadcast against `x`."""
    axis = channel_axis(site, x, vector.size)
    return vector.reshape([-1 if at == axis else 1 for at in range(x.ndim)])


def channel_axis(site: Site, x: Array, channels: int) -> int:
    """Find the channel axis. Files misstate it, so take the other end if only that fits."""
    is_last = x.ndim < 2 or axis_names(site, x.ndim).endswith("C")
    is_last |= site.dialect == "ge" and x.ndim != 4 and "data_format" not in site.attrs
    stated, other = (x.ndim - 1, min(1, x.ndim - 1)) if is_last else (1, x.ndim - 1)
    return other if x.shape[other] == channels != x.shape[stated] else stated


def _promoted(*arrays: Array) -> list[Array]:
    """Convert operands to one dtype. They may differ until `resolve-signatures` has run."""
    common = np.result_type(*arrays)
    return [array.astype(common, copy=False) for array in arrays]


def _attach_onnx_ops(names: str, make: Callable[[str], ReferenceKernel]) -> None:
    for entry in names.split():
        ours, _, in_onnx = entry.partition("=")
        amend(ours, kernel=make(in_onnx or ours))


def _unary(formula: Callable[[Array], Any]) -> ReferenceKernel:
    return lambda site, x, *_: formula(x)


def _binary(formula: Callable[[Array, Array], Any]) -> ReferenceKernel:
    return lambda site, x, y, *_: formula(*_promoted(x, y))


def _reduction(op: str) -> ReferenceKernel:
    def run(site: Site, x: Array, *_: Array | None) -> Array:
        axes = site.ints("axes axis", at=1, default=())
        skips = not axes and site.base not in EXTENDED_REDUCTIONS and site.flag("skip_mode", at=3)
        if skips or not x.ndim:
            return x
        keeps = site.flag("keep_dims keepdims", at=2)
        return reference(op, x, np.array(axes or range(x.ndim)), keepdims=int(keeps))

    return run


_attach_onnx_ops(_UNARY, lambda op: _unary(lambda x: reference(op, x)))
_attach_onnx_ops(_BINARY, lambda op: _binary(lambda x, y: reference(op, x, y)))
_attach_onnx_ops(_REDUCTIONS, _reduction)
for _name, _unary_formula in _UNARY_FORMULAS.items():
    amend(_name, kernel=_unary(_unary_formula))
for _name, _binary_formula in _BINARY_FORMULAS.items():
    amend(_name, kernel=_binary(_binary_formula))


@kernel("LeakyRelu")
def leaky_relu(site: Site, x: Array) -> Array:
    return reference("LeakyRelu", x, alpha=real_argument(site, "negative_slope alpha", 0))


@kernel("Elu")
def elu(site: Site, x: Array, *_: Array) -> Array:
    return reference("Elu", x, alpha=real_argument(site, "alpha", 1, at=1))


@kernel("HardSigmoid")
def hard_sigmoid(site: Site, x: Array) -> Array:
    alpha, beta = real_argument(site, "alpha", 1 / 6), real_argument(site, "beta", 0.5)
    return reference("HardSigmoid", x, alpha=alpha, beta=beta)


@kernel("PReLU")
def prelu(site: Site, x: Array, slope: Array) -> Array:
    return np.where(x > 0, x, x * (along_channels(site, x, slope) if slope.ndim == 1 else slope))


@kernel("Clip")
def clip(site: Site, x: Array, low: Array | None = None, high: Array | None = None) -> Array:
    lowest = site.attr("min", -np.inf) if low is None else low
    return np.asarray(np.clip(x, lowest, site.attr("max", np.inf) if high is None else high))


@kernel("Power")
def power(site: Site, x: Array) -> Array:
    base = x * real_argument(site, "scale", 1) + real_argument(site, "shift", 0)
    return np.power(base, real_argument(site, "power", 1))


@kernel("Muls Adds")
def with_scalar(site: Site, x: Array, *_: Array) -> Array:
    """The number is rounded to the kernel's dtype, as a second operand would be."""
    value = site.required("value", at=1)[0]
    if (dtype := site.input().physical.dtype) in ("float16", "bfloat16"):
        value = np.asarray(float(value)).astype(numpy_dtype(dtype or "")).astype(x.dtype)
    return np.asarray(x * value if site.base == "Muls" else x + value)


@kernel("AddExt SubExt")
def scaled_sum(site: Site, x: Array, y: Array, *_: Array) -> Array:
    x, y = _promoted(x, y)
    alpha = (site.argument("alpha", at=2) or (1,))[0]
    return np.asarray(x + y * alpha if site.base == "AddExt" else x - y * alpha)


@kernel("AddN")
def add_n(site: Site, *arrays: Array) -> Array:
    return reference("Sum", *_promoted(*arrays))


@kernel("Eltwise")
def eltwise(site: Site, *arrays: Array) -> Array:
    """Caffe's: mode 0 multiplies, 1 adds and 2 takes the largest."""
    mode, factors = site.number("mode", default=1), site.attr("coeff")
    if mode == 1 and factors:
        arrays = tuple([array * factor for array, factor in zip(arrays, factors, strict=True)])
    return np.asarray(reduce((np.multiply, np.add, np.maximum)[mode], arrays))


@kernel("BiasAdd")
def bias_add(site: Site, x: Array, bias: Array, *_: Array) -> Array:
    return np.asarray(x + along_channels(site, x, bias))


@kernel("BiasAddGrad")
def bias_add_grad(site: Site, x: Array, *_: Array) -> Array:
    channel = channel_axis(site, x, (site.outputs[0].shape or (-1,))[0])
    return np.asarray(x.sum(tuple([axis for axis in range(x.ndim) if axis != channel])))


@kernel("Select")
def select(site: Site, condition: Array, x: Array, y: Array) -> Array:
    if site.op == "Select" and condition.shape == x.shape[:1]:
        condition = condition.reshape(-1, *[1] * (x.ndim - 1))
    return reference("Where", condition.astype(bool), *_promoted(x, y))


@kernel("MaskedFill")
def masked_fill(site: Site, x: Array, mask: Array, value: Array) -> Array:
    return reference("Where", mask.astype(bool), value.astype(x.dtype), x)


@kernel("Cast")
def cast(site: Site, x: Array, *_: Array | None) -> Array:
    """Once it has a kernel, its output port says what it rounds to."""
    dtype = numpy_dtype(dtype_argument(site, "dst_type DstT to", at=1) or "")
    return x if dtype is None or site.outputs[0].device else x.astype(dtype)


@kernel("ArgMax ArgMin")
def arg_max(site: Site, x: Array, *_: Array | None) -> Array:
    axis = site.number("dimension axis", at=1, default=-1)
    return reference(site.base, x, axis=axis, keepdims=0)


@kernel("CumSum")
def cumulative_sum(site: Site, x: Array, *_: Array) -> Array:
    flags = {"exclusive": int(site.flag("exclusive", 2)), "reverse": int(site.flag("reverse", 3))}
    return reference("CumSum", x, np.array(site.number("axis", at=1, default=0)), **flags)
