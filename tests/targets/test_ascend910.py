"""The kernel table, against the vendor's own."""

import json
from collections import defaultdict

import pytest

from passlens.errors import UsageError
from passlens.ir.formats import parse_format
from passlens.ops import lookup
from passlens.targets import load_target, target_names
from tests.shared_files import shared
from tests.vendor_ops import WITH_KERNELS

ONNX_OPS = """Add AveragePool BatchNormalization Cast Concat ConstantOfShape Conv Div Dropout Erf
Gather Gemm GlobalAveragePool LRN MatMul MaxPool Mul Pow ReduceMean Relu Reshape Shape Slice Softmax
Sqrt Sub Sum Transpose Unsqueeze"""


def test_every_declared_row_is_one_that_the_vendor_declares():
    vendor = defaultdict(list)
    for line in shared("samples/kernel-tables/op_info.config").read_text().splitlines():
        entry = json.loads(line)
        if entry["imply_type"] == "TBE" and not entry["is_dynamic_format"]:
            counts = len(entry["inputs"]), len(entry["outputs"])
            vendor[lookup(entry["op_name"]).name] += [
                (counts, row) for row in entry["dtype_format"]
            ]

    def matches(kernel, counts, row):
        ours = zip(kernel.dtypes.spread(*counts), kernel.formats.spread(*counts), row, strict=True)
        return all(
            dtype in ("*", their_dtype) and format in ("*", parse_format(their_format))
            for dtype, format, (their_dtype, their_format) in ours
        )

    declared = [
        (op, kernel)
        for op, entry in load_target("ascend910").ops.items()
        for kernel in entry.kernels
        if kernel.evidence == "declared"
    ]
    assert len(declared) > 300
    assert [(op, k) for op, k in declared if not any(matches(k, *row) for row in vendor[op])] == []


@pytest.mark.parametrize("target", target_names())
def test_the_table_covers_the_ops_of_real_models_and_the_vendors_common_ops(target):
    ops = load_target(target).ops
    assert [op for op in (WITH_KERNELS + ONNX_OPS).split() if lookup(op).name not in ops] == []


def test_a_name_is_never_a_path():
    with pytest.raises(UsageError, match="unknown target"):
        load_target("../targets/ascend910")
