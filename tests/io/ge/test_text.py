"""The text dumps: their dialects, how they are saved, and how they end."""

import json
import random
import re
import tracemalloc

import pytest

from passlens.errors import LimitError, ReadError
from passlens.io import load
from passlens.io.ge import shared_parsing, text_stream
from passlens.io.native.graph_json import to_json
from passlens.ir import Device, Port
from tests.io.ge import dumps
from tests.io.ge.dumps import codes, desc, graph, model, onnx_dump, onnx_node, op, read, sources

PROTO = dumps.text(dumps.SMALL_MODEL)
TEXTS = {"ge_proto": PROTO, "ge_onnx": dumps.SMALL_ONNX, "torchair": dumps.SMALL_TORCHAIR}
SAVED = {
    "bom": lambda text: text.encode("utf-8-sig"),
    "utf-16": lambda text: text.encode("utf-16"),
    "crlf": lambda text: text.replace("\n", "\r\n"),
    "flush left": lambda text: re.sub(r"(?m)^ +", "", text),
    "tabs": lambda text: re.sub(r"(?m)^ +", lambda indent: "\t" * len(indent[0]), text),
    "one line": lambda text: text.replace("\n", " "),
    "comments": lambda text: "# saved by hand\n" + text.replace("}\n", "}  # end\n\n"),
    "lower case": lambda text: re.sub(r"NC1HWC0|NCHW|DT_\w+", lambda name: name[0].lower(), text),
}


@pytest.mark.parametrize("kind", TEXTS)
@pytest.mark.parametrize("form", SAVED)
def test_any_way_of_saving_reads_the_same(tmp_path, kind, form):
    clean = to_json(read(tmp_path, TEXTS[kind]))
    with shared_parsing():
        for _ in range(2):
            assert to_json(read(tmp_path, SAVED[form](TEXTS[kind]))) == clean


def test_torchairs_bare_graph(tmp_path):
    meta = "Tensor(dtype=torch.bfloat16, shape=torch.Size([s0, 8]))"
    data = op("arg0", "Data", outs=[desc((), dtype=0, _meta=meta)])
    loaded = read(tmp_path, dumps.text(graph("graph_1", data, op("abs", "Abs", "arg0:0"))))
    assert (loaded.name, sources(loaded, "abs")) == ("graph_1", ["arg0:0"])
    assert loaded["arg0"].outputs == (Port("bfloat16", (-1, 8), "ND"),)


def test_torchairs_pbtxt(tmp_path):
    loaded = read(tmp_path, dumps.SMALL_TORCHAIR)
    assert (loaded["sum"].after, loaded["sum"].attrs) == ((0,), {"axes": (1, 2)})
    assert [edge.port.physical.format for edge in loaded["sum"].inputs] == ["NCHW", "NC1HWC0"]
    # "filter" and "x" have no known order, so neither is guessed at.
    assert {edge.port for edge in loaded["conv"].inputs} == {loaded["a"].outputs[0]}


def test_torchairs_own_writer_keeps_ports_in_order(tmp_path):
    ports = {
        "[i]x": dumps.IMAGE,
        "[i]filter": dumps.PACKED,
        "[o]y": dumps.PACKED,
        "[o]mask": desc(),
    }
    lines = ["node {", '    name: "conv"', '    op: "Conv2D"', '    input: ""', '    input: ""']
    for key, port in ports.items():
        lines.append(f'    attr {{ key: "{key}" value {{ s: {dumps.text(port)!r} }} }}')
    conv = read(tmp_path, "\n".join([*lines, "}", ""]))["conv"]
    assert [port.physical.format for port in conv.ports] == ["NCHW", "NC1HWC0", "NC1HWC0", "ND"]


def test_unknown_fields_are_carried_along(tmp_path):
    newer = op("a", "NewOp", future="soon", attr_groups={"group": [{"x": 1}, {"x": 2}]})
    assert read(tmp_path, dumps.text(model(graph("g", newer))))["a"].attrs == {"future": "soon"}


def test_ge_onnx(tmp_path):
    loaded = read(tmp_path, dumps.SMALL_ONNX)
    device = Device("float16", "NC1HWC0", (-1, 1, 4, 4, 8), 8)
    ranges = ((1, 9), (1, 10), (1, 11), (1, 12))
    assert loaded["x"].outputs == (Port("float32", (-1, 4, 4, 3), "NHWC", device, ranges),)
    assert (loaded["x"].op, loaded["x"].attrs) == ("Data", {"index": 0})
    assert (loaded["k"].constant.value, loaded["k"].attrs) == ((34, -1), {})
    assert (loaded["cond"].after, loaded["cond"].original_names) == ((0,), ("a",))
    assert [node.name for node in loaded.members(loaded["cond"].out(0))] == ["arg", "out"]
    assert loaded["out"].inputs[0].port.attrs == {"parent_index": 0}
    assert codes(loaded) == ["inferred-owner"]


def test_ge_onnx_subgraphs_go_to_the_node_they_are_named_after(tmp_path):
    subgraphs = [
        dumps.onnx_subgraph(name, onnx_node(f"in_{name}", "Data"))
        for name in ("If_12_then", "If_1_then", "If_1_else", "stray")
    ]
    loaded = read(
        tmp_path, onnx_dump(onnx_node("If_1", "If"), onnx_node("If_12", "If"), *subgraphs)
    )
    assert loaded["If_1"].subgraphs == ("If_1_then", "If_1_else")
    assert loaded["If_12"].subgraphs == ("If_12_then",)
    assert (loaded["in_stray"].owner, loaded["in_stray"].scope) == (None, "stray")


