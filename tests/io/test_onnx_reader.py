"""The ONNX reader."""

import random

import numpy as np
import onnx
import pytest
from onnx import TensorProto, helper, numpy_helper
from onnx.parser import parse_model

import passlens
from passlens.errors import ReadError
from passlens.io.reading import read_source
from passlens.io.source import Source
from passlens.ir import freeze
from passlens.ir.verify import verify
from tests.shared_files import light_model

WEIGHT = np.arange(100, dtype=np.float32)


def model_of(text, opset=18):
    return parse_model(f'<ir_version: 9, opset_import: ["": {opset}, "my": 1]>\n{text}')


def saved(folder, model):
    folder.mkdir(exist_ok=True)
    path = folder / "model.onnx"
    path.write_bytes(model if isinstance(model, bytes) else model.SerializeToString())
    return path


@pytest.fixture
def load(tmp_path):
    def load(model):
        graph = passlens.load(saved(tmp_path, model))
        assert not list(verify(graph))  # The reader does not run the verifier.
        return graph

    return load


def reads(graph, name):
    return [edge.source and graph[edge.source.node].name for edge in graph[name].inputs]


def weight_of(graph, name="w"):
    return graph[name].operand.array(lambda operand: graph.weights.load(operand.constant.stored))


def test_inputs_weights_and_outputs_become_synthetic_nodes(load):
    graph = load(
        model_of("""g (float[N,2] x, float[2] w) => (float[N,2] y) <float[2] w = {1, 2}> {
            ["/block/act"] t = LeakyRelu <alpha=0.01> (x)
            y = Add(t, w) }""")
    )
    assert [(node.name, node.op, node.synthetic) for node in graph] == [
        ("x", "Data", True),
        ("w", "Const", True),
        ("/block/act", "LeakyRelu", False),
        ("y", "Add", False),
        ("NetOutput", "NetOutput", True),
    ]
    assert (graph.node_count, graph.dialect) == (2, "onnx")
    assert (graph["x"].outputs[0].shape, graph["w"].constant.value) == ((-1, 2), (1, 2))
    assert (graph["/block/act"].attrs, graph["/block/act"].scope) == ({"alpha": 0.01}, "block")


def test_clashing_names_are_made_unique_and_an_input_keeps_its_own(load):
    graph = load(
        model_of("""g (float[2] x) => (float[2] d) {
            ["n"] a = Relu(x)  ["n"] b = Abs(a)  ["n_1"] c = Neg(b)  ["x"] d = Exp(c) }""")
    )
    named = [(node.name, node.original_names) for node in graph][:5]
    assert named == [("x", ()), ("n", ()), ("n_2", ("n",)), ("n_1", ()), ("x_1", ("x",))]
    assert reads(graph, "n_1") == ["n_2"]
    assert [warning.code for warning in graph.warnings] == ["renamed"] * 2


def test_nodes_in_any_order_and_arguments_left_out(load):
    text = "g (float[2] x, float top) => (float[2] y) { y = Clip(t, , top)  t = Relu(x) }"
    assert reads(load(model_of(text)), "y") == ["t", None, "top"]


def test_a_subgraph_reads_outer_tensors_and_may_reuse_a_name(load):
    graph = load(
        model_of("""g (bool c, float[2] x) => (float[2] y) {
            y = If(c) <else_branch = b () => (float[2] t) { t = Neg(x) },
                       then_branch = a () => (float[2] t) { t = Abs(x) }> }""")
    )
    assert graph["y"].subgraphs == ("then_branch", "else_branch")
    inner = [(node.op, node.owner.index, reads(graph, node.name)) for node in graph if node.owner]
    assert inner == [
        ("Abs", 0, ["x"]),
        ("NetOutput", 0, ["t"]),
        ("Neg", 1, ["x"]),
        ("NetOutput", 1, ["t_1"]),
    ]


def test_each_call_of_a_function_holds_its_body_with_its_arguments(load):
    graph = load(
        model_of("""g (float[2,3] x) => (float[] b) {
            a = my.Flat <at=0> (x)  b = my.Flat <at=2> (a) }
            <domain: "my", opset_import: ["": 18]>
            Flat <at> (v) => (r) { r = Flatten <axis: int = @at> (v) }""")
    )
    run = passlens.run(graph, passes="infer-shapes")
    run.finish()
    assert [run.graph[name].outputs[0].shape for name in "ab"] == [(1, 6), (6, 1)]


