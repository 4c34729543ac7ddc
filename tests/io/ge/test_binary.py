"""The .om container, compressed attributes, and weights."""

import numpy as np
import pytest

from passlens.errors import ReadError
from tests.io.ge import dumps
from tests.io.ge.dumps import INT32, binary, codes, const, desc, graph, model, om, op, read

SMALL = binary(dumps.SMALL_MODEL)
LARGE = np.arange(200, dtype="<f4").reshape(10, 20)
FEW = np.array([5, -1], "<i4")


@pytest.mark.parametrize("header", [{}, {"wide": True}, {"version": 0x10000000}])
def test_the_graph_need_not_be_the_first_partition(tmp_path, header):
    loaded = read(tmp_path, om([(3, b"kernels"), (0, SMALL), (2, b"tasks")], **header))
    assert (loaded.node_count, codes(loaded)) == (7, [])


@pytest.mark.parametrize("wide", [False, True])
def test_later_models_are_the_compiled_subgraphs(tmp_path, wide):
    root = graph("root", op("call", "PartitionedCall", subgraph_name=["part"]))
    part = graph("part", const("w", desc(LARGE.shape), offset=8))
    first = [(0, binary(model(root, graph("part", op("w", "Const")))))]
    second = [(1, bytes(8) + LARGE.tobytes()), (0, binary(model(part, soc_version="Ascend910B")))]
    third = [(0, binary(model(graph("extra", op("alone", "Data")))))]
    loaded = read(tmp_path, om(first, second, third, wide=wide))
    assert [node.name for node in loaded] == ["call", "w", "alone"]
    assert loaded["w"].owner == loaded["call"].out(0)
    assert (loaded.weights.load(loaded["w"].constant.stored) == LARGE).all()
    assert loaded.attrs["soc_version"] == "Ascend910B"


def test_a_flow_model_holds_whole_models(tmp_path):
    assert read(tmp_path, om([(6, b"info"), (7, om([(0, SMALL)]))], wide=True)).node_count == 7


def test_models_of_one_name_are_all_kept(tmp_path):
    models = [[(0, binary(model(graph("main", op(name, "Data")))))] for name in "ab"]
    assert [node.name for node in read(tmp_path, om(*models))] == ["a", "b"]


def compressed(attrs, described=None):
    names = [f"name{index}" for index in range(130)]
    names[0], names[1], names[129] = "src_format", "_datadump_original_op_names", "format_for_int"
    message = model(
        graph("g", op("a", "TransData", attrs=attrs, outs=[described or desc()])),
        om_compress_version=1,
        attr_name_enum=names,
        attr_value_enum=["NCHW", "conv", "relu"],
        attrs_use_string_value=[True, True] + [False] * 128,
    )
    return om([(0, binary(message))], wide=True)


def test_compressed_attributes(tmp_path):
    attrs = {"\0\1": 0, "\0\2": [1, 2], "\0\1\2": 2, "plain": 1}
    described = desc((1, 1, 1, 1, -1), "NC1HWC0", **{"\0\3\2": 67108867})
    node = read(tmp_path, compressed(attrs, described))["a"]
    assert node.attrs == {"src_format": "NCHW", "name127": 2, "plain": 1}
    assert node.original_names == ("conv", "relu")
    assert node.outputs[0].device.c0 == 8


@pytest.mark.parametrize("attrs", [{"\0\1\7": 0}, {"\0\1": 3}, {"\0\1": -1}])
def test_an_index_past_its_table_is_an_error(tmp_path, attrs):
    with pytest.raises(ReadError, match=r"entry -?\d+ of attr_\w+_enum"):
        read(tmp_path, compressed(attrs))


