"""What the search keeps and declines."""

import runpy

import numpy as np
import onnx
import pytest

import passlens
from passlens import Fix, Pattern, Role
from passlens.engine import passes
from passlens.fixing import search, sites
from tests.fixing.models import CHIP, DETECTOR, ONE_IMAGE, assert_same_outputs, explained, parsed
from tests.test_docs import blocks

IMAGE = "(float[1,16,64,64] x) => (float[1,16,64,64] y)"


@pytest.fixture
def only(monkeypatch):
    """Register plug-in fixes in place of the built-in ones."""

    def register(*fixes):
        known = {
            name: each
            for name, each in passes.registered_passes().items()
            if not issubclass(each, Fix)
        }
        monkeypatch.setattr(passes, "_PASSES", known | {each.name: each for each in fixes})

    return register


class DropNegPair(Fix):
    """Remove two Negs."""

    name = "drop-neg-pair"
    pattern = Pattern("Neg", Pattern("Neg", "x", name="first"))

    def rewrite(self, rewriter, match):
        rewriter.bypass(match.root, [match.input("x").source])
        rewriter.remove(match["first"])
        return rewriter.commit(match.root, "neg-pair", "They cancel.")


class DropRelu(Fix):
    """Remove a Relu, which is wrong."""

    name = "drop-relu"
    pattern = Pattern("Relu", "x")

    def rewrite(self, rewriter, match):
        rewriter.bypass(match.root)
        return rewriter.commit(match.root, "no-relu", "It looks useless.")


def codes(decisions):
    return [each.code for each in decisions]


def test_the_example_is_what_its_script_writes():
    assert runpy.run_path(DETECTOR.with_suffix(".py"))["detector"]() == onnx.load(DETECTOR)


def test_the_box_decoder_is_fixed_for_every_batch_size(tmp_path):
    report = passlens.fix(DETECTOR, tmp_path, atc=ONE_IMAGE)
    [kept] = report.fixes
    assert (kept.code, kept.nodes) == ("simplify-box-decoder", ["decoder"])
    assert kept.saving == report.runtime_bytes_before - report.runtime_bytes_after > 0
    assert (report.before.transdata, report.after.transdata) == (4, 2)
    assert report.after.estimated_us < report.before.estimated_us
    assert 0 < report.error_after < 0.01
    assert (
        report.runtime_bytes_before
        == passlens.explain(passlens.run(DETECTOR, atc=ONE_IMAGE)).runtime_bytes
    )
    assert explained(tmp_path, report).runtime_bytes == report.runtime_bytes_after
    assert_same_outputs(onnx.load(DETECTOR), tmp_path, batch=3)


def test_a_dim_that_the_flags_override_is_not_built_into_the_model(tmp_path):
    model = onnx.load(DETECTOR)
    for each in (*model.graph.input, *model.graph.output):
        each.type.tensor_type.shape.dim[0].dim_value = 1
    report = passlens.fix(model, tmp_path, atc=CHIP, shapes={"images": (2, 3, 256, 256)})
    assert codes(report.fixes) == ["simplify-box-decoder"]
    assert explained(tmp_path, report).runtime_bytes == report.runtime_bytes_after


def test_dynamic_shapes_give_no_figure(tmp_path):
    report = passlens.fix(DETECTOR, tmp_path, atc=CHIP)
    assert (report.fixes, report.gain) == ([], None)
    assert report.declined
    assert all(each.saving is None and "dynamic" in each.why for each in report.declined)
    assert "%" not in (text := (tmp_path / "report.md").read_text())
    assert "--shape" in text


def test_a_plan_that_cannot_compile_gives_no_figure(tmp_path):
    options = {"target": "ascend310", "precision": "keep", "shapes": {"images": "1,3,256,256"}}
    report = passlens.fix(DETECTOR, tmp_path, **options)
    assert (report.fixes, report.gain, report.after.compiles) == ([], None, False)
    assert "cannot compile" in report.summary
    assert "cannot compile" in report.declined[0].why


