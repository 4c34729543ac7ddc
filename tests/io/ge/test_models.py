"""What a ModelDef becomes, whichever way it is encoded."""

import pytest

from passlens.errors import LimitError, ReadError
from passlens.io.ge import is_bookkeeping
from passlens.io.native.graph_json import to_json
from passlens.ir import Device, Port
from tests.io.ge import dumps
from tests.io.ge.dumps import FLOAT16, codes, desc, graph, model, op, sources

CONV = "net/block/卷积"


@pytest.fixture(params=dumps.ENCODINGS)
def load(request, tmp_path):
    return lambda message: dumps.read(tmp_path, dumps.ENCODINGS[request.param](message))


def test_edges_keep_their_positions_and_both_ends(load):
    loaded = load(dumps.SMALL_MODEL)
    conv = loaded[CONV]
    assert sources(loaded, CONV) == ["trans_TransData_1:0", None, "net/w:0:0", None]
    assert conv.after == (loaded["x"].id,)
    packed = Device("float16", "NC1HWC0", (1, 1, 4, 4, 16), 16)
    assert conv.inputs[0].port == Port("float32", (1, 3, 4, 4), "NCHW", packed)
    assert (loaded["net/w:0"].outputs[0].dtype, conv.inputs[2].port.dtype) == ("float32", "float16")
    assert codes(loaded) == []


def test_attributes_names_and_scopes(load):
    loaded = load(dumps.SMALL_MODEL)
    conv = loaded[CONV]
    assert conv.attrs == {
        "pads": (0, -1),
        "alpha": 0.1,
        "fast": False,
        "zero": 0,
        "rows": ((1, 2), (3,)),
        "to": "int32",
        "none": (),
        "id": 7,
        "stream_id": 2,
    }
    assert (conv.scope, conv.original_names) == ("net/block", ("conv", "relu"))
    assert loaded["net/w:0"].constant.kind == "parameter"
    assert loaded.attrs == {"soc_version": "Ascend310"}
    assert b"secret" not in to_json(loaded)


def test_a_subgraph_has_its_own_names(load):
    loaded = load(dumps.SMALL_MODEL)
    inner, result = loaded.members(loaded["if"].out(0))
    assert loaded["if"].subgraphs == ("then",)
    assert (inner.name, inner.original_names, inner.attrs) == ("x_1", ("x",), {"parent_index": 1})
    assert sources(loaded, "result") == ["x_1:0"]
    assert result.inputs[0].port.attrs == {"parent_index": 0}


def test_a_graph_that_no_node_holds_is_kept(load):
    loaded = load(model(graph("main", op("a", "Data")), dumps.BRANCH))
    assert [(node.name, node.scope) for node in loaded][1:] == [("x", "then"), ("result", "then")]
    assert codes(loaded) == ["unowned-subgraph"]


def test_a_graph_that_holds_itself_is_read_once(load):
    loop = graph("loop", op("inner", "While", subgraph_name=["loop"]))
    assert len(load(model(graph("main", op("a", "While", subgraph_name=["loop"])), loop))) == 2


def test_an_edge_from_nowhere_is_a_warning(load):
    loaded = load(model(graph("main", op("a", "Relu", "gone:0", "lost:-1"))))
    assert sources(loaded, "a") == [None]
    assert codes(loaded) == ["missing-producer"]


@pytest.mark.parametrize(
    ("name", "kind", "originals", "inserted_by"),
    [
        ("trans_Cast_4", "Cast", None, "compiler"),
        ("trans_Cast_4trans_TransData_5", "TransData", ["trans_Cast_4"], "compiler"),
        ("trans_Reshape_9", "Reshape", None, "compiler"),
        ("anything", "TransData", None, "compiler"),
        ("anything", "Cast", [], "compiler"),
        ("Cast_12", "Cast", None, ""),
        ("flatten", "Reshape", ["flatten"], ""),
        ("trans_conv_1", "Conv2D", [], ""),
    ],
)
def test_inserted_nodes(tmp_path, name, kind, originals, inserted_by):
    attrs = {} if originals is None else {"_datadump_original_op_names": originals}
    loaded = dumps.read(tmp_path, dumps.text(model(graph("g", op(name, kind, attrs=attrs)))))
    assert loaded[name].inserted_by == inserted_by