@pytest.mark.parametrize(
    ("opset", "body", "dtype", "shape"),
    [
        (1, "y = Reshape <shape=[8,-1]> (x)", "float32", (8, 4)),
        (1, "y = Concat(x, x)", "float32", (1, 4, 4, 4)),
        (1, 'y = Cast <to="INT32"> (x)', "int32", (1, 2, 4, 4)),
        (1, "y = Relu(x)", "float32", (1, 2, 4, 4)),
        (1, "y = Pad <paddings=[0,0,1,0,0,0,2,0]> (x)", "float32", (1, 2, 7, 4)),
        (1, "y = Upsample <height_scale=2.0, width_scale=3.0> (x)", "float32", (1, 2, 8, 12)),
        (1, "y = Add <broadcast=1, axis=1> (x, v)", "float32", (1, 2, 4, 4)),
        (1, "y = BatchNormalization <consumed_inputs=[0]> (x,v,v,v,v)", "float32", (1, 2, 4, 4)),
        (1, "f = Flatten<axis=2>(x) y = Gemm<transB=1,broadcast=1>(f,f,v)", "float32", (2, 2)),
        (1, "y = Dropout(x)", "float32", (1, 2, 4, 4)),
        (6, "y = Mul <broadcast=1, axis=1> (x, v)", "float32", (1, 2, 4, 4)),
        (7, "y = Upsample <scales=[1.0,1.0,2.0,2.0]> (x)", "float32", (1, 2, 8, 8)),
        (9, "y = Slice <starts=[1], ends=[3], axes=[2]> (x)", "float32", (1, 2, 2, 4)),
        (11, "y = Squeeze <axes=[0]> (x)", "float32", (2, 4, 4)),
        (11, "y = LayerNormalization <axis=0> (x, x)", "float32", (1, 2, 4, 4)),
        (18, "y = GroupNormalization <num_groups=2> (x, v, v)", "float32", (1, 2, 4, 4)),
        (99, "y = Relu(x)", "float32", (1, 2, 4, 4)),
    ],
)  # fmt: skip
@pytest.mark.parametrize("pipeline", ["ge", "mindspore"])
def test_an_op_means_what_its_opset_says(load, opset, body, dtype, shape, pipeline):
    model = model_of(f"g (float[1,2,4,4] x, float[2] v) => (y) {{ {body} }}", opset)
    run = passlens.run(load(model), pipeline=pipeline)
    assert run.finish().summary.error is None
    result = run.graph["NetOutput"].inputs[0].port
    assert (result.dtype, result.shape) == (dtype, shape)


def test_the_first_models_name_no_opset_and_no_attribute_types(load):
    model = model_of("g (float[2,3] x) => (y) { y = Transpose <perm=[1,0]> (x) }")
    model.ir_version = 2
    model.ClearField("opset_import")
    model.graph.node[0].attribute[0].ClearField("type")
    graph = load(model)
    assert (graph["y"].attrs["perm"], graph.attrs["opsets"]) == ((1, 0), {"ai.onnx": 1})


def with_weight(tensor):
    model = model_of("g (float[100] x) => (float[100] y) { y = Add(x, w) }")
    is_sparse = isinstance(tensor, onnx.SparseTensorProto)
    (model.graph.sparse_initializer if is_sparse else model.graph.initializer).append(tensor)
    return model


def external(location, **entries):
    tensor = TensorProto(name="w", dims=[100], data_type=TensorProto.FLOAT)
    tensor.data_location = TensorProto.EXTERNAL
    for key, value in {"location": location, **entries}.items():
        tensor.external_data.add(key=key, value=str(value))
    return with_weight(tensor)


@pytest.mark.parametrize("dtype", ["float32", "float16", "float64", "int64", "int8", "bool"])
@pytest.mark.parametrize("size", [4, 100])
def test_a_weight_is_inline_when_small_and_fetched_when_large(load, dtype, size):
    array = WEIGHT[:size].astype(dtype).reshape(2, -1)
    graph = load(with_weight(numpy_helper.from_array(array, "w")))
    assert (graph["w"].constant.value is None) == (size > 64)
    np.testing.assert_array_equal(weight_of(graph), array, strict=True)


def test_a_sparse_weight(load):
    parts = numpy_helper.from_array(WEIGHT[7:8], "w"), numpy_helper.from_array(np.array([42]))
    dense = weight_of(load(with_weight(helper.make_sparse_tensor(*parts, [100]))))
    assert (dense.sum(), dense[42]) == (7, 7)


def test_data_that_does_not_fit_its_shape_is_left_out(load):
    tensor = TensorProto(name="w", dims=[4], data_type=TensorProto.FLOAT, raw_data=b"12345")
    graph = load(with_weight(tensor))
    assert (weight_of(graph), [each.code for each in graph.warnings]) == (None, ["bad-weight"])