def test_a_wrong_fix_is_declined_and_a_right_one_beside_it_is_kept(tmp_path, only):
    only(DropRelu, DropNegPair)
    model = parsed(IMAGE, "a = Neg(x) b = Neg(a) c = Relu(b) y = Conv(c, w)", w=(16, 16, 1, 1))
    report = passlens.fix(model, tmp_path, atc=CHIP)
    assert codes(report.fixes) == ["drop-neg-pair"]
    [wrong] = report.declined
    assert "fails the numeric check" in wrong.why
    assert wrong.extra_work < 0
    assert_same_outputs(model, tmp_path)


def test_a_fix_that_calls_itself_inexact_is_still_held_to_the_outputs(tmp_path, only):
    class Excused(DropRelu):
        def rewrite(self, rewriter, match):
            rewriter.bypass(match.root)
            return rewriter.commit(match.root, "no-relu", "", exactness="precision-changing")

    only(Excused)
    report = passlens.fix(parsed(IMAGE, "a = Relu(x) y = Tanh(a)"), tmp_path, atc=CHIP)
    assert "changes an output" in report.declined[0].why


def test_the_manuals_plug_in(tmp_path, only):
    only()
    [code] = blocks("fix.md", "python")
    exec(code, {"__name__": "my_fix"})
    model = parsed(IMAGE, "a = Relu(x) y = Relu(a)")
    assert codes(passlens.fix(model, tmp_path, atc=CHIP).fixes) == ["drop-second-relu"]
    assert_same_outputs(model, tmp_path)


def test_a_fix_that_throws_is_declined(tmp_path, only):
    class Broken(DropRelu):
        def rewrite(self, rewriter, match):
            raise KeyError("oops")

    only(Broken)
    report = passlens.fix(parsed(IMAGE, "y = Relu(x)"), tmp_path, atc=CHIP)
    [broken] = report.declined
    assert "oops" in broken.why


def test_extra_work_counts_against_the_conversions_that_are_saved(tmp_path, only):
    class Wasteful(Fix):
        """Fix the box decoder, and then negate its largest tensor ten times."""

        name, decoder = "wasteful", passes.pass_named("simplify-box-decoder")
        pattern = decoder.pattern

        def rewrite(self, rewriter, match):
            last, readers = match["x"], rewriter.graph.uses(match["x"].out())
            for _ in range(10):
                last = rewriter.add("Neg", [last.out()], last.outputs, origin=match.root)
            rewriter.redirect(match["x"].out(), last.out(), readers)
            return self.decoder().rewrite(rewriter, self.pattern.match(rewriter.graph, match.root))

    only(Wasteful)
    report = passlens.fix(DETECTOR, tmp_path, atc=ONE_IMAGE)
    [declined] = report.declined
    assert 0 < declined.saving < declined.extra_work
    assert (report.fixes, report.gain) == ([], 0)
    assert passlens.to_text(passlens.load(tmp_path / "model.onnx")) == passlens.to_text(
        passlens.load(DETECTOR)
    )


