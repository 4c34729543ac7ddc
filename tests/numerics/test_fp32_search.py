"""The search for what must stay in fp32, judged by plain runs with the file that it writes."""

import itertools
import json
import math
import random

import numpy as np
import onnx
import onnxruntime
import pytest

import passlens as library
from benchmarks import models
from passlens.analysis.numerics import compare_outputs, worst_error
from passlens.api import resolve_settings
from passlens.errors import UsageError
from passlens.fp32 import find_fp32_nodes, read_samples, summary_lines
from passlens.fp32.pruning import leading, pruned
from tests.cli.command import passlens
from tests.shared_files import needs


def model(body, constants="float k = {300}", shape="1,64"):
    return onnx.parser.parse_model(
        f'<ir_version: 10, opset_import: ["" : 17]> g (float[{shape}] x) => (float[{shape}] y) '
        f"<{constants}> {{ {body} }}"
    )


# `square` passes 65,504 where |x| > 0.86, and `root` must read it in fp32.
OVERFLOW = model("big = Mul(x, k)\nsquare = Mul(big, big)\nroot = Sqrt(square)\ny = Relu(root)")


def with_file(lines):
    return {"atc": "--keep_dtype=k.cfg", "atc_files": {"k.cfg": "\n".join(lines)}}


def error_with(graph, lines, **options):
    run = library.run(graph, **with_file(lines), **options)
    run.finish()
    error = worst_error(compare_outputs(graph, run.graph, run.trace.summary.settings))
    return math.inf if error is None else error


def search(source, bound, samples=(), **options):
    graph = library.load(source)
    return graph, find_fp32_nodes(graph, resolve_settings(graph, **options), bound, samples)


def assert_enough_with_none_to_spare(graph, kept, bound, **options):
    assert error_with(graph, kept, **options) <= bound
    for name in kept:
        assert error_with(graph, [each for each in kept if each != name], **options) > bound


def test_an_overflow_is_cured_and_its_casts_are_priced():
    graph, found = search(OVERFLOW, 0.01)
    assert found.is_met and sorted(found.kept) == ["root", "square"]
    assert_enough_with_none_to_spare(graph, found.keep_dtype.splitlines(), 0.01)
    assert (found.before.error, found.before.overflows) == (None, ["square"])
    assert found.after.error == error_with(graph, found.kept) and not found.after.overflows
    # One Cast into `square` and one out of `root`, each of 64 elements in 2 and 4 bytes.
    assert found.after.casts == found.before.casts + 2
    assert found.after.runtime_bytes == found.before.runtime_bytes + 2 * 64 * 6
    assert "Error: NaN or inf -> " in summary_lines(found)[1]


def test_cosine_and_headroom_are_those_of_numpy():
    x = np.random.default_rng(0).uniform(-0.5, 0.5, (1, 64)).astype("f4")
    _, found = search(OVERFLOW, 0.01, [{"x": x}])
    true = onnxruntime.InferenceSession(OVERFLOW.SerializeToString()).run(None, {"x": x})[0][0]
    square = np.square(x.astype("f2") * np.float16(300))
    true, half = true.astype(float), np.sqrt(square)[0].astype(float)
    assert found.is_met and not found.kept and found.after.peak_node == "square"
    assert found.after.headroom == pytest.approx(65504 / float(square.max()))
    cosine = true @ half / np.linalg.norm(true) / np.linalg.norm(half)
    assert 1 - found.after.cosine == pytest.approx(1 - cosine, rel=1e-3)


def test_the_bound_must_hold_on_every_sample():
    small, large = ({"x": np.full((1, 64), value, "f4")} for value in (0.1, 1))
    assert search(OVERFLOW, 0.01, [small])[1].kept == []
    assert sorted(search(OVERFLOW, 0.01, [small, large])[1].kept) == ["root", "square"]


def test_the_users_own_lines_stay():
    _, found = search(OVERFLOW, 0.01, **with_file(["OpType::Sqrt"]))
    assert (found.kept, found.keep_dtype) == (["square"], "OpType::Sqrt\nsquare\n")


def test_only_the_outputs_that_atc_is_asked_for_count():
    _, found = search(OVERFLOW, 0.01, atc="--out_nodes=big:0")
    assert found.is_met and not found.kept


@pytest.mark.parametrize(("target", "is_met"), [("ascend310p", False), ("ascend910b", True)])
def test_a_convolution_stays_in_fp32_only_on_a_chip_that_can(target, is_met):
    source = model("c = Conv(x, w)\ny = Relu(c)", "float[1,1,1,1] w = {0.3}", "1,1,8,8")
    graph, found = search(source, 1e-6, target=target)
    assert found.is_met == is_met
    run = library.run(graph, **with_file(found.kept), target=target)
    run.finish()
    assert run.graph["c"].inputs[0].port.physical.dtype == ("float32" if is_met else "float16")
    assert found.after.error == error_with(graph, found.kept, target=target)
    words = "\n".join(summary_lines(found))
    assert is_met or ("No list" in words and "cannot put c (Conv) wholly" in words)


def test_a_fused_node_is_listed_under_a_name_of_the_model():
    source = model(
        "h = Div(x, root2)\ne = Erf(h)\np = Add(e, one)\nm = Mul(x, p)\ny = Mul(m, half)",
        "float root2 = {1.4142135}, float one = {1}, float half = {0.5}",
    )
    graph, found = search(source, 1e-6)
    run = library.run(graph, **with_file(found.kept))
    assert not [each for each in run.finish().summary.warnings if each.code == "atc-name"]
    assert "Gelu" in {node.op for node in run.graph}
    assert found.is_met and len(found.kept) == 1 and found.kept[0] in graph


