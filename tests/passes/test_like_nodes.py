"""Passes remember their answers for like nodes. Nodes that are nearly alike must not share one."""

import random
import sys

import pytest

import passlens
from tests.onnx_models import parsed

REMEMBERING = ("ops.inference", "targets.candidates", "targets.operands", "targets.table")
USUAL = {
    "type": "float",
    "groups": 1,
    "stride": 1,
    "before": "Relu(x#)",
    "activation": "Relu",
    "operand": "k#",
    "start": 8,
    "axis": 2,
    "keeps": 1,
    "result": "y#",
    "pin": None,
    "supports": None,
}
OTHERS = {
    "type": ["float16"],
    "groups": [2, 32],
    "stride": [2],
    "before": ["Abs(x#)", "Cast<to=1>(h#)"],
    "activation": ["Sigmoid", "Softmax"],
    "operand": ["z#", "one#"],
    "start": [0, 16],
    "axis": [1, 3],
    "keeps": [0],
    "result": ["a#"],
    "pin": [":float32", "NC1HWC0", "NCHW"],
    "supports": ["NC1HWC0", "FRACTAL_Z"],
}
INPUTS = "{type}[1,32,8,8] x#, float16[1,32,8,8] h#, {type}[1,32,1,1] z#"
WEIGHTS = """{type}[32,{channels},1,1] w# = {{{filter}}}, {type}[1,32,1,1] k# = {{{vector}}},
    {type} one# = {{2}}, int64[1] start# = {{{start}}}, int64[1] end# = {{{end}}},
    int64[1] channel# = {{1}}, int64[1] axis# = {{{axis}}}"""
NODES = """
    [before#] b# = {before}
    [conv#] c# = Conv<group={groups}, strides=[{stride},{stride}]>(b#, w#)
    [active#] a# = {activation}(c#)
    [mul#] m# = Mul(a#, {operand})
    [slice#] s# = Slice(m#, start#, end#, channel#)
    [mean#] y# = ReduceMean<keepdims={keeps}>(s#, axis#)
    [last#] out# = Neg({result})
"""


def model_of(blocks):
    def joined(template, separator):
        texts = []
        for number, block in blocks.items():
            channels = 32 // block["groups"]
            numbers = {"filter": ",".join("1" * 32 * channels), "vector": ",".join("1" * 32)}
            text = template.format(**block, **numbers, channels=channels, end=block["start"] + 16)
            texts.append(text.replace("#", f"_{number}"))
        return separator.join(texts)

    ends = f"({joined(INPUTS, ',')}) => ({joined('{type}[] out#', ',')})"
    return parsed(f"g {ends} <{joined(WEIGHTS, ',')}> {{ {joined(NODES, '')} }}")


def forget():
    for name, module in list(sys.modules.items()):
        name = name.removeprefix("passlens.")
        if name in REMEMBERING or name.startswith(("transforms.", "conversions.")):
            for function in vars(module).values():
                if hasattr(function, "cache_clear") and function.__module__ == module.__name__:
                    function.cache_clear()


def outcomes(blocks, pipeline, path):
    """For each block, all that the run said about its nodes and did to their ports."""
    path.write_bytes(model_of(blocks).SerializeToString())
    pins = {f"active_{at}": block["pin"] for at, block in blocks.items() if block["pin"]}
    supports = {f"slice_{at}": each["supports"] for at, each in blocks.items() if each["supports"]}
    trace = passlens.run(path, pipeline=pipeline, pins=pins, supports=supports).finish()
    assert trace.summary.error is None
    ours = [
        f"{op}_{at}" for op in ("before", "conv", "active", "mul", "slice", "mean") for at in blocks
    ]
    found = {name: [] for name in ours}
    for each in (*trace.steps, *trace.declines):
        if each.node in found:
            ports = [e.after.ports for e in getattr(each, "edits", ()) if e.after]
            is_ours = each.pass_name.startswith(("infer", "select", "spread", "fuse"))
            found[each.node].append((each.reason.code, is_ours and (each.reason, ports)))
    return found


@pytest.mark.parametrize("pipeline", ["ge", "mindspore"])
def test_nodes_that_differ_in_one_thing_get_what_each_gets_alone(pipeline, tmp_path):
    blocks = [USUAL, *(USUAL | {key: value} for key in OTHERS for value in OTHERS[key])]
    random.Random(16).shuffle(blocks)
    blocks, alone = dict(enumerate(blocks)), {}
    for number, block in blocks.items():
        forget()
        alone |= outcomes({number: block}, pipeline, tmp_path / "alone.onnx")
    forget()
    assert outcomes(blocks, pipeline, tmp_path / "all.onnx") == alone
    assert all(alone.values())
