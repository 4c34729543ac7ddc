"""What a written model keeps, and what the writer refuses."""

import re
import shutil
import subprocess
import sys

import numpy as np
import onnx
import pytest
from onnx import TensorProto, helper, numpy_helper

import passlens
from passlens import Pass, PassLensError, to_onnx
from passlens.engine import passes
from passlens.io.onnx import writer
from tests.fusions.models import Model
from tests.onnx_models import (
    WEIGHT,
    assert_same_outputs,
    dense,
    last_writable,
    parsed,
    with_external_data,
)
from tests.shared_files import ROOT

CONTROL_FLOW = """g (float[N,3] x, bool c) => (float[N,3] y, float[N,3] z) {
  two = Constant<value_float = 2.0>()
  y = If(c) <
    then_branch = a () => (float[N,3] t) { u = Identity(x)  t = Mul(u, two) },
    else_branch = b () => (float[N,3] t) { t = Identity(x) }>
  count = Constant<value_int = 3>()
  z = Loop(count, , y) <body = b (int64 i, bool go, float[N,3] s) => (bool on, float[N,3] r) {
    on = Identity(go)  four = Add(two, two)  r = Add(s, four) }>
}"""
FUNCTIONS = """g (float[2,3] x) => (float[2,3] y) {
  [first] a = my.Scale<by = 3.0>(x)
  [second] y = my.Scale<by = 0.5>(a)
}
<domain: "my", opset_import: ["": 18], doc_string: "Scales.">
Scale <by> (v) => (w) {
  k = Constant<value_float: float = @by>()  twice = Add(k, k)
  u = LeakyRelu<alpha: float = @by>(v)  w = Mul(u, twice)
}"""
SEQUENCES = """g (seq(float[N]) xs, optional(float[2]) o) => (seq(float[N]) ys, bool has) {
  ys = Identity(xs)  has = OptionalHasElement(o)
}"""


def edited(model, edit):
    """The graph after one step, which `edit(rewriter, graph)` makes."""
    run = passlens.run(model, passes=[])
    edit(run._rewriter, run.graph)
    return run.graph


def described():
    model = dense()
    model.doc_string, model.producer_name, model.model_version = "A model.", "tests", 7
    model.graph.doc_string = model.graph.node[0].doc_string = model.graph.input[0].doc_string = (
        "说明"
    )
    for part in (model, model.graph, model.graph.node[0], model.graph.initializer[0]):
        part.metadata_props.add(key="author", value="<b>")
    model.graph.input.append(helper.make_tensor_value_info("w", TensorProto.FLOAT, WEIGHT.shape))
    return model


def sparse():
    model = parsed("g (float[9,9] x) => (float[9,9] y) { y = Add(x, w) }")
    values = numpy_helper.from_array(np.float32([1, 2]), "w")
    indices = numpy_helper.from_array(np.int64([3, 80]))
    model.graph.sparse_initializer.append(helper.make_sparse_tensor(values, indices, [9, 9]))
    return model


@pytest.mark.parametrize(
    "model",
    [described(), sparse(), parsed(CONTROL_FLOW), parsed(FUNCTIONS), parsed(SEQUENCES)],
    ids=["metadata", "sparse", "subgraphs", "functions", "sequences"],
)
def test_an_unchanged_graph_gives_the_model_that_was_read(model):
    for graph in (passlens.load(model), last_writable(model, passes="infer-shapes")):
        assert onnx.printer.to_text(to_onnx(graph)) == onnx.printer.to_text(model)
        assert to_onnx(graph).graph.input == model.graph.input
    if not any(node.attribute for node in model.graph.node):
        assert to_onnx(passlens.load(model)) == model


@pytest.mark.parametrize("condition", [True, False])
def test_subgraphs_that_passes_changed(condition):
    written = to_onnx(last_writable(model := parsed(CONTROL_FLOW)))
    assert "u = Identity" not in onnx.printer.to_text(written)
    feeds = {"x": np.float32([[1, 2, 3]]), "c": np.array(condition)}
    assert_same_outputs(model, written, feeds=feeds)


def test_a_call_whose_body_changed_gets_a_function_of_its_own():
    def edit(rewriter, graph):
        rewriter.update(graph["second/w"], op="Add")

    written = to_onnx(edited(parsed(FUNCTIONS), edit))
    assert [node.op_type for node in written.graph.node] == ["Scale", "Scale_1"]
    wanted = parsed("""g (float[2,3] x) => (float[2,3] y) {
      six = Constant<value_float = 6.0>()  one = Constant<value_float = 1.0>()
      a = Mul(x, six)  y = Add(a, one) }""")
    assert_same_outputs(wanted, written)
    assert_same_outputs(parsed(FUNCTIONS), to_onnx(last_writable(parsed(FUNCTIONS))), 1e-6)


