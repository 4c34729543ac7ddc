"""Ops that work element by element, and reductions."""

from passlens.ir import UNKNOWN_DIM, UNKNOWN_RANK, Port
from passlens.ir.dtypes import is_float
from passlens.ir.shapes import has_rank, is_static
from passlens.ops.shape_rules.common import (
    EXTENDED_REDUCTIONS,
    axis_index,
    axis_names,
    broadcast,
    dtype_argument,
    like,
    product,
    same_dim,
    shape_rule,
    shaped,
    stated_dtype,
    with_dim,
)
from passlens.ops.site import Site, Undecidable


@shape_rule(
    """ReLU ReLU6 LeakyRelu PReLU GeLU FastGeLU SiLU Mish Selu Sigmoid Tanh Elu Softplus Softsign
    HardSigmoid HardSwish Clip ReluGrad ReLU6Grad SigmoidGrad TanhGrad GeLUGrad Power Erf Sqrt
    Rsqrt Square Exp Log Log1p Neg Abs Sign Sin Cos Sinh Cosh Floor Ceil Round Reciprocal
    LogicalNot Muls Adds MaskedFill ZerosLike OnesLike Softmax LogSoftmax LRN L2Normalize Scale
    BNInfer BNInference BNTrainingReduceGrad MaxPoolGrad DropoutDoMask CumSum ReverseV2
    SoftmaxGradExt RmsNorm
    Assign AssignAdd AssignSub ApplyGradientDescent ScatterAdd ScatterUpdate ScatterNdAdd"""
)
def like_first_input(site: Site) -> list[Port]:
    return [like(site.input())]


@shape_rule("ApplyMomentum Adam")
def updated_variables(site: Site) -> list[Port]:
    return [like(site.input(index)) for index in range(max(len(site.outputs), 1))]


def _broadcast(operands: list[Port], dtype: str | None) -> list[Port]:
    shape = broadcast(port.shape for port in operands)
    same_rank = [port for port in operands if port.shape and len(port.shape) == len(shape)]
    ranges = (port.shape_range for port in operands if port.shape == shape and port.shape_range)
    format = same_rank[0].format if same_rank else None
    return [Port(dtype, shape, format, shape_range=next(ranges, None))]


def _result_dtype(site: Site, operands: list[Port]) -> str | None:
    """Return the operands' dtype. If they differ, the op promotes them, so use the file's."""
    dtypes = [port.dtype for port in operands if port.dtype]
    if len(set(dtypes)) <= 1:
        return next(iter(dtypes), None)
    return stated_dtype(site, next(filter(is_float, dtypes), dtypes[0]))


@shape_rule(
    """Add AddExt Sub SubExt Mul RealDiv Pow Maximum Minimum Mod FloorMod FloorDiv
    DivNoNan SquaredDifference LogicalAnd LogicalOr"""
)
def binary(site: Site) -> list[Port]:
    operands = [site.input(0), site.input(1)]
    return _broadcast(operands, _result_dtype(site, operands))


@shape_rule("AddN Eltwise FusedMulAdd")
def variadic(site: Site) -> list[Port]:
    operands = [site.input(index) for index in range(max(len(site.inputs), 1))]
    return _broadcast(operands, _result_dtype(site, operands))


@shape_rule("AdamApplyOne")
def adam_step(site: Site) -> list[Port]:
    return variadic(site) * 3


@shape_rule("PReLUGrad")
def prelu_grad(site: Site) -> list[Port]:
    return [like(site.input(1)), like(site.input(2))]


@shape_rule("Equal NotEqual Less Greater LessEqual GreaterEqual")
def comparison(site: Site) -> list[Port]:
    return _broadcast([site.input(0), site.input(1)], "bool")


@shape_rule("IsFinite IsNan IsInf")
def predicate(site: Site) -> list[Port]:
    return [like(site.input(), "bool")]


@shape_rule("Select")
def select(site: Site) -> list[Port]:
    condition, choices = site.input(0), [site.input(1), site.input(2)]
    # GE's first Select also takes a vector that chooses whole rows.
    by_rows = site.op == "Select" and condition.shape == (choices[0].shape or ())[:1]
    return _broadcast(choices if by_rows else [*choices, condition], _result_dtype(site, choices))


