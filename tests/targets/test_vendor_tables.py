import json

import pytest

from passlens.errors import ReadError
from passlens.targets import Kernel, Slots, load_target
from passlens.targets.vendor_tables import read_kernel_table
from tests.shared_files import shared

AIC = json.dumps(
    {
        "Relu": {
            "input0": {"dtype": "float16, float"},
            "output0": {"dtype": "float16,float"},
            "op": {"pattern": "formatAgnostic"},
        },
        "MyPool": {
            "output0": {"dtype": "float16,int8", "format": "NC1HWC0,ND"},
            "input10": {"dtype": "int32"},
            "input2": {"dtype": "float16,int8", "format": "NC1HWC0,ND", "reshapeType": "NC"},
            "heavyOp": {"flag": "true"},
        },
        "Conv2D": {"input0": {}, "output0": {}, "dynamicFormat": {"flag": "true"}},
        "MyDynamic": {"input0": {}, "output0": {}, "dynamicFormat": {"flag": "true"}},
        "MaxPool": {"input0": {"dtype": "int8,int8,int8"}, "output0": {"dtype": "int8,int8"}},
    },
    indent=1,
)


def config_line(name, dtype, layout, **fields):
    line = {"op_name": name, "inputs": [{}], "outputs": [{}], "imply_type": "TBE", **fields}
    return json.dumps({**line, "dtype_format": [[[dtype, layout]] * 2]}) + "\n"


CONFIG = (
    config_line("MaxPool", "float32", "NC1HWC0", dynamic_shape=True)
    + config_line("MaxPool", "float16", "NC1HWC0")
    + config_line("Sub", "int32", "", op_pattern="broadcast")
    + config_line("Add", "int8", "DefaultFormat", is_dynamic_format=True)
    + config_line("OnHost", "int8", "DefaultFormat", imply_type="AiCPU")
)


def alike(dtype, layout, evidence="declared"):
    return Kernel(Slots((dtype,), (dtype,)), Slots((layout,), (layout,)), evidence)


def built_in(op):
    return tuple(k._replace(evidence="assumed") for k in load_target("ascend910").ops[op].kernels)


def test_aic_rows_patterns_and_flags():
    ops = read_kernel_table("mine.json", AIC).ops
    assert ops["ReLU"][:3] == ((alike("float16", "*"), alike("float32", "*")), "agnostic", False)
    pool = ops["MyPool"]
    assert pool.kernels[0].dtypes == (("float16", "int32"), ("float16",))
    assert pool.kernels[0].formats == (("NC1HWC0", "DefaultFormat"), ("NC1HWC0",))
    assert (pool.heavy, pool.reshape_types) == (True, (("NC", ""), ("",)))


def test_what_a_table_cannot_say_is_assumed():
    target = read_kernel_table("mine.json", AIC)
    for op in ("Conv2D", "MaxPool", "TransData"):
        assert target.ops[op].kernels == built_in(op)
    assert target.ops["Conv2D"].heavy
    assert target.ops["MyDynamic"].kernels == (alike("*", "DefaultFormat", "assumed"),)
    assert target.description.endswith("left out of: MaxPool")


@pytest.mark.parametrize("text", [CONFIG, "\ufeff\n" + CONFIG.replace("\n", "\r\n\r\n")])
def test_op_info_config(text):
    ops = read_kernel_table("mine", text).ops
    assert ops["MaxPool"].kernels == (alike("float16", "NC1HWC0"),)
    assert ops["Sub"][:2] == ((alike("int32", "*"),), "broadcast")
    assert ops["Add"].kernels == built_in("Add")
    assert "OnHost" not in ops


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "no kernel table"),
        ('{"nodes": []}', "no kernel table"),
        ('{\n"Relu": {\n"input0" 1', "line 3: invalid JSON"),
        ('{"Relu": {"input0": "x"}}', "'input0' of Relu must be an object"),
        (CONFIG + "{oops\n", "line 6: invalid JSON"),
        (CONFIG.replace('"Sub"', "7"), r"line 3: .*op_name"),
        (CONFIG.replace("TBE", "CPU"), "no TBE lines"),
        ('{"a":' * 100_000, "nested too deeply"),
        (CONFIG.replace('"Sub"', '"Sub", "\\ud800": 1'), "line 3: .*surrogate"),
    ],
    ids=range(9),
)
def test_errors(text, message):
    with pytest.raises(ReadError, match=f"^mine: .*{message}"):
        read_kernel_table("mine", text)


@pytest.mark.parametrize("name", ["aic-ascend910-ops-info.json", "op_info.config"])
def test_the_vendors_tables(name):
    target = read_kernel_table(name, shared(f"samples/kernel-tables/{name}").read_text())
    assert target.ops["MaxPool"].kernels == (alike("float16", "NC1HWC0"),)
    assert target.ops["ReLU"].pattern == "agnostic"
    assert set(target.ops["ReLU"].kernels) == set(load_target("ascend910").ops["ReLU"].kernels)
    assert target.ops["Conv2D"].kernels == built_in("Conv2D")
    assert sum(op.kernels[0].evidence == "declared" for op in target.ops.values()) > 300
