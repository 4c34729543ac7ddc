"""A toolkit's folder of tables as the target."""

import json

import pytest

import passlens
from passlens.conversions.cost import run_time_cost
from passlens.errors import ReadError
from passlens.options import read_target
from passlens.targets import load_target, loader
from tests.shared_files import shared

INPUTS = "c1d cat cmc cpc crc dc hw linear mish mlp mm pool redc redhw"
SAMPLES = "llama_dy lstm_ts mnv3_qdq mnv3_ts unet_ts vit_ts yolo_ts"


@pytest.fixture(autouse=True)
def _own_registry(monkeypatch):
    monkeypatch.setattr(loader, "_TARGETS", dict(loader._TARGETS))


def op(dtype, layout, dynamic_layout=None, **sections):
    port = {"name": "x", "dtype": dtype, "format": layout}
    port |= {"unknownshape_format": dynamic_layout} if dynamic_layout else {}
    return {"input0": port, "output0": port, **sections}


def toolkit(folder, **tables):
    folder.mkdir()
    for part, table in tables.items():
        (folder / f"ops-info-{part}.json").write_text(json.dumps(table))
    return read_target(folder)


def rows_of(target, name):
    return [(k.dtypes.inputs[0], k.formats.inputs[0]) for k in target.for_ge.ops[name].kernels]


def test_files_are_read_legacy_first_and_then_by_length_of_name(tmp_path):
    target = toolkit(
        tmp_path / "ascend310p",
        math={"Abs": op("int8", "ND")},
        legacy={"Abs": op("int16", "ND"), "Neg": op("int16", "ND")},
        nn={"Abs": op("int32", "ND"), "Neg": op("int32", "ND")},
    )
    assert [rows_of(target, name)[0][0] for name in ("Abs", "Neg")] == ["int8", "int32"]
    assert target.name != "ascend310p"
    assert target.features == load_target("ascend310p").features
    assert rows_of(load_target("ascend310p"), "Abs") != rows_of(target, "Abs")


def test_an_entry_is_read_as_the_compiler_reads_it(tmp_path):
    yes = {"flag": "true"}
    split = op("float16", "NC1HWC0")
    split |= {"input0": {"name": "split_dim", "dtype": "int32"}, "input1": split["input0"]}
    table = {
        "Resize": op("float16,float", "ND,ND", "NC1HWC0,NULL", dynamicCompileStatic=yes),
        "BNInfer": op("float16,float", "NULL,NC1HWC0", precision_reduce={"flag": "false"}),
        "Equal": op("float16", "ND", op={"pattern": "broadcast"}),
        "Split": split,
        "MatMulV2": {"input0": {}, "output0": {}, "dynamicFormat": yes},
    }
    target = toolkit(tmp_path / "ascend310b", legacy=table)
    assert rows_of(target, "Resize") == [("float16", "NC1HWC0"), ("float32", "DefaultFormat")]
    assert rows_of(target, "BNInfer") == [("float32", "NC1HWC0")]
    assert target.ops["BNInfer"].mix_list == "black"
    assert rows_of(target, "Equal") == [("float16", "DefaultFormat")]
    assert rows_of(target, "Split") == [("float16", "NC1HWC0")]
    assert rows_of(target, "MatMulV2") == rows_of(load_target("ascend310b"), "MatMulV2")
    assert not target.ops["MatMulV2"].heavy


def test_errors_name_the_folder_or_the_file(tmp_path):
    with pytest.raises(ReadError, match="empty/: the folder has no kernel table"):
        toolkit(tmp_path / "empty")
    with pytest.raises(ReadError, match=r"ops-info-nn\.json: this is no kernel table"):
        toolkit(tmp_path / "other", nn=[])


@pytest.mark.slow
def test_the_real_table_of_the_910b_predicts_no_more_than_ours():
    real = read_target(shared("samples/kernel-tables/ascend910b"))
    paths = [f"findings/inputs/{name}.onnx" for name in INPUTS.split()]
    for path in paths + [f"samples/onnx/{name}.onnx" for name in SAMPLES.split()]:
        graph, results = passlens.load(shared(path)), []
        for target in (real.name, "ascend910b"):
            run = passlens.run(graph, target=target)
            assert run.finish().summary.status == "done", path
            count = run.graph.transdata_count + run.graph.cast_count
            results.append((count, run_time_cost(run.graph).bytes))
        assert all(theirs <= ours for theirs, ours in zip(*results, strict=True)), path
