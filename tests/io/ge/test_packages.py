"""Readable dumps, bundles, .om2 packages and fusion counts, built from their description."""

import io
import json
import struct
import zipfile

import pytest

import passlens
from passlens.errors import ReadError
from passlens.io.ge.fusion_result import FusionCount, load_fusion_result
from passlens.timeline import holds_dumps, open_dumps
from tests.io.ge import dumps
from tests.io.ge.dumps import codes, desc, graph, model, om, op, read, sources
from tests.timeline.checks import trace_of, write

READABLE = """\
graph("net"):
  %img : [#users=1] = Node[type=Data] (attrs = {index: 0})
  %a/w:0 : [#users=1] = Node[type=Const] (attrs = {value: [1.5 2.5 3.5 ... 7.5 8.5 9.5]})
  %trans_TransData_1 : [#users=1] = Node[type=TransData] (inputs = (src=%img))
  %top : [#users=2] = Node[type=TopKV2] (inputs = (x=%trans_TransData_1, k=%a/w:0), \
attrs = {sorted: true, eps: 0.100000, mode: "a, b", rows: {{1, 2}, {}}, to: DT_FLOAT16, t: <empty>})
  %ret : [users=1] = get_element[node=%top](0)
  %ret_1 : [#users=1] = get_element[node=%top](1)
  %if : [#users=1] = Node[type=If] (inputs = (cond=%ret_1, input_0=%ret), attrs = {then: %yes})
  %idle : [#users=0] = Node[type=NoOp] ()

  return (output_0=%if, output_1=%ret_1)

graph("yes"):
  %arg : [#users=1] = Node[type=Data] (attrs = {index: 0})

  return (%arg)
"""


def bundle(*members):
    parts = [(25, bytes(8)), *((24, member) for member in members)]
    table, offset = struct.pack("<I4x", len(parts)), 8 + 24 * len(parts)
    for kind, data in parts:
        table += struct.pack("<I4xQQ", kind, offset, len(data))
        offset += len(data)
    header = bytearray(om([], wide=True)[:256])
    header[156:160] = struct.pack("<I", len(members))
    return bytes(header) + table + b"".join(data for _, data in parts)


def member(kind, number):
    weight = dumps.const("w", desc((100,)))
    ops = graph("g", op("x", "Data"), weight, op("y", kind, "x:0", "w:0"))
    data = struct.pack("<100f", *[number] * 100)
    return om([(0, dumps.binary(model(ops))), (1, data)], wide=True)


BUNDLE = bundle(member("Add", 1), member("Mul", 2))


def visual(kind):
    origin = {"origin_format": "NCHW", "origin_shape": {"type": "list_int", "value": [1, 3, 4, 4]}}
    packed = {"dtype": "DT_FLOAT16", "shape": {"dim": [1, 1, 4, 4, 16]}, "layout": "NC1HWC0"}
    attrs = {"alpha": 0.5, "fast": True, "rows": [[1, 2], [3]], "none": {}, "mode": "same"}
    attrs["_datadump_original_op_names"] = {"type": "list_string", "value": ["conv"]}
    ops = [
        {"name": "x", "type": "Data", "output_desc": [packed | {"attr": origin}]},
        {"name": "y", "type": kind, "input": ["x:0"], "attr": attrs},
    ]
    content = {"attr": {"soc_version": "Ascend910B1"}, "graph": [{"name": "g", "op": ops}]}
    return json.dumps({"format": "ge_visual_json", "format_version": 1, "model": content})


def zipped(files):
    with zipfile.ZipFile(file := io.BytesIO(), "w") as archive:
        for name, content in files.items():
            archive.writestr(name, content)
    return file.getvalue()