@pytest.mark.parametrize(
    ("shape", "layout", "origin", "logical"),
    [
        ((1, 2, 3, 4), "NCHW", {}, ("NCHW", (1, 2, 3, 4))),
        ((1, 2, 3, 4), "NCHW", {"format": "ND", "shape": []}, ("NCHW", (1, 2, 3, 4))),
        ((1, 2, 3, 4), "NCHW", {"format": "NCHW", "shape": [9, 2, 3, 4]}, ("NCHW", (1, 2, 3, 4))),
        ((1, 2, 3, 4), "NCHW", {"format": "NHWC", "shape": [1, 3, 4, 2]}, ("NHWC", (1, 3, 4, 2))),
        ((1, 2, 3, 4), "NCHW", {"format": "NHWC", "shape": [1, 2, 3, 4]}, ("NCHW", (1, 2, 3, 4))),
        ((1, 8, 1, 1), "NCHW", {"format": "NCHW", "shape": [8]}, ("NCHW", (8,))),
        ((1, 1, 16, 16), "FRACTAL_NZ", {"format": "ND", "shape": [3, 5]}, ("ND", (3, 5))),
        ((1, 1, 2, 2, 16), "NC1HWC0", {"format": "NCHW"}, ("NCHW", None)),
        ((7,), "NEW_LAYOUT", {"format": "ND", "shape": [5]}, ("ND", (5,))),
    ],
)
def test_the_origin_is_believed_only_where_it_can_be_true(tmp_path, shape, layout, origin, logical):
    described = desc(shape, layout, FLOAT16, **{f"origin_{key}": origin[key] for key in origin})
    loaded = dumps.read(tmp_path, dumps.text(model(graph("g", op("a", "A", outs=[described])))))
    port = loaded["a"].outputs[0]
    assert (port.format, port.shape) == logical
    side = port.physical
    assert (side.dtype, side.format, side.shape) == ("float16", layout, shape)
    assert (port.device is None) == (logical == (layout, shape))


def test_c0_groups_and_ranges(load):
    grouped = desc((-1, 2, 16, -1), "FRACTAL_Z", format_for_int=4 | 32 << 8 | 4 << 24)
    ranged = desc((-1, 3), shape_range=[[1, -1], [3, 3]])
    ports = load(model(graph("g", op("a", "A", outs=[grouped, ranged]))))["a"].outputs
    assert (ports[0].device.c0, ports[0].device.groups) == (8, 32)
    assert ports[1].shape_range == ((1, -1), (3, 3))


def test_the_two_dtype_numberings(load):
    numbers = {"float32": (1, 0), "int64": (8, 9), "bool": (11, 12), "bfloat16": (27, 27)}
    numbers |= {"int4": (28, 29), "hifloat4": (41, 42), "unknown77": (77, 77), None: (0, 28)}
    ops = [
        op(f"n{own}", "A", outs=[desc(dtype=own)], attrs={"T": {"dt": attribute}})
        for own, attribute in numbers.values()
    ]
    found = [(node.outputs[0].dtype, node.attrs["T"]) for node in load(model(graph("g", *ops)))]
    assert found == [(name, name) for name in numbers]


def test_blobs_are_left_out(load):
    attrs = {"kernel": "x" * 5000, "code": {"bt": b"abc"}, "table": list(range(2000))}
    loaded = load(model(graph("g", op("a", "A", attrs=attrs))))
    assert loaded["a"].attrs.keys() == attrs.keys()
    assert len(to_json(loaded)) < 400


def test_bookkeeping():
    noise = ["id", "stream_id", "output_i", "workspace_bytes", "conv1_kernelname", "_coretype"]
    meaning = ["strides", "dst_format", "dst_type", "parent_index", "index", "groups", "offset_x"]
    assert list(filter(is_bookkeeping, noise + meaning)) == noise


@pytest.mark.parametrize("limit", ["NODES", "RANK", "SUBGRAPH_DEPTH", "PORTS"])
def test_limits(load, monkeypatch, limit):
    monkeypatch.setenv(f"PASSLENS_MAX_{limit}", "0")
    with pytest.raises(LimitError, match=f"PASSLENS_MAX_{limit}"):
        load(dumps.SMALL_MODEL)


def test_a_huge_output_number_is_refused(load):
    with pytest.raises(LimitError, match="node 'a'"):
        load(model(graph("g", op("a", "A"), op("b", "B", "a:999999999"))))


def test_an_op_without_a_type_is_named(load):
    with pytest.raises(ReadError, match="node 'b': an op has no type"):
        load(model(graph("g", op("a", "A"), op("b", ""))))