@pytest.mark.parametrize(
    ("text", "ops"),
    [
        (
            CONTROL_FLOW,
            "Data Data Const Constant If Identity Mul NetOutput Identity NetOutput Constant "
            "Loop Data Data Data Identity Add Add NetOutput NetOutput ",
        ),
        (
            FUNCTIONS,
            "Data Const Scale Data Constant Add LeakyRelu Mul NetOutput Scale Data Constant "
            "Add LeakyRelu Mul NetOutput NetOutput ",
        ),
    ],
    ids=["subgraphs", "functions"],
)
def test_nodes_have_the_ids_that_release_0_1_0_gave_them(text, ops):
    """The writer finds a stored graph's nodes in its uploaded file by their ids."""
    graph = passlens.load(parsed(text, w=WEIGHT))
    assert [graph[node_id].op for node_id in range(len(graph))] == ops.split()


def test_outputs_keep_their_names_whatever_makes_them():
    model = parsed("""g (float[2] x) => (float[2] a, float[2] b, float[2] c) {
      r = Relu(x)  a = Identity(r)  b = Identity(r)  c = Identity(x) }""")

    def edit(rewriter, graph):
        for name in "abc":
            rewriter.bypass(graph[name])

    assert_same_outputs(model, to_onnx(edited(model, edit)))


def test_symbolic_dims_that_may_have_changed_places_are_not_declared():
    model = parsed("""g (float[A,B] x) => (float[A,B] y) <float[B,A] t, float[B,A] r> {
      t = Transpose(x)  r = Relu(t)  y = Transpose(r) }""")

    def edit(rewriter, graph):
        rewriter.bypass(graph["t"])
        rewriter.update(graph["y"], op="Identity")

    written = to_onnx(edited(model, edit))
    assert not written.graph.value_info and written.graph.output == model.graph.output


def conv_and_norm(opset=13):
    model = Model(opset)
    conv = model.Conv(model.input(1, 8, 5, 5), model.random(16, 8, 3, 3))
    norm = model.BatchNormalization(conv, *(model.random(16, low=0.5) for _ in range(4)))
    proto = model.proto(model.nodes, model.weights, [model.Relu(norm)])
    return onnx.shape_inference.infer_shapes(proto)


def test_a_fused_node_makes_the_tensor_of_the_last_node_in_it():
    written = to_onnx(last_writable(model := conv_and_norm()))
    made = [(node.name, *node.output) for node in written.graph.node]
    assert made == [("Conv0", "BatchNormalization0_out"), ("Relu0", "Relu0_out")]
    assert_same_outputs(model, written, 1e-5)


def test_before_ir_version_4_new_weights_are_inputs_too():
    model = conv_and_norm(opset=8)
    model.ir_version = 3
    for weight in model.graph.initializer:
        model.graph.input.append(helper.make_tensor_value_info(weight.name, 1, weight.dims))
    assert_same_outputs(model, to_onnx(last_writable(model)), 1e-5)


def test_given_shapes_replace_symbolic_dims():
    written = to_onnx(last_writable(dense(), shapes={"x": [5, 48]}))
    ends = (*written.graph.input, *written.graph.output)
    assert [each.type.tensor_type.shape.dim[0].dim_value for each in ends] == [5, 5]


def test_out_nodes_give_outputs_with_the_names_of_their_tensors():
    graph = last_writable(conv_and_norm(), atc="--out_nodes=Conv0:0")
    onnx.checker.check_model(written := to_onnx(graph), full_check=True)
    assert [each.name for each in written.graph.output] == ["Conv0_out"]


def test_large_weights_go_to_a_data_file(tmp_path, monkeypatch):
    monkeypatch.setattr(writer, "MOST_INLINE_BYTES", 1000)
    model, first, second = conv_and_norm(), tmp_path / "a.onnx", tmp_path / "b.onnx"
    [warning] = passlens.save(last_writable(model), first)
    assert "a.onnx.data" in warning.message and first.stat().st_size < 1000
    passlens.save(passlens.load(first), second)
    assert (tmp_path / "b.onnx.data").read_bytes() == (tmp_path / "a.onnx.data").read_bytes()
    assert_same_outputs(model, second, 1e-5)


def test_a_model_can_be_written_over_its_own_files_but_is_then_out_of_date(tmp_path, monkeypatch):
    monkeypatch.setattr(writer, "MOST_INLINE_BYTES", 1000)
    passlens.save(passlens.load(dense()), path := tmp_path / "a.onnx")
    passlens.save(graph := passlens.load(path), path)
    assert_same_outputs(dense(), path)
    with pytest.raises(PassLensError, match="changed after the model was read"):
        to_onnx(graph)


