"""The atc command, and the folder."""

import json
import shutil

import pytest

import passlens
from passlens import PassLensError
from passlens.fixing import fixer
from passlens.targets import target_names
from passlens.targets.loader import is_built_in, load_target, target_of_chip, usual_chip
from tests.cli.command import passlens as command
from tests.fixing.models import (
    CHIP,
    DETECTOR,
    ONE_IMAGE,
    explained,
    parsed,
    renamed_detector,
    words_given_to_atc,
)
from tests.shared_files import ROOT

TINY = parsed("(float[n,16] x) => (float[n,16] y)", "[act] y = Tanh(x)")
CALL = ["--model=model.onnx", "--framework=5", "--output=model"]
HOSTILE = "a b'$(touch one)`touch two`\"&|*\\{c,d}+<script>%41:图"


@pytest.mark.parametrize(
    ("options", "words", "note"),
    [
        ({"target": "ascend310p1"}, "--soc_version=Ascend310P1", ""),
        ({"target": "ascend910b"}, "--soc_version=Ascend910B3", "No exact chip"),
        ({"atc": CHIP, "target": "Ascend910B2"}, "--soc_version=Ascend910B2", ""),
        ({"atc": CHIP, "target": "ascend310b"}, CHIP, ""),
        ({"atc": f"{CHIP} --log=info --debug_dir=/a/b"}, f"{CHIP} --log=info --debug_dir=/a/b", ""),
        (
            {"atc": f"{CHIP} --precision_mode_v2=fp16", "precision": "keep"},
            f"{CHIP} --precision_mode=must_keep_origin_dtype",
            "",
        ),
        (
            {"atc": CHIP, "precision": "allow-fp16"},
            f"{CHIP} --precision_mode=allow_fp32_to_fp16",
            "the nearest",
        ),
        ({"atc": CHIP, "shapes": {"x": "2,16"}}, f"{CHIP} --input_shape=x:2,16", ""),
        (
            {"atc": f"{CHIP} --input_shape=x:-1,16 --dynamic_batch_size=1,4"},
            f"{CHIP} --input_shape=x:-1,16 --dynamic_batch_size=1,4",
            "",
        ),
        (
            {
                "atc": f"{CHIP} --input_shape=x:-1,16 --dynamic_batch_size=1,4",
                "shapes": {"x": "2,16"},
            },
            f"{CHIP} --input_shape=x:2,16",
            "takes the place of --dynamic_batch_size",
        ),
        ({"atc": CHIP, "pins": {"act": ":float32"}}, f"{CHIP} --keep_dtype=keep_dtype.cfg", ""),
        ({"atc": CHIP, "pins": {"act": "FRACTAL_NZ"}}, CHIP, "no flag that pins act"),
        ({"atc": CHIP, "optimize": True}, CHIP, "no flag for --optimize"),
    ],
)
def test_options_become_flags_or_are_reported(tmp_path, options, words, note):
    report = passlens.fix(TINY, tmp_path, **options)
    assert report.atc_flags == words.split()
    notes = [each for each in report.notes if "is not known" not in each]
    assert [note in each for each in notes] == [True] * bool(note)
    assert explained(tmp_path, report).runtime_bytes == report.runtime_bytes_after


def test_the_usual_chip_of_a_target_is_one_of_its_own():
    for name in filter(is_built_in, target_names()):
        assert target_of_chip(usual_chip(load_target(name))) == name


def test_the_files_that_the_flags_name_are_copied(tmp_path):
    (source := tmp_path / "mine").mkdir()
    texts = {"keep.txt": "stem\n", "modes.ini": "Conv2D=high\n"}
    texts["report.md"] = "ConvBatchnormFusionPass:off\n"
    for name, text in texts.items():
        (source / name).write_text(text)
    atc = (
        f"atc --model=a.onnx --output=out/det {ONE_IMAGE} --keep_dtype={source}/keep.txt "
        f"--fusion_switch_file={source}/report.md --op_precision_mode={source}/modes.ini"
    )
    report = passlens.fix(DETECTOR, folder := tmp_path / "a/b", atc=atc, pins={"head": ":float32"})
    shutil.rmtree(source)
    words = words_given_to_atc(folder, "--log=debug", tools=tmp_path)
    assert words == [*CALL[:2], "--output=det", *report.atc_flags, "--log=debug"]
    flags = dict(word[2:].split("=") for word in words)
    assert (folder / flags["keep_dtype"]).read_text() == "stem\nhead\n"
    assert (folder / flags["fusion_switch_file"]).read_text() == texts["report.md"]
    assert (folder / flags["op_precision_mode"]).read_text() == texts["modes.ini"]
    assert report.files == sorted(each.name for each in folder.iterdir())
    assert explained(folder, report).runtime_bytes == report.runtime_bytes_after