def om2(*kinds):
    files = {"net/manifest.json": "{}", "net/data/model_0/model_meta.json": "{}"}
    for number, kind in enumerate(kinds):
        files[f"net/data/model_{number}/debug/ge_visual_00000000_graph_0.json"] = visual(kind)
    return zipped(files)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_a_readable_dump_has_nodes_and_edges_and_unknown_tensors(encoding, tmp_path):
    loaded = read(tmp_path, READABLE.replace("\n", "\r\n").encode(encoding))
    assert sources(loaded, "top") == ["trans_TransData_1:0", "a/w:0:0"]
    assert sources(loaded, "Node_Output") == ["if:0", "top:1"]
    assert dict(loaded["top"].attrs) == {
        "sorted": True,
        "eps": 0.1,
        "mode": "a, b",
        "rows": ((1, 2), ()),
        "to": "float16",
    }
    assert loaded["arg"].owner.node == loaded["if"].id
    assert {(port.shape, port.dtype) for node in loaded for port in node.ports} == {(None, None)}
    assert codes(loaded) == ["no-formats"]
    explanation = passlens.explain(loaded)
    assert ([row.bytes for row in explanation.conversions], explanation.dynamic) == ([None], 1)
    assert [(row.code, row.change) for row in explanation.conversions] == [
        ("not-recorded", "? > ?")
    ]


def test_a_damaged_readable_dump_names_its_line(tmp_path):
    assert "cut-short" in codes(read(tmp_path, READABLE[: READABLE.index("k=%a")]))
    with pytest.raises(ReadError, match="line 4"):
        read(tmp_path, READABLE.replace("Node[type=TransData]", "Node"))


def test_a_bundle_shows_every_model_with_its_own_weights(tmp_path):
    loaded = read(tmp_path, BUNDLE)
    for kind, number, scope in (("Add", 1, ""), ("Mul", 2, "model_1")):
        (node,) = (each for each in loaded if each.op == kind)
        stored = loaded.producer(node, 1).constant.stored
        assert (node.scope, set(loaded.weights.load(stored))) == (scope, {number})
    assert codes(loaded) == ["bundled-models"]
    assert codes(read(tmp_path, BUNDLE[:-500])) == ["cut-short"]


@pytest.mark.parametrize("content", [BUNDLE, om2("Add", "Mul")], ids=["om", "om2"])
def test_each_model_of_a_package_is_a_lineage(content, tmp_path):
    (path := tmp_path / "package").write_bytes(content)
    assert holds_dumps(path) and not open_dumps(path, tmp_path).skipped
    for name, kind in (("model_0", "Add"), ("model_1", "Mul")):
        first = trace_of(path, tmp_path, name).first
        assert (first["y"].op, codes(first)) == (kind, ["bundled-models"])


def test_an_om2_package_is_read_from_its_visual_json(tmp_path):
    loaded = read(tmp_path, om2("Relu"))
    port, node = loaded["x"].outputs[0], loaded["y"]
    assert (port.shape, port.format, port.device.format) == ((1, 3, 4, 4), "NCHW", "NC1HWC0")
    attrs = {"alpha": 0.5, "fast": True, "rows": ((1, 2), (3,)), "none": (), "mode": "same"}
    assert (dict(node.attrs), node.original_names) == (attrs, ("conv",))
    assert (loaded.attrs["soc_version"], codes(loaded)) == ("Ascend910B1", [])
    with pytest.raises(ReadError, match=r"\.om2 holds no graph"):
        read(tmp_path, om2())


@pytest.mark.parametrize(("parent", "is_run_time"), [("Const", False), ("Conv2D", True)])
def test_a_placeholder_for_a_weight_is_no_input(parent, is_run_time, tmp_path):
    holder = op("p", "PlaceHolder", "", outs=[dumps.IMAGE], attrs={"parentOpType": parent})
    convert = op("trans_TransData_1", "TransData", "p:0", ins=[dumps.IMAGE], outs=[dumps.PACKED])
    end = op("end", "End", "trans_TransData_1:0", ins=[dumps.PACKED])
    loaded = read(tmp_path, dumps.text(model(graph("partition", holder, convert, end))))
    assert [row.runtime for row in passlens.explain(loaded).conversions] == [is_run_time]


def test_an_empty_shape_is_a_scalar_only_where_it_can_be_one(tmp_path):
    empty = desc(())
    ops = [
        op("x", "Data", outs=[dumps.IMAGE]),
        op("sum", "ReduceSumD", "x:0", ins=[dumps.IMAGE], outs=[empty]),
        op("root", "Sqrt", "sum:0", ins=[empty], outs=[empty]),
        op("later", "Custom", "relu:0", ins=[empty], outs=[empty]),
        op("relu", "Relu", "x:0", ins=[dumps.IMAGE], outs=[empty]),
    ]
    loaded = read(tmp_path, dumps.text(model(graph("g", *ops))))
    assert [node.outputs[0].shape for node in loaded][1:] == [(), (), None, None]