def test_air_weights(tmp_path):
    ops = [const(f"w{index}", desc(LARGE.shape), (LARGE + index).tobytes()) for index in (0, 1)]
    ops += [const("few", desc(dtype=INT32), FEW.tobytes()), const("bare", desc(LARGE.shape))]
    loaded = read(tmp_path, binary(model(graph("g", *ops))))
    assert (loaded.weights.load(loaded["w1"].constant.stored) == LARGE + 1).all()
    assert loaded["few"].constant.value == (5, -1)
    assert (loaded["bare"].constant.stored, loaded["bare"].constant.value) == (None, None)
    assert loaded["few"].attrs == {}


@pytest.mark.parametrize(
    ("origin", "shape", "layout", "packed_shape", "place"),
    [
        (
            "NCHW",
            (2, 18, 2, 3),
            "NC1HWC0",
            (2, 2, 2, 3, 16),
            lambda n, c, h, w: (n, c // 16, h, w, c % 16),
        ),
        (
            "HWCN",
            (2, 3, 18, 17),
            "FRACTAL_Z",
            (12, 2, 16, 16),
            lambda h, w, c, n: (c // 16 * 6 + h * 3 + w, n // 16, n % 16, c % 16),
        ),
        (
            "ND",
            (2, 17, 40),
            "FRACTAL_NZ",
            (2, 3, 2, 16, 16),
            lambda b, r, c: (b, c // 16, r // 16, r % 16, c % 16),
        ),
        ("NHWC", (2, 3, 4, 5), "NCHW", (2, 5, 3, 4), lambda n, h, w, c: (n, c, h, w)),
        ("NCHW", (70,), "NC1HWC0", (1, 5, 1, 1, 16), lambda c: (0, c // 16, 0, 0, c % 16)),
    ],
)
def test_packed_weights_come_in_logical_order(tmp_path, origin, shape, layout, packed_shape, place):
    weight = np.random.default_rng(0).random(shape, "float32")
    packed = np.zeros(packed_shape, "<f4")
    for index in np.ndindex(shape):
        packed[place(*index)] = weight[index]
    described = desc(packed_shape, layout, origin_format=origin, origin_shape=list(shape))
    file = om([(0, binary(model(graph("g", const("w", described))))), (1, packed.tobytes())])
    assert np.array_equal(read(tmp_path, file).weights.load("w"), weight)


def test_a_weight_in_an_unknown_layout_is_not_misread(tmp_path):
    described = desc((20, 10), "NEW_LAYOUT", origin_format="ND", origin_shape=[10, 20])
    loaded = read(tmp_path, binary(model(graph("g", const("w", described, LARGE.tobytes())))))
    assert (loaded["w"].constant.stored, loaded.weights) == (None, None)


def test_om_weights_outside_their_partition_are_not_read(tmp_path):
    ops = [const(f"at{offset}", desc(dtype=INT32), offset=offset) for offset in (4, 8, -4)]
    file = om([(0, binary(model(graph("g", *ops)))), (1, bytes(4) + FEW.tobytes()), (2, bytes(9))])
    assert [node.constant.value for node in read(tmp_path, file)] == [(5, -1), None, None]


def test_a_file_cut_after_its_graph_still_opens(tmp_path):
    file = om([(0, SMALL), (1, bytes(100))])[:-50]
    loaded = read(tmp_path, file)
    assert (loaded.node_count, codes(loaded)) == (7, ["cut-short"])
    assert f"byte {len(file):,}" in loaded.warnings[0].message


@pytest.mark.parametrize(
    ("file", "message"),
    [
        (om([(0, SMALL)])[:100], "cut short at byte 100"),
        (om([(0, SMALL)])[:400], "cut short at byte 400"),
        (om([(0, SMALL)], encrypted=True), "encrypted"),
        (om([(1, b"weights")]), "holds no graph"),
        (SMALL[:200], "damaged, cut short"),
    ],
    ids=["header", "graph", "encrypted", "empty", "air"],
)
def test_unreadable_files_say_why(tmp_path, file, message):
    with pytest.raises(ReadError, match=f"^dump: .*{message}"):
        read(tmp_path, file)
