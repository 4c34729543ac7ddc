"""Our tables of today's compiler, against the vendor's own."""

import json

import onnx
import pytest

from passlens.ir.dtypes import parse_dtype
from passlens.ops import lookup
from passlens.targets import load_target
from passlens.targets.compiler_ops import CONSTANT_FORMS, ONNX_TYPES
from passlens.targets.loader import _table
from tests.shared_files import shared

ARGUMENTS = ("concat_dim", "split_dim", "input_size", "filter_size")
PATTERNS = {"agnostic": "formatAgnostic", "broadcast": "broadcast", "reduce": "reduce"}


@pytest.fixture(scope="module")
def vendor():
    return json.loads(shared("reference/vendor-kernels.json").read_text())["ops"]


def their_rows(op, entry):
    """Each row as (dtype, format) pairs for the inputs and for the outputs."""
    names = [name.strip("?*") for name in entry["ports"].split("->")[0].split()]
    for key in ("rows", "dynamic_rows", "dtype_rows", "binary_rows"):
        for row in entry.get(key, ()):
            dtypes, _, layouts = row.partition("@")
            inputs, outputs = (side.split() for side in dtypes.split("->"))
            count = len(inputs) + len(outputs)
            layouts = layouts.replace("->", "").split() or ["*"]
            layouts = ["DefaultFormat" if each == "ND" else each for each in layouts]
            ports = list(zip(map(parse_dtype, inputs + outputs), layouts * count, strict=False))
            named = zip(ports[: len(inputs)], names + [""] * count, strict=False)
            data = [port for port, name in named if name not in ARGUMENTS]
            is_reversed = "reversed-in-ge" in lookup(op).traits
            yield data[::-1] if is_reversed else data, ports[len(inputs) :]


def matches(kernel, inputs, outputs):
    count = max(len(kernel.dtypes.inputs), len(kernel.formats.inputs))
    spread = (slots.spread(count, len(outputs)) for slots in (kernel.dtypes, kernel.formats))
    return list(zip(*spread, strict=True)) == inputs[:count] + outputs


@pytest.mark.parametrize("chip", ["ascend910b", "ascend950", "ascend310p", "ascend310b"])
def test_every_declared_row_is_one_that_the_vendor_declares(vendor, chip):
    declared = [
        (op, kernel)
        for op, entry in _table("ge", chip).ops.items()
        for kernel in entry.kernels
        if kernel.evidence == "declared"
    ]
    assert len(declared) > {"ascend910b": 1000, "ascend950": 500}.get(chip, 0)
    theirs = {op: list(their_rows(op, vendor[op][chip])) for op, _ in dict(declared).items()}
    assert [(op, k) for op, k in declared if not any(matches(k, *r) for r in theirs[op])] == []


def test_the_flags_of_the_910b_are_the_vendors(vendor):
    for op, ours in _table("ge", "ascend910b").ops.items():
        if theirs := vendor.get(op, {}).get("ascend910b"):
            flags = theirs["heavy"], theirs["mix"], theirs.get("no_kernel", False)
            assert (ours.heavy, ours.mix_list, ours.no_kernel) == flags, op
            if ours.complete:
                assert ours.pattern == "fixed" or PATTERNS[ours.pattern] == theirs["pattern"], op
                dtypes = {inputs[0][0] for inputs, _ in their_rows(op, theirs)} - {None}
                assert {kernel.dtypes.inputs[0] for kernel in ours.kernels} == dtypes, op


def test_every_onnx_op_that_the_vendor_has_a_kernel_for_has_rows(vendor):
    names = {schema.name for schema in onnx.defs.get_all_schemas() if not schema.domain}
    types = {ONNX_TYPES.get(name, name) for name in names} | set(CONSTANT_FORMS.values())
    listed = {op for op in types if "ascend910b" in vendor.get(op, {})}
    assert len(listed) > 140
    assert listed - load_target("ascend910b").for_ge.ops.keys() == set()


def test_the_ops_of_current_compiles_are_known():
    ops = "MatMulV3 BatchMatMulV3 Conv2DV2 LayerNormV3 LayerNormV4 GeluV2 FixPipe StridedSliceV2"
    ops += " AddLayerNorm Swish Mish Selu FastGelu Muls Adds Softsign Round Sign"
    listed = load_target("ascend310p").for_ge.ops
    assert [op for op in ops.split() if not lookup(op).known or op not in listed] == []