TIMES = {"P": {"effect_times": "2", "match_times": "3"}}
RECORDS = [{"graph_fusion": TIMES, "session_and_graph_id": "0_0"}]
RECORDS += [{"ub_fusion": TIMES, "session_and_graph_id": "0_1"}]
KEYED = {f"session_and_graph_id_{each['session_and_graph_id']}": each for each in RECORDS}
FUSION_RESULTS = ["".join(map(json.dumps, RECORDS)), json.dumps(KEYED), json.dumps(RECORDS)]


@pytest.mark.parametrize("text", FUSION_RESULTS)
def test_fusion_counts_go_to_the_lineage_of_their_graph(text, tmp_path):
    stage = dumps.text(dumps.SMALL_MODEL)
    files = {"fusion_result.json": text, "pid_1/ge_proto_00000001_graph_1_Build.txt": stage}
    folder = write(tmp_path / "dumps", files)
    assert load_fusion_result(folder / "fusion_result.json") == [
        FusionCount("P", "graph", "0_0", matched=3, applied=2),
        FusionCount("P", "ub", "0_1", matched=3, applied=2),
    ]
    (count,) = trace_of(folder, tmp_path).summary.results["fusions"]
    assert (count["kind"], count["applied"]) == ("ub", 2)


@pytest.mark.parametrize(
    "text", ["", '{"a": 1}', FUSION_RESULTS[0][:-5], '{"ub_fusion": {"P": 1}}']
)
def test_a_bad_fusion_result_is_refused(text, tmp_path):
    with pytest.raises(ReadError, match=r"f\.json"):
        load_fusion_result(write(tmp_path, {"f.json": text}) / "f.json")


def field(number, content):
    return dumps.varint(number << 3 | 2) + dumps.varint(len(content)) + content


TF_NODE = field(1, field(1, b"x") + field(2, b"Placeholder") + field(5, field(1, b"dtype")))
CAFFE_LAYER = field(1, b"conv1") + field(2, b"Convolution")


@pytest.mark.parametrize(
    ("content", "kind"),
    [
        (zipped({"m/archive_format": "pt2", "m/models/model.json": "{}"}), "exported program"),
        (zipped({"m/data.pkl": "", "m/constants.pkl": ""}), "TorchScript"),
        (zipped({"archive/data.pkl": "", "archive/version": "3"}), "PyTorch checkpoint"),
        (b"\x80\x02\x8a\x0al\xfc\x9cF\xf9 j\xa8P\x19.", "PyTorch checkpoint"),
        (TF_NODE * 2, "TensorFlow graph"),
        (b"\x08\x01" + field(2, field(2, TF_NODE * 9)), "TensorFlow SavedModel"),
        ('node {\n name: "x"\n op: "A"\n attr { key: "T" value { type: DT_FLOAT } } }', "Tensor"),
        (b"\x1c\0\0\0TFL3\0\0", "TensorFlow Lite"),
        (b"\x89HDF\r\n\x1a\n\0", "Keras"),
        (field(1, b"LeNet") + field(100, CAFFE_LAYER), "Caffe"),
        ('name: "LeNet"\nlayer {\n  name: "data"\n  type: "Input"\n}\n', "Caffe"),
    ],
    ids=lambda value: value if isinstance(value, str) and len(value) < 30 else "",
)
def test_another_frameworks_model_is_named_with_the_way_to_onnx(content, kind, tmp_path):
    with pytest.raises(ReadError, match=f"{kind}.*To get ONNX"):
        read(tmp_path, content)
    assert not holds_dumps(tmp_path / "dump")
    with pytest.raises(ReadError, match=f"{kind}.*To get ONNX"):
        open_dumps([("upload", tmp_path / "dump")], tmp_path)


def test_a_trace_file_is_named_with_the_way_to_its_graph(tmp_path):
    trace = passlens.run(read(tmp_path, READABLE), passes="cse").finish()
    passlens.save_trace(trace, tmp_path / "t")
    with pytest.raises(ReadError, match=r"t: this is a trace file.*passlens export"):
        passlens.load(tmp_path / "t")
