import json
import tomllib

import pytest

import passlens
from tests.shared_files import shared
from tests.verify.compiles import PACKED_CONCAT, compiled, model, profile


def transdata(graph, target):
    return compiled(graph, target=target).transdata_count


def test_a_learnt_row_holds_for_the_channels_that_were_seen_and_no_others(tmp_path):
    real, learnt = profile(tmp_path / "p.csv", PACKED_CONCAT), tmp_path / "mine.toml"
    real_graph = compiled(model(), target="ascend310b")
    assert passlens.verify(model(), real_graph, target="ascend310", learn=learnt).extra
    assert passlens.verify(model(), real, target=learnt).f1 == 1
    assert transdata(model(hw=32), learnt) == 2
    for left, right in [(3, 13), (13, 19), (24, 40)]:
        assert (
            transdata(model(left, right), learnt) == transdata(model(left, right), "ascend310") == 5
        )


def test_a_kernel_that_the_users_toolkit_lacks_is_learnt_too(tmp_path):
    real, learnt = compiled(model(), target="ascend310"), tmp_path / "old.toml"
    result = passlens.verify(model(), real, target="ascend310b", learn=learnt)
    assert (len(result.missed), result.learnt.differences) == (3, 0)
    assert transdata(model(), learnt) == 5
    assert transdata(model(16, 16), learnt) == 2


def test_a_target_learns_from_one_compile_after_another(tmp_path):
    first, second = tmp_path / "first.toml", tmp_path / "second.toml"
    for graph, base, out in ((model(), "ascend310", first), (model(5, 7), first, second)):
        passlens.verify(graph, compiled(graph, target="ascend310b"), target=base, learn=out)
    assert tomllib.loads(second.read_text())["based_on"] == "ascend310"
    assert transdata(model(), second) == transdata(model(5, 7), second) == 2


def test_fusions_come_from_the_result_beside_the_compile_and_names_stay_text(tmp_path):
    hostile = 'x"]\n[[kernels]]\nops = ["Relu'
    times = {"Applied": (2, 1), hostile: (1, 1), "OnlyMatched": (3, 0)}
    counts = {k: {"match_times": str(m), "effect_times": str(e)} for k, (m, e) in times.items()}
    (tmp_path / "fusion_result.json").write_text(json.dumps({"graph_fusion": counts}))
    real = profile(tmp_path / 'a "b" = [c].csv', PACKED_CONCAT)
    result = passlens.verify(model(), real, target="ascend310", learn=tmp_path / "t.toml")
    written = tomllib.loads((tmp_path / "t.toml").read_text())
    assert written["fusions"] == {"Applied": True, hostile: True}
    assert {group["source"] for group in written["kernels"]} == {real.name}
    assert result.learnt.differences == len(result.casts.extra)


def test_only_a_toml_file_is_written(tmp_path):
    real = profile(tmp_path / "p.csv", PACKED_CONCAT)
    with pytest.raises(passlens.PassLensError, match=r"must end in \.toml"):
        passlens.verify(model(), real, learn=real)


@pytest.mark.samples
@pytest.mark.slow
def test_after_learning_from_lanenet_no_difference_is_left(tmp_path):
    pair = [shared(f"samples/pairs/lanenet/{name}") for name in ("model.onnx", "compiled.om")]
    before = passlens.verify(*pair, target="ascend310", learn=tmp_path / "mine.toml")
    assert (len(before.extra), before.extra[0].culprit) == (3, "/initial_block/Concat")
    after = passlens.verify(*pair, target=tmp_path / "mine.toml")
    for score in (after, after.casts):
        assert (score.real, score.predicted, score.matched) == (3, 3, 3)
    assert transdata(model(24, 40), tmp_path / "mine.toml") == 5