def test_names_stay_text(tmp_path):
    model = renamed_detector(images=HOSTILE, decoder=f"{HOSTILE}\n# x", stem=f"s{HOSTILE}")
    options = {"shapes": {HOSTILE: (1, 3, 256, 256)}, "pins": {f"s{HOSTILE}": ":float32"}}
    report = passlens.fix(model, folder := tmp_path / "it's $(here)", atc=CHIP, **options)
    assert report.fixes[0].nodes == [f"{HOSTILE}\n# x"]
    assert words_given_to_atc(folder, tools=tmp_path) == [
        *CALL,
        CHIP,
        f"--input_shape={HOSTILE}:1,3,256,256",
        "--keep_dtype=keep_dtype.cfg",
    ]
    assert (folder / "keep_dtype.cfg").read_text() == f"s{HOSTILE}\n"
    assert report.files == sorted(each.name for each in folder.iterdir())
    text = (folder / "report.md").read_text()
    assert "<script>" not in text
    assert "\n# x" not in text
    assert explained(folder, report).runtime_bytes == report.runtime_bytes_after


def test_a_name_that_atc_cannot_hold_is_reported(tmp_path):
    model = renamed_detector(images="a;b", stem="two\nlines")
    model.graph.input[0].type.tensor_type.shape.dim[0].dim_value = 1
    options = {"shapes": {"a;b": (1, 3, 256, 256)}, "pins": {"two\nlines": ":float32"}}
    report = passlens.fix(model, tmp_path, atc=CHIP, change_io=True, **options)
    assert not [word for word in report.atc_flags if "a;b" in word or "keep_dtype" in word]
    for flag, name in (
        ("input_shape", "a;b"),
        ("input_fp16_nodes", "a;b"),
        ("keep_dtype", "two\nlines"),
    ):
        assert any(f"--{flag} cannot hold the name {name!r}" in note for note in report.notes)


def test_no_model_is_overwritten_but_that_of_an_earlier_fix(tmp_path):
    shutil.copy(DETECTOR, model := tmp_path / "model.onnx")
    with pytest.raises(PassLensError, match="not from an earlier fix"):
        passlens.fix(TINY, tmp_path)
    (tmp_path / "atc.sh").touch()
    (link := tmp_path / "link.onnx").symlink_to(model)
    for given in (model, link):
        with pytest.raises(PassLensError, match="is the input model"):
            passlens.fix(given, tmp_path)
    with pytest.raises(PassLensError, match="not a folder"):
        passlens.fix(TINY, model)
    assert model.read_bytes() == DETECTOR.read_bytes()
    passlens.fix(TINY, tmp_path)
    assert len(passlens.load(model)) == 3


@pytest.mark.parametrize("exists", [True, False])
def test_an_interruption_leaves_no_half_folder(tmp_path, monkeypatch, exists):
    def interrupt(_report):
        raise KeyboardInterrupt

    folder = tmp_path / "new/fixed"
    if exists:
        passlens.fix(TINY, folder, atc=CHIP)
    before = {each: each.is_file() and each.read_bytes() for each in tmp_path.rglob("*")}
    monkeypatch.setattr(fixer, "markdown", interrupt)
    with pytest.raises(KeyboardInterrupt):
        passlens.fix(TINY, folder)
    assert {each: each.is_file() and each.read_bytes() for each in tmp_path.rglob("*")} == before


def test_the_command_line(tmp_path):
    arguments = ("fix", DETECTOR, "-o", tmp_path / "fixed", "--atc", ONE_IMAGE)
    report = json.loads(command(*arguments, "--json", "--max-error", "1e-6", status=1).stdout)
    assert {"code", "nodes", "saving"} < report["fixes"][0].keys()
    assert (report["kept_in_fp32"], report["reached"]) == ([], False)
    refused = command("fix", ROOT / "examples/concat.pir", "-o", tmp_path / "no", status=2)
    assert "only an ONNX model" in refused.stderr
    assert [each.name for each in tmp_path.iterdir()] == ["fixed"]