@pytest.mark.parametrize("repeats", [True, False])
def test_many_sites_take_few_replans(tmp_path, only, monkeypatch, repeats):
    only(DropNegPair)
    layer = "a{0} = Neg(t{0}) b{0} = Neg(a{0}) t{1} = Tanh(b{0})"
    body = " ".join(layer.format(at, at + 1) for at in range(30))
    model = parsed("(float[64,512] t0) => (float[64,512] t30)", body)
    for at, node in enumerate(model.graph.node):
        block = f"layers.{at // 3}" if repeats else "x" * (at // 3 + 1)
        node.name = f"/{block}/{node.op_type}_{at % 3}"
    plans, plan_of = [], search.plan_of
    monkeypatch.setattr(search, "plan_of", lambda *args: plans.append(1) or plan_of(*args))
    report = passlens.fix(model, tmp_path, atc=CHIP)
    assert sum(len(each.nodes) for each in report.fixes) == 30
    assert len(report.fixes) == len(plans) - 1 == (1 if repeats else sites.MOST_GROUPS)


def test_a_node_that_the_flags_name_is_left_alone(tmp_path):
    report = passlens.fix(DETECTOR, tmp_path, atc=f"{ONE_IMAGE} --out_nodes=softmax:0")
    assert report.fixes == []
    assert "softmax, which your atc command names" in report.declined[0].why
    assert 0 < report.error_after < 0.01


@pytest.mark.parametrize(("mask", "is_kept"), [(-3e38, True), (-2e4, False)])
def test_a_fix_for_accuracy_is_kept_only_if_the_error_falls(tmp_path, only, mask, is_kept):
    class Clamp(Fix):
        """Clamp a mask."""

        name, roles = "clamp", (Role.PROTECTS_ACCURACY,)
        pattern = Pattern("Mul", "x", Pattern.constant("mask"))

        def rewrite(self, rewriter, match):
            rewriter.update(match["mask"], constant=passlens.Constant(value=-1e4))
            return rewriter.commit(match.root, "clamped", "", exactness="precision-changing")

    only(Clamp)
    body = "f = Cast <to = 1> (hidden) m = Mul(f, mask) s = Add(x, m) y = Softmax(s)"
    signature = "(float[4,64] x, bool[4,64] hidden) => (float[4,64] y)"
    report = passlens.fix(parsed(signature, body, mask=np.array(mask, "f4")), tmp_path, atc=CHIP)
    assert codes(report.fixes) == ["clamp"] * is_kept
    assert report.before.overflows == (report.error_before is None) == is_kept
    assert report.error_after < 0.01


def test_inputs_and_outputs_change_only_when_that_is_allowed(tmp_path):
    assert passlens.fix(DETECTOR, tmp_path, atc=ONE_IMAGE).atc_flags == ONE_IMAGE.split()
    report = passlens.fix(DETECTOR, tmp_path, atc=ONE_IMAGE, change_io=True)
    added = ["--input_fp16_nodes=images", "--output_type=FP16", "--enable_small_channel=1"]
    assert report.atc_flags == ONE_IMAGE.split() + added
    assert report.after.casts == 0
    assert explained(tmp_path, report).runtime_bytes == report.runtime_bytes_after
    report.atc_flags[2] = f"--insert_op_conf={report.aipp.file}"
    with_aipp = explained(tmp_path, report).runtime_bytes
    assert with_aipp == report.runtime_bytes_after - report.aipp.saving


def test_an_output_of_indices_keeps_its_dtype(tmp_path):
    signature = "(float[256,256] x) => (float[256,256] y, int64[256,1] best)"
    model = parsed(signature, "[act] y = Tanh(x) [top] best = ArgMax <axis = 1> (x)")
    report = passlens.fix(model, tmp_path, atc=CHIP, change_io=True)
    assert {"--out_nodes=act:0;top:0", "--output_type=act:0:FP16"} < set(report.atc_flags)
    assert explained(tmp_path, report).runtime_bytes == report.runtime_bytes_after


def test_fp16_inputs_are_declined_where_they_lose_accuracy(tmp_path):
    model = parsed(
        "(float[256,256] x) => (float[256,256] y)",
        "[s] a = Sub(x, k) y = Tanh(a)",
        k=np.array(7e4, "f4"),
    )
    inputs = {"x": 7e4 + np.random.default_rng(0).random((256, 256), "f4")}
    options = {"pins": {"s": ":float32"}, "check_numerics": {"inputs": inputs}}
    report = passlens.fix(model, tmp_path, atc=CHIP, change_io=True, **options)
    assert "fp16-inputs" in codes(report.declined)
    assert report.error_after < 0.01