def test_ge_onnx_at_level_3_says_that_it_has_no_formats(tmp_path):
    split = onnx_node("split", "Split", outputs=["split:1", "split:-1"])
    loaded = read(tmp_path, onnx_dump(split, onnx_node("relu", "Relu", "split:1")))
    assert (sources(loaded, "relu"), loaded["split"].outputs) == (["split:1"], (Port(), Port()))
    assert codes(loaded) == ["no-formats"]


@pytest.mark.parametrize("origin_shape", [[1, 3, 2, 2], dumps.text(dumps.value([1, 3, 2, 2]))])
def test_ge_onnx_packed_descriptors(tmp_path, origin_shape):
    fields = {"dtype": "DT_FLOAT16", "layout": "NC1HWC0", "origin_layout": "NCHW", "size": 0}
    fields |= {"origin_shape": origin_shape, "origin_data_type": 's: "DT_FLOAT"\n'}
    attrs = {
        f"input_desc_{index}": json.dumps({**fields, "shape": [index, 1, 2, 2, 16]})
        for index in sorted(range(20), key=str)
    }
    node = read(tmp_path, onnx_dump(onnx_node("cat", "ConcatD", *[""] * 20, attrs=attrs)))["cat"]
    assert [edge.port.device.shape[0] for edge in node.inputs] == list(range(20))
    assert node.inputs[19].port.with_device(None) == Port("float32", (1, 3, 2, 2), "NCHW")
    assert node.attrs == {}


def test_plain_onnx_text_is_not_taken_for_a_dump(tmp_path):
    with pytest.raises(ReadError, match="not a graph file"):
        read(tmp_path, dumps.SMALL_ONNX.replace("ge:", "").replace('"GE"', '"other"'))


@pytest.mark.parametrize("kind", ["ge_proto", "ge_onnx"])
def test_a_dump_cut_anywhere_gives_its_whole_nodes(tmp_path, kind):
    text = TEXTS[kind]
    ends = [match.end() for match in re.finditer(r"(?ms)^( +)(op|node) \{$.*?^\1\}", text)]
    if kind == "ge_onnx":
        ends[-1:] = [match.end() for match in re.finditer(r"(?m)^ {8}\}", text)]
    whole = list(read(tmp_path, text))
    for cut in range(ends[0], ends[-1], 23):
        loaded = read(tmp_path, text[:cut])
        count = sum(end <= cut for end in ends)
        assert [node.attrs for node in loaded] == [node.attrs for node in whole[:count]]
        if not text[:cut].rstrip().endswith("\n}"):
            line = text.count("\n", 0, cut) + 1
            assert f"cut short at line {line:,};" in loaded.warnings[0].message


def test_zeros_after_the_cut(tmp_path):
    assert codes(read(tmp_path, PROTO[: PROTO.index('"Conv2D"')] + "\0" * 500)) == ["cut-short"]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ('graph {\n  op {\n    name: "a"\n', "cut short before the end of its first node"),
        ('graph {\n  op {\n    name = "a"\n  }\n}\n', "line 3: expected a field"),
        ("graph {\n}\n}\n", "line 3: this brace closes nothing"),
        ('op {\n name: "a"\n type: "A"\n id: many\n}\n', "line 5: node 'a': id must be a whole"),
        ('op {\n name: "\\x"\n}\n', "line 2: .* broken escape"),
    ],
)
def test_faults_are_placed(tmp_path, text, message):
    with pytest.raises(ReadError, match=message):
        read(tmp_path, text)


def test_nesting_is_limited(tmp_path):
    with pytest.raises(LimitError, match=r"line 201: .*PASSLENS_MAX_NESTING"):
        read(tmp_path, "graph {\n" * 100_000)


def test_long_strings_are_skipped_wherever_the_chunks_fall(tmp_path, monkeypatch):
    monkeypatch.setattr(text_stream, "LONG_STRING", 100)
    rng = random.Random(1)
    for _ in range(60):
        monkeypatch.setattr(text_stream, "_CHUNK", rng.randint(1, 300))
        data = bytes(rng.choices(b'"\\\\\\a\0}', k=rng.randint(300, 900)))
        ops = dumps.const("w", desc((999,)), data), op('b"', "B", "w:0")
        text = dumps.text(model(graph("g", *ops))).replace("\n", rng.choice("\n "))
        loaded = read(tmp_path, text)
        assert (sources(loaded, 'b"'), codes(loaded)) == (["w:0"], [])
        late = dumps.text(model(graph("g", *reversed(ops))))
        cut = read(tmp_path, late[: late.index("data:") + rng.randint(1, 300)])
        assert ([node.name for node in cut], codes(cut)[0]) == (['b"'], "cut-short")


def test_a_weight_is_never_held_in_memory(tmp_path):
    text = dumps.text(model(graph("g", dumps.const("w", desc((1 << 22,)), b"WEIGHT"))))
    (path := tmp_path / "dump").write_text(text.replace("WEIGHT", '\\000\\"' * 8_000_000))
    tracemalloc.start()
    try:
        assert load(path).node_count == 1
        assert tracemalloc.get_traced_memory()[1] < path.stat().st_size / 4
    finally:
        tracemalloc.stop()


def test_a_repeated_op_is_parsed_once(tmp_path):
    with shared_parsing():
        first, second = read(tmp_path, PROTO), read(tmp_path, PROTO.replace("TransData", "Cast"))
    assert first["if"].outputs is second["if"].outputs
    assert (first.transdata_count, second.transdata_count) == (1, 0)
    assert read(tmp_path, PROTO)["if"].outputs is not first["if"].outputs