def test_a_name_that_the_file_cannot_hold_is_reported():
    source = onnx.ModelProto.FromString(OVERFLOW.SerializeToString())
    source.graph.node[1].name = "#square"
    _, found = search(source, 0.01)
    assert not found.is_met and "cannot name #square (Mul)" in " ".join(found.notes)


def test_a_model_that_is_not_finite_itself_is_refused():
    with pytest.raises(UsageError, match="the model itself gives NaN"):
        search(model("y = Sqrt(x)"), 0.01)


@pytest.mark.parametrize("seed", range(4))
@pytest.mark.slow
def test_against_brute_force(seed):
    rng, names, lines = random.Random(seed), ["x"], []
    for name in ("a", "b", "c", "d", "y"):
        op = rng.choice(["Add({}, k)", "Sub({}, k)", "Mul({}, {})", "Sub({}, {})", "Tanh({})"])
        lines.append(f"{name} = {op.format(names[-1], rng.choice(names[:-1] or ['k']))}")
        names.append(name)
    graph = library.load(model("\n".join(lines), "float k = {30.1}"))
    sets = [each for size in range(6) for each in itertools.combinations(names[1:], size)]
    errors = {frozenset(each): error_with(graph, each) for each in sets}
    for bound in sorted(set(errors.values()) - {math.inf})[::3]:
        found = find_fp32_nodes(graph, resolve_settings(graph), bound)
        kept = frozenset(found.kept)
        assert found.is_met and found.after.error == errors[kept] <= bound
        assert all(errors[kept - {name}] > bound for name in kept)


@pytest.mark.parametrize("seed", range(50))
def test_pruning_leaves_nothing_to_drop_even_if_more_is_not_always_better(seed):
    items = list("abcdefgh")

    def is_enough(chosen):
        return len(chosen) == 8 or random.Random(f"{seed}{sorted(chosen)}").random() < 0.4

    kept = pruned(leading(items, is_enough), is_enough)
    assert is_enough(kept)
    assert not any(is_enough([each for each in kept if each != item]) for item in kept)


def test_pruning_asks_seldom():
    asked = []

    def is_enough(chosen):
        asked.append(chosen)
        return {3, 500, 900} <= set(chosen)

    assert pruned(leading(range(1000), is_enough), is_enough) == [3, 500, 900]
    assert len(asked) < 100


def samples_in(path, source=OVERFLOW):
    graph = library.load(source)
    return read_samples(graph, resolve_settings(graph), [(path.name, path)])


def test_a_file_holds_one_sample_or_a_stack(tmp_path):
    stack = np.arange(3 * 64.0).reshape(3, 1, 64)
    np.save(tmp_path / "stack.npy", stack)
    np.savez_compressed(tmp_path / "one.npz", x=stack[2])
    assert np.array_equal([each["x"] for each in samples_in(tmp_path / "stack.npy")], stack)
    assert np.array_equal([each["x"] for each in samples_in(tmp_path / "one.npz")], stack[2:])


@pytest.mark.parametrize(
    ("arrays", "words"),
    [
        ({"x": np.array([{}], object)}, "pickled objects"),
        ({"z": np.zeros((1, 64))}, "input 'z'"),
        ({"x": np.zeros((1, 3))}, "has the shape"),
        ({"x": np.zeros((0, 1, 64))}, "0 for 'x'"),
        ({"x": np.zeros((300, 1, 64))}, "at most 256"),
        ({}, "no array"),
        (b"PK\3\4 cut short", "damaged"),
        (b"1,2,3", "no .npy file"),
    ],
)
def test_a_bad_sample_is_refused_by_name(tmp_path, arrays, words):
    path = tmp_path / "bad.npz"
    path.write_bytes(arrays) if isinstance(arrays, bytes) else np.savez(path, **arrays)
    with pytest.raises(UsageError, match=rf"^bad\.npz: .*{words}"):
        samples_in(path)


def test_fix_writes_the_file_and_measures_on_the_samples(tmp_path):
    onnx.save(OVERFLOW, tmp_path / "m.onnx")
    np.save(tmp_path / "s.npy", np.float32([0.1, 1]).repeat(64).reshape(2, 1, 64))
    words = "fix", tmp_path / "m.onnx", "-o", tmp_path / "out", "--sample", tmp_path / "s.npy"
    report = json.loads(passlens(*words, "--accuracy", "0.01", "--json").stdout)
    assert sorted(report["kept_in_fp32"]) == ["root", "square"]
    assert report["error_before"] is None and report["fp32"]["samples"] == 2
    assert report["error_after"] == report["fp32"]["after"]["error"] <= 0.01
    assert "--keep_dtype=keep_dtype.cfg" in report["atc_flags"]
    assert (tmp_path / "out/keep_dtype.cfg").read_text().split() == report["kept_in_fp32"]


@pytest.mark.slow
def test_minilm_is_restored():
    minilm = needs(models.minilm(), f"{models.MINILM} from Hugging Face")
    graph, found = search(minilm, 0.01)
    assert found.before.error is None and found.kept and found.after.cosine > 0.999
    assert_enough_with_none_to_spare(graph, found.kept, 0.01)
