"""One spelling for the attributes that MindSpore writes differently by release and by stage."""

from typing import Any

from passlens.io.mindspore.program import Value
from passlens.ir.dtypes import parse_dtype
from passlens.ir.type_numbers import MINDSPORE_TYPE_NUMBERS

DEBUG_NAME = "debug_name"
"""The attribute for the name in `%3(name)`: kept by most passes, but not unique."""

BOOKKEEPING = frozenset(
    f"""{DEBUG_NAME} instance_name input_names output_names checkpoint is_dynamic_len visited
    unique_id forward_unique_id forward_node_name IsFeatureMapOutput IsFeatureMapInputList
    output_used_num stream_id compile_info ms_function_graph""".split()
)
"""What the compiler notes for its own use, and which says nothing about the computation."""

_TYPE_IDS = {number: name for name, number in MINDSPORE_TYPE_NUMBERS.items()}
_FORMATS = dict(enumerate(["NCHW", "NHWC"]))
_ENUMS = {
    "dst_type": _TYPE_IDS,
    "DstT": _TYPE_IDS,
    "SrcT": _TYPE_IDS,
    "dtype": _TYPE_IDS,
    "output_type": _TYPE_IDS,
    "format": _FORMATS,
    "data_format": _FORMATS,
    "pad_mode": dict(enumerate(["pad", "same", "valid"])),
}

# For each operator: how many of its arguments are operands, and the names of those that follow.
_POSITIONAL = {
    "Cast": (1, "dst_type"),
    "MatMul": (2, "transpose_a transpose_b"),
    "BatchMatMul": (2, "transpose_a transpose_b"),
    "BiasAdd": (2, "format"),
    "BiasAddGrad": (1, "format"),
    "BatchNorm": (5, "is_training epsilon momentum format"),
    "BatchNormGrad": (6, "is_training epsilon format"),
    "LayerNorm": (3, "begin_norm_axis begin_params_axis epsilon"),
    "ReduceSum": (2, "keep_dims skip_mode"),
    **dict.fromkeys(["ReduceMean", "ReduceMax", "ReduceMin", "ReduceProd"], (2, "keep_dims")),
    **dict.fromkeys(["SumExt", "MeanExt"], (2, "keep_dims dtype")),
    **dict.fromkeys(["Softmax", "LogSoftmax", "Concat", "Squeeze"], (1, "axis")),
    "Split": (1, "axis output_num"),
    "Argmax": (1, "axis output_type"),
    "AvgPool": (1, "kernel_size strides pad_mode format"),
    "Gather": (3, "batch_dims"),
    "OneHot": (4, "axis"),
    "Elu": (1, "alpha"),
    "StridedSlice": (4, "begin_mask end_mask ellipsis_mask new_axis_mask shrink_axis_mask"),
}


def positional_attributes(value: Value) -> dict[int, str]:
    """The arguments that are really attributes, by position. None are unless all are constant."""
    if value.op not in _POSITIONAL or not (value.is_prim_func or value.op == "Cast"):
        return {}
    first, listed = _POSITIONAL[value.op]
    names = listed.split()
    args = value.args[first : first + len(names)]
    kinds = {arg.constant.kind if arg and arg.constant else None for arg in args}
    if len(args) < len(names) or not kinds <= {"scalar", "tuple", "dtype"}:
        return {}
    return dict(enumerate(names, first))


def normalized(attrs: dict[str, Any]) -> dict[str, Any]:
    """Enums come as numbers or as names in either case; give each its one name."""
    return attrs | {key: _enum_name(key, attrs[key]) for key in attrs.keys() & _ENUMS.keys()}


def _enum_name(key: str, value: Any) -> Any:
    if type(value) is int:
        return _ENUMS[key].get(value, value)
    if isinstance(value, str) and _ENUMS[key] is _TYPE_IDS:
        return parse_dtype(value) or value
    return value.lower() if isinstance(value, str) and key == "pad_mode" else value
