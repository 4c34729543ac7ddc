import gzip
import io
import json
import re
from base64 import b64decode

import numpy as np
import pytest

import passlens
from passlens import offline
from passlens.engine.records import Snapshot, encode
from passlens.io.traces.trace_file import Recording
from passlens.io.traces.weightless import NO_WEIGHTS
from passlens.timeline.reasons import changed
from tests.debugging.traces import trace_named

WEIGHTS = """
    x = Data() -> <f32[1,2,4,4] NCHW>
    w = Const() -> <f32[2,2,1,1] NCHW> value=[[[[71.125]],[[72.125]]],[[[73.125]],[[74.125]]]]
    p = Const() -> <f32[2]> kind=parameter value=[75.125,76.125]
    f = Const() -> <f32[2]> fill=77.125
    m = Const() -> <f32[2]> value=[78.125,79.125]
    q = Const() -> <i32[2]> value=[7654321,7654322]
    one = Const() -> <f32[]> value=81.125
    dims = Const() -> <i32[1]> value=[2]
    filled = Fill(dims, one)
    same = Identity(m)
    joined = ConcatD(q, q) {concat_dim=0}
    conv = Conv2D(x, w) {strides=[1,1,1,1], pads=[0,0,0,0]}
    norm = BNInference(conv, m, f) {epsilon=0.001}
    own = Own(p) {t={dtype=float32, shape=[1], value=[82.125]}}
    model = Own(own) {coefficients=[83.125,1.5,1.5,1.5,1.5,1.5,1.5,1.5,1.5]}
    pair = MakeTuple(m, p)
    out = NetOutput(pair, norm, filled, same, joined, model)
"""


def parts_of(trace):
    offline.write_offline_page(Recording.of(trace, "name"), file := io.BytesIO())
    found = re.findall(rb'id="part-([\w-]+)">([^<]*)', file.getvalue())
    return {name.decode(): gzip.decompress(b64decode(text)).decode() for name, text in found}


def secrets_in(text):
    numbers = [71.125 + n for n in range(13)]
    hexes = [np.array(n, dtype).tobytes().hex() for n in numbers for dtype in ("f2", "f4")]
    found = re.findall(r"\b[78]\d\.125|765432\d", text)
    return found + [each for each in hexes if re.search(f'"data":"[0-9a-f]*{each}', text)]


@pytest.mark.parametrize(
    "passes",
    ["infer-shapes,fold-constants,bind-tensors", "infer-shapes+fold-constants,fold-batchnorm"],
)
def test_no_value_of_a_weight_is_anywhere_in_the_file(passes):
    trace = passlens.run(passlens.from_text(WEIGHTS), passes=passes).finish()
    assert trace.summary.status == "done"
    assert secrets_in(" ".join(step.reason.text for step in trace.steps))
    parts = parts_of(trace)
    assert secrets_in("".join(parts.values())) == []
    assert '"epsilon":0.001' in parts["graph-0"]
    exported = [step["reason"] for step in json.loads(parts["steps-0"])]
    for step, reason in zip(trace.steps, exported, strict=True):
        assert reason["code"] == step.reason.code
        assert reason["text"] != step.reason.text or not secrets_in(step.reason.text)


@pytest.mark.parametrize(
    "attrs", [{"value": 71.125}, {"value": ((71.125,), (72.125,))}, {"w": (71.125,) * 20}]
)
def test_nor_in_what_a_dump_says_of_a_new_attribute(attrs):
    graph = passlens.from_text("x = Data() -> <f32[1]>")
    node = graph["x"].replace(attrs=passlens.ir.freeze(attrs))
    edit = {"after": {"attrs": node.attrs}}
    line = encode({"reason": changed(graph, graph["x"], node), "edits": [edit]})
    assert secrets_in(NO_WEIGHTS.step(line).decode()) == []


def test_a_long_trace_gets_whole_graphs_on_the_way(monkeypatch):
    monkeypatch.setattr(offline, "PAGE_STEPS", 10)
    monkeypatch.setattr(offline, "LEAST_CHECKPOINT_GAP", 25)
    trace = trace_named("chaos-0")
    parts = parts_of(trace)
    checkpoints = json.loads(parts["about"])["checkpoints"]
    assert checkpoints == [0, 30, 60, 90, 120]
    for step in checkpoints:
        nodes = [NO_WEIGHTS.node(encode(node)) for node in Snapshot.of(trace.graph_at(step)).nodes]
        assert json.loads(parts[f"graph-{step}"])["nodes"] == list(map(json.loads, nodes))
