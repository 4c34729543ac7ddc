import re
from collections import Counter
from pathlib import Path

import pytest

from passlens.io import load
from passlens.timeline import diff, open_dumps, replay
from passlens.timeline.matching import match
from tests.shared_files import shared
from tests.timeline.checks import (
    assert_follows,
    by_name,
    by_structure,
    stage_graphs,
    steps_in,
    trace_of,
)

MINDSPORE = [
    *(f"2.0_{name}" for name in ("control_flow", "lenet_fp16")),
    *(f"2.10_{name}" for name in ("control_flow", "convbn_train", "dynamic_shape", "lenet_fp16")),
    *(f"2.10_{name}" for name in ("mixed_dtype", "resnet18", "shape_error")),
]


def mindspore(name):
    return shared(f"samples/mindspore/{name}.tar.xz")


@pytest.fixture(scope="module")
def hpa(tmp_path_factory):
    return trace_of(shared("samples/ge/hpa"), tmp_path_factory.mktemp("hpa"))


@pytest.mark.parametrize("name", MINDSPORE)
def test_each_mindspore_stage_ends_on_its_file(name, tmp_path):
    dumps = open_dumps(mindspore(name), tmp_path)
    assert all(re.search(r"actor_set/|\.pb$", each.file) for each in dumps.skipped)
    for lineage in dumps.lineages:
        trace = replay(lineage).finish()
        assert_follows(trace, stage_graphs(lineage), by_structure)
        assert "missing-stages" not in {each.code for each in trace.summary.warnings}
        assert trace.summary.passes[-1].nodes == lineage.nodes


@pytest.mark.parametrize("pattern", ["hpa/*", "hpa/ge_onnx*", "unet/*", "single_conv/*"])
def test_each_ge_stage_ends_on_its_file(pattern, tmp_path):
    files = [(path.name, path) for path in shared("samples/ge").glob(pattern)]
    for lineage in open_dumps(files, tmp_path).lineages:
        trace = replay(lineage).finish()
        assert_follows(trace, stage_graphs(lineage), by_name)
        assert trace.summary.passes[-1].nodes == lineage.nodes


def test_hpa_is_37_stages_of_ge_proto(hpa):
    stages = hpa.summary.passes
    assert [stage.name[:14] for stage in stages] == [f"ge_proto_{n:05}" for n in range(1, 38)]
    assert [(stage.transdata, stage.casts) for stage in stages[21:24]] == [(0, 0), (31, 52), (6, 2)]
    assert [n for n, stage in enumerate(stages, 1) if stage.steps] == [8, 10, 19, 20, 23, 24]


def test_hpa_gains_its_conversions_one_at_a_time(hpa):
    steps = steps_in(hpa, "00023")
    assert Counter(step.reason.code for step in steps) == {"fused": 25, "conversion-inserted": 83}
    assert {len(step.added) for step in steps} == {1}
    (step,) = [step for step in steps if step.added == ["trans_TransData_1"]]
    text = "conv1_1relu1_1 reads NC1HWC0, but data is NCHW: a TransData was inserted."
    assert step.reason.text == text


@pytest.mark.parametrize(
    ("stage", "node", "words"),
    [
        ("00008", "conv1_1", "inference: it reads [1,3,512,512], and writes [1,16,512,512]"),
        ("00019", "conv1_1", "instead of NCHW f32; data gives NCHW f32, so that edge needs"),
        ("00020", "relu1_1", "NC1HWC0 instead of NCHW, following its producer conv1_1"),
        ("00024", "dynamic_const_124", "Cast of dynamic_const_0 were computed at compile time"),
    ],
)
def test_a_reason_says_what_was_and_what_follows(hpa, stage, node, words):
    (step,) = [step for step in steps_in(hpa, stage) if step.node == node]
    assert words in step.reason.text


@pytest.mark.parametrize(
    ("stage", "heir", "forebears"),
    [
        ("00023", "conv1_1relu1_1", {"conv1_1", "relu1_1"}),
        ("00024", "dynamic_const_124", {"dynamic_const_0", "trans_TransData_2", "trans_Cast_3"}),
    ],
)
def test_fused_and_folded_nodes_know_what_they_replace(hpa, stage, heir, forebears):
    (step,) = [step for step in steps_in(hpa, stage) if step.added == [heir]]
    edits = {edit.node.name: edit for edit in step.edits}
    assert set(step.removed) == forebears
    assert set(edits[heir].related) == {edits[name].node.id for name in forebears}
    assert {edits[name].related for name in forebears} == {(edits[heir].node.id,)}


def test_bookkeeping_counts_only_when_asked_for(hpa, tmp_path):
    folder = shared("samples/ge/hpa")
    before, after = (load(next(folder.glob(f"ge_proto_000{n}*"))) for n in (29, 30))
    assert diff(before, after).changed == [] == steps_in(hpa, "00030")
    changed = diff(before, after, bookkeeping=True).changed
    steps = steps_in(trace_of(folder, tmp_path, bookkeeping=True), "00030")
    assert sorted(step.node for step in steps) == sorted(changed) != []


def test_lenet_gains_18_casts_and_nothing_else(tmp_path):
    trace = trace_of(mindspore("2.10_lenet_fp16"), tmp_path)
    steps = steps_in(trace, "insert_cast_cpu")
    added = [edit.after.op for step in steps for edit in step.edits if edit.before is None]
    assert (added, len(steps)) == (["Cast"] * 18, 18)
    assert not any(step.removed for step in steps)
    conv = trace.first["Default/_backbone-LeNet/conv1-Conv2d/Conv2D-op0"]
    assert any("model.py:29" in line for line in conv.source_lines)


def test_control_flow_has_a_lineage_for_each_kernel_graph(tmp_path):
    dumps = open_dumps(mindspore("2.10_control_flow"), tmp_path)
    back_end = [lineage.name for lineage in dumps.lineages if lineage.kind == "back-end"]
    assert (back_end, dumps.default) == ([f"kernel_graph{n}" for n in range(6)], "kernel_graph2")
    assert dumps.lineage("front-end").stages[-1].name == "24_execute_0381.ir"


@pytest.mark.parametrize("name", ["2.0_lenet_fp16", "2.10_lenet_fp16", "2.10_convbn_train"])
def test_structure_alone_finds_the_pairs_that_full_names_give(name, tmp_path):
    def both(stage):
        text = re.sub(
            r"Fullname with scope: \((.*)/.*\)", r"Scope: (\1)", Path(stage.path).read_text()
        )
        (path := tmp_path / "nameless").write_text(text)
        return load(stage.path), load(path)

    stages = [
        each
        for each in open_dumps(mindspore(name), tmp_path).lineage().stages
        if "pm_" in each.name
    ]
    (old, nameless_old), (new, nameless_new) = both(stages[0]), both(stages[-1])
    found = {
        (old[was].name, new[now].name) for now, was in match(nameless_old, nameless_new).items()
    }
    kept = {(node.name, node.name) for node in new if node.name in old and not node.synthetic}
    assert len(kept) > old.node_count / 2 and kept <= found
