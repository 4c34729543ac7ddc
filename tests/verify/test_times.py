import csv
import random
import tomllib
from statistics import median

import pytest

import passlens
from benchmarks import fidelity
from passlens.analysis.profiles import Task, read_profile
from passlens.analysis.profiles.calibration import fit_speeds
from passlens.ir import Device
from passlens.targets import load_target
from tests.shared_files import ROOT, shared
from tests.verify.compiles import PACKED_CONCAT, model, profile


def transdata(size, time_us):
    tensors = (Device("uint8", "ND", (size // 2,)),)
    return Task("t", "TransData", tensors, tensors, time_us, 1)


def table(tmp_path, names):
    (tmp_path / "p.csv").write_text("Name,Duration(us)\n" + "".join(f"{n},1\n" for n in names))
    return read_profile(tmp_path / "p.csv")


@pytest.mark.parametrize("seed", range(5))
def test_a_fit_finds_the_line_that_made_the_times(seed):
    rng = random.Random(seed)
    fixed, rate = rng.uniform(1, 10), rng.uniform(1e4, 1e5)
    tasks = [transdata(2**n, fixed + 2**n / rate) for n in range(10, 25)]
    speed = fit_speeds(tasks, "")["TransData"]
    assert (speed.fixed_us, speed.bytes_per_us) == pytest.approx((fixed, rate), rel=0.01)


def test_too_few_sizes_or_only_overhead_calibrate_nothing():
    assert not fit_speeds([transdata(2**20, 50), transdata(2**21, 100)], "")
    assert not fit_speeds([transdata(2**n, 3 + n / 100) for n in range(4, 10)], "")


def test_only_a_calibrated_chip_has_estimates():
    unknown, known = (
        passlens.explain(passlens.run(model(16, 16), target=target))
        for target in ("ascend310p", "ascend310b")
    )
    assert {unknown.estimated_us, *(row.estimated_us for row in unknown.conversions)} == {None}
    assert known.estimated_us == pytest.approx(
        sum(r.estimated_us for r in known.conversions), abs=0.3
    )
    assert {row.time_us for row in known.conversions} == {None}
    assert "YOLO" in known.calibration


def test_a_share_is_of_the_bytes_that_all_ops_move():
    graph = passlens.from_text(
        "x = Data() -> <f32[10]>\nc = Cast(x) -> <f16[10]>\nr = Relu(c) -> <f16[10]>"
    )
    explanation = passlens.explain(graph)
    assert (explanation.model_bytes, explanation.share) == (100, 0.6)
    assert explanation.conversions[0].share == 0.6


def test_a_profile_alone_lists_its_conversions(tmp_path):
    explanation = passlens.explain(profile(tmp_path / "p.csv", PACKED_CONCAT))
    rows = [(row.node, row.culprit, row.bytes, row.time_us) for row in explanation.conversions]
    assert rows == [
        ("trans_TransData_9", "activemix", 2 * 2 * 16 * 64, 15),
        ("trans_TransData_71", "left", 2 * (3 + 16) * 64, 10),
    ]
    assert (explanation.profile.conversions_us, explanation.profile.total_us) == (25, 100)


def test_op_types_in_another_letter_case_read_the_same(tmp_path):
    shouted = [(name, op.upper(), *rest) for name, op, *rest in PACKED_CONCAT]
    explanation = passlens.explain(profile(tmp_path / "p.csv", shouted))
    assert [row.change for row in explanation.conversions] == ["NC1HWC0 > NCHW", "NCHW > NC1HWC0"]


def test_a_profile_that_matches_nothing_measures_nothing(tmp_path):
    table(tmp_path, ["stranger"])
    explanation = passlens.explain(passlens.run(model()), profile=tmp_path / "p.csv")
    assert (explanation.cost, explanation.profile.has_conversions) == ("estimated", False)


@pytest.mark.parametrize(
    ("names", "steps"),
    [
        ("abcd", 1),
        ("abcd" * 5, 5),
        ("abcd" * 5 + "ab", 6),
        ("z" + "abcd" * 5, 5),
        ("abcbdbeb", 1),
        ("abcbdbeb" * 3, 3),
    ],
)
def test_steps_without_numbers_are_counted_from_how_the_ops_repeat(tmp_path, names, steps):
    assert table(tmp_path, names).steps == steps


def test_each_device_has_its_own_steps(tmp_path):
    rows = "".join(f"{device},{step},a,10\n" for device in (0, 1) for step in (1, 2))
    (tmp_path / "p.csv").write_text("Device_id,Step Id,Name,Duration(us)\n" + rows)
    assert read_profile(tmp_path / "p.csv").total_us == 10


@pytest.mark.samples
def test_an_op_that_runs_in_one_step_of_ten_counts_a_tenth():
    path = shared("findings/inputs/hpa_op_in_one_step.csv")
    joined = passlens.explain(shared("samples/ge/hpa/ge_proto_00037_Build.txt"), profile=path)
    for explanation in (joined, passlens.explain(path)):
        assert explanation.profile.conversions_us == 150
        first = [(row.op, row.time_us) for row in explanation.conversions[:2]]
        assert first == [("TransData", 100), ("Cast", 50)]


@pytest.mark.samples
@pytest.mark.parametrize("copies", [1, 3])
def test_an_eager_profile_without_its_step_column(tmp_path, copies):
    original = shared("samples/profiles/kernel_details_level0.csv")
    with original.open() as given, (tmp_path / "p.csv").open("w") as cut:
        header, *rows = (row[1:] for row in csv.reader(given))
        csv.writer(cut).writerows([header, *rows * copies])
    found = read_profile(tmp_path / "p.csv")
    assert (found.steps, found.total_us) == (copies, pytest.approx(read_profile(original).total_us))


@pytest.mark.samples
def test_the_310bs_speeds_are_the_fit_to_its_profiles():
    profiles = fidelity.profiled_tasks(shared("samples"))
    speeds = load_target("Ascend310B4").speeds
    assert fit_speeds([t for tasks in profiles for t in tasks], speeds["Cast"].source) == speeds
    errors = fidelity.time_errors(profiles)
    assert median(errors) <= 0.3
    assert fidelity.time_summary(errors) in (ROOT / "docs/accuracy.md").read_text()


@pytest.mark.samples
@pytest.mark.slow
def test_a_users_profile_calibrates_another_chip_and_learning_keeps_it(tmp_path):
    folder, learnt = shared("samples/pairs/yolo11n-pose"), tmp_path / "mine.toml"
    times = folder / "op_summary_baseline.csv"
    joined = passlens.explain(passlens.run(model(), target="ascend310p"), profile=times)
    assert joined.calibration == times.name
    passlens.verify(folder / "model.onnx", times, target="ascend310p", learn=learnt)
    assert tomllib.loads(learnt.read_text())["speeds"].keys() == {"TransData", "Cast"}
    assert passlens.explain(passlens.run(model(), target=learnt)).estimated_us > 0