@shape_rule("Cast")
def cast(site: Site) -> list[Port]:
    if site.outputs and site.outputs[0].device and site.outputs[0].dtype:
        # Once kernels are chosen, the attribute names the device's dtype.
        return [like(site.input(), site.outputs[0].dtype)]
    dtype = dtype_argument(site, "dst_type DstT to", at=1) or stated_dtype(site, None)
    return [like(site.input()).replace(dtype=dtype)]


@shape_rule("AscendQuant AscendRequant")
def quantize(site: Site) -> list[Port]:
    return [like(site.input(), dtype_argument(site, "dst_type") or "int8")]


@shape_rule("AscendDequant")
def dequantize(site: Site) -> list[Port]:
    return [like(site.input(), dtype_argument(site, "dtype") or stated_dtype(site, "float32"))]


@shape_rule("Dropout")
def dropout(site: Site) -> list[Port]:
    # MindSpore packs the mask into bits on some devices, so the file knows better.
    is_stated = len(site.outputs) > 1 and site.outputs[1].shape is not None
    return [like(site.input()), Port() if is_stated else like(site.input(), "bool")]


def channel_count(site: Site, index: int = 0) -> int:
    shape = site.shape(index)
    is_last = len(shape) < 2 or axis_names(site, len(shape), index).endswith("C")
    # GE's BiasAdd takes its channels last unless it is told otherwise.
    is_last |= site.dialect == "ge" and len(shape) != 4 and "data_format" not in site.attrs
    return shape[axis_index(-1 if is_last else 1, len(shape))]


def check_channels(site: Site, vector: str) -> None:
    """Check that input 1 has one element per channel. Files misstate the axis, so try both."""
    shape, length = site.input(0).shape, site.input(1).shape
    if has_rank(shape) and is_static(length) and len(length) == 1:
        ends = (*shape[1:2], *shape[-1:])
        if ends and length[0] not in ends and UNKNOWN_DIM not in ends:
            same_dim(channel_count(site), length[0], f"the channels and the {vector}")


@shape_rule("BiasAdd")
def bias_add(site: Site) -> list[Port]:
    check_channels(site, "bias")
    return [like(site.input())]


@shape_rule("BiasAddGrad")
def bias_add_grad(site: Site) -> list[Port]:
    return [shaped(site.input(), [channel_count(site)])]


@shape_rule(
    "ReduceSum ReduceMean ReduceMax ReduceMin ReduceProd ReduceAll ReduceAny SumExt MeanExt"
)
def reduce(site: Site) -> list[Port]:
    data, shape = site.input(), site.shape()
    axes = site.argument("axes axis", at=1) or ()
    keeps_dims = site.flag("keep_dims keepdims", at=2)
    is_extended = site.base in EXTENDED_REDUCTIONS
    dtype = stated_dtype(site, data.dtype) if is_extended else data.dtype
    if not axes and not is_extended and site.flag("skip_mode", at=3):
        return [like(data)]
    if None in axes:
        rank = len(shape) if keeps_dims else len(shape) - len(axes)
        return [Port(dtype, (UNKNOWN_DIM,) * rank if rank >= 0 else UNKNOWN_RANK)]
    reduced = {axis_index(axis, len(shape) or 1) for axis in axes} or set(range(len(shape)))
    if keeps_dims:
        dims = tuple([1 if axis in reduced else dim for axis, dim in enumerate(shape)])
        return [Port(dtype, dims, data.format)]
    return [Port(dtype, tuple([dim for axis, dim in enumerate(shape) if axis not in reduced]))]


@shape_rule("ArgMax ArgMin")
def arg_max(site: Site) -> list[Port]:
    shape = site.shape()
    axis = axis_index(site.number("dimension axis", at=1, default=-1), len(shape))
    dtype = dtype_argument(site, "dtype output_type", at=2) or stated_dtype(site, "int32")
    return [Port(dtype, with_dim(shape, axis))]


@shape_rule("DropoutGenMask")
def dropout_mask(site: Site) -> list[Port]:
    """One bit an element, in blocks of 128."""
    if (count := product(site.ints("shape", at=0))) < 0:
        raise Undecidable
    return [Port("uint8", (-(-count // 128) * 16,))]