@pytest.mark.parametrize("location", ["data/w.bin", "data\\w.bin", "./data/w.bin"])
def test_external_data_is_read_from_the_models_folder(load, tmp_path, location):
    (tmp_path / "data").mkdir()
    (tmp_path / "data/w.bin").write_bytes(b"skip" + WEIGHT.tobytes() + b"rest")
    graph = load(external(location, offset=4, length=400))
    assert graph.warnings == []
    np.testing.assert_array_equal(weight_of(graph), WEIGHT)


@pytest.mark.parametrize(
    ("location", "entries", "trouble"),
    [
        ("absent.bin", {}, "is missing"),
        ("", {}, "is missing"),
        ("w.bin", {"offset": 8, "length": 400}, "is shorter"),
        ("w.bin", {"offset": -1}, "is shorter"),
        ("../outside.bin", {}, "outside the model's folder"),
        ("..\\outside.bin", {}, "outside the model's folder"),
        ("{root}/outside.bin", {}, "outside the model's folder"),
        ("link.bin", {}, "outside the model's folder"),
        ("up/outside.bin", {}, "outside the model's folder"),
        ("w\0.bin", {}, "cannot be opened"),
    ],
)
def test_external_data_that_is_missing_or_elsewhere_is_a_warning(
    tmp_path, location, entries, trouble
):
    path = saved(tmp_path / "model", external(location.format(root=tmp_path), **entries))
    for file in ("outside.bin", "model/w.bin"):
        (tmp_path / file).write_bytes(WEIGHT.tobytes())
    (path.parent / "link.bin").symlink_to(tmp_path / "outside.bin")
    (path.parent / "up").symlink_to(tmp_path)
    graph = passlens.load(path)
    [warning] = graph.warnings
    assert (warning.code, weight_of(graph)) == ("missing-weights", None)
    assert trouble in warning.message
    assert passlens.run(graph).finish().summary.status == "done"


def test_an_upload_reads_nothing_beside_it(tmp_path):
    (tmp_path / "w.bin").write_bytes(WEIGHT.tobytes())
    graph = read_source(Source(saved(tmp_path, external("w.bin")), "upload.onnx"))
    assert weight_of(graph) is None
    assert "did not come with the model" in graph.warnings[0].message


@pytest.mark.parametrize(
    ("body", "message"),
    [
        ("y = Relu(ghost)", "node 'y': it reads 'ghost', but no node"),
        ("t = Relu(x)", "node 'NetOutput': it reads 'y'"),
        ('y = Relu(x)  ["again"] y = Abs(x)', "node 'again': it makes the tensor 'y'"),
    ],
)
def test_a_broken_edge_names_its_node(load, body, message):
    with pytest.raises(ReadError, match=f"model.onnx: {message}"):
        load(model_of(f"g (float[2] x) => (float[2] y) {{ {body} }}"))


def test_an_empty_file(load):
    with pytest.raises(ReadError, match=r"model\.onnx: the file is empty"):
        load(b"")


def test_a_file_cut_anywhere_says_so(load):
    data = light_model("bvlc_alexnet").read_bytes()
    for size in [*range(2, 60), *range(60, len(data), 97), *range(len(data) - 8, len(data))]:
        with pytest.raises(ReadError, match=r"model\.onnx: .*truncated"):
            load(data[:size])


def test_a_damaged_file_gives_an_error_or_a_run_and_never_a_traceback(load):
    data, generator, runs = light_model("bvlc_alexnet").read_bytes(), random.Random(0), 0
    for _ in range(200):
        damaged = bytearray(data)
        damaged[generator.randrange(len(data))] = generator.randrange(256)
        try:
            graph = load(bytes(damaged))
        except ReadError:
            continue
        steps = passlens.run(graph, passes="infer-shapes+fold-constants").finish().steps
        assert "traceback" not in steps[-1].reason.facts
        runs += 1
    assert runs > 20


@pytest.mark.parametrize("shape", [(), (0,), (5,), (2, 0), (2, 3), (4, 1, 3, 2), (1, 1, 1)])
@pytest.mark.parametrize("dtype", ["float32", "float16", "int64", "uint8", "bool"])
def test_a_small_weight_has_the_value_of_its_nested_lists(load, shape, dtype):
    choices = [0, 1, 7] + ([np.inf, -np.inf, np.nan, -0.0] if "float" in dtype else [])
    array = np.random.default_rng(len(shape)).choice(choices, shape).astype(dtype)
    model = model_of("g () => (w) {}")
    model.graph.initializer.append(numpy_helper.from_array(np.asarray(array), "w"))
    assert repr(load(model)["w"].constant.value) == repr(freeze(array.tolist()))