def test_absent_weights_stay_references_even_inside_a_recipe(tmp_path):
    model, folder = conv_and_norm(), tmp_path / "whole"
    folder.mkdir()
    external = {"save_as_external_data": True, "location": "w.bin", "size_threshold": 0}
    onnx.save(conv_and_norm(), folder / "a.onnx", **external)
    graph = last_writable(onnx.load(folder / "a.onnx", load_external_data=False))
    assert "BatchNormalization0" not in graph
    [warning] = passlens.save(graph, folder / "b.onnx")
    assert "5 weights did not come" in warning.message and "'w.bin'" in warning.message
    assert_same_outputs(model, folder / "b.onnx", 1e-5)


def test_external_data_is_taken_into_a_small_model(tmp_path):
    for name, content in zip(("a.onnx", "w"), with_external_data(dense(), "w"), strict=True):
        (tmp_path / name).write_bytes(content)
    assert to_onnx(passlens.load(tmp_path / "a.onnx")) == dense()


def test_the_documented_pass_on_large_weights(tmp_path):
    onnx.save(dense(), tmp_path / "model.onnx")
    shutil.copy(ROOT / "examples/prune_weights.py", tmp_path)
    [code] = re.findall(r"```python\n(.*?)```", (ROOT / "docs/onnx.md").read_text(), re.DOTALL)
    subprocess.run([sys.executable, "-c", code], cwd=tmp_path, check=True)
    pruned = np.where(abs(WEIGHT) < 0.05, 0, WEIGHT)
    assert (pruned != WEIGHT).any() and onnx.load(tmp_path / "pruned.onnx") == dense(pruned)


@pytest.mark.parametrize(("factor", "status"), [(1, "done"), (-1, "failed")])
def test_the_numeric_check_and_the_trace_see_a_stored_weight(factor, status, monkeypatch):
    monkeypatch.setattr(passes, "_PASSES", passes.registered_passes())

    class Scale(Pass):
        name = "scale"

        def run(self, rewriter):
            weight = rewriter.update(rewriter.graph["w"], constant=rewriter.store(WEIGHT * factor))
            yield rewriter.commit(weight, "scaled", "Scaled.")

    passlens.register(Scale)
    trace = passlens.run(dense(), passes="scale", check_numerics=True).finish()
    assert trace.summary.status == status
    assert to_onnx(trace.graph_at(1)) == dense(WEIGHT * factor)


def test_text_without_large_weights_can_be_written():
    model = parsed(CONTROL_FLOW)
    written = to_onnx(passlens.from_text(passlens.to_text(passlens.load(model))))
    assert_same_outputs(model, written, feeds={"x": np.float32([[1, 2, 3]]), "c": np.array(True)})
    assert written.graph.input[0].type.tensor_type.shape.dim[0].dim_param == "N"


@pytest.mark.parametrize("suffix", [".json", ".pir"])
def test_a_format_without_weights_says_so_and_cannot_go_back(tmp_path, suffix):
    [warning] = passlens.save(passlens.load(dense()), path := tmp_path / f"a{suffix}")
    assert "leaves out the values of 1 large weight" in warning.message
    with pytest.raises(PassLensError, match="the values of w are not known"):
        passlens.save(passlens.load(path), tmp_path / "a.onnx")
    assert list(tmp_path.iterdir()) == [path]


@pytest.mark.parametrize(
    ("fields", "message"),
    [
        ({"op": "Swish"}, "dense is a Swish, which opset 18 does not have"),
        ({"attrs": {"axes": [1]}}, "dense has 'axes', which MatMul lacks at opset 18"),
        ({"op": "Gemm", "attrs": {"transA": "yes"}}, "'transA' of dense .* cannot be 'yes'"),
    ],
)
def test_what_onnx_cannot_hold_is_refused(fields, message):
    graph = edited(dense(), lambda rewriter, graph: rewriter.update(graph["dense"], **fields))
    with pytest.raises(PassLensError, match=message):
        to_onnx(graph)


def test_other_dialects_and_device_formats_are_refused():
    with pytest.raises(PassLensError, match="of the ge dialect"):
        to_onnx(passlens.from_text("x = Data()"))
    (run := passlens.run(dense())).finish()
    with pytest.raises(PassLensError, match="has a device format"):
        to_onnx(run.graph)


def test_a_model_in_memory_is_copied():
    graph = passlens.load(model := dense())
    model.Clear()
    assert to_onnx(graph) == dense()
    assert passlens.explain(dense()).conversions == []
    with pytest.raises(PassLensError, match="has no graph"):
        passlens.run(model)
