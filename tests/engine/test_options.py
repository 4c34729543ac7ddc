"""One declaration of a run's options serves the command line, REST, Python and the page."""

import random
import shlex

import msgspec
import pytest
import typer
from typer.testing import CliRunner

import passlens
from passlens import Pass, Role, Strategy
from passlens.engine import passes
from passlens.engine.numeric_options import NumericOptions
from passlens.engine.settings import Settings
from passlens.options import OPTIONS, JsonOptions, options_of, resolve_settings
from passlens_server.cli.run_options import with_run_options
from passlens_server.jobs.catalog import build_catalog
from passlens_server.web.run_options import OptionFields

GRAPH = passlens.from_text("x = Data() -> <f32[1,16,8,8]>\nr = Relu(x) -> <f32>\no = NetOutput(r)")

# For each option: its flags, and the value that they stand for.
SAMPLES = {
    "pipeline": ("--pipeline mindspore", "mindspore"),
    "passes": ("--passes infer-shapes,select-kernels,cse,", "infer-shapes,select-kernels,cse,"),
    "target": ("--target ascend310", "ascend310"),
    "precision": ("--precision keep", "keep"),
    "shapes": ("--shape x=?,16,4,4", {"x": "?,16,4,4"}),
    "before": ("--before select-kernels=merge-cast", {"select-kernels": "merge-cast"}),
    "after": ("--after infer-shapes=bind-tensors", {"infer-shapes": "bind-tensors"}),
    "reset": ("--reset", True),
    "skip": ("--skip cse", "cse"),
    "optimize": ("--optimize", True),
    "pins": ("--pin r=5hd:f16 --pin x=:f32", {"r": "5hd:f16", "x": ":f32"}),
    "supports": ("--supports r=NHWC", {"r": "NHWC"}),
    "verify_each": ("--verify-each", True),
    "check_numerics": ("--seed 0 --fp16-bound 0.5", {"seed": 0, "fp16_bound": 0.5}),
}


def from_flags(words):
    app, seen = typer.Typer(), []

    @app.command()
    @with_run_options
    def command(options):
        seen.append(options)

    result = CliRunner().invoke(
        app, shlex.split(words), env={"COLUMNS": "200"}, catch_exceptions=False
    )
    return seen[0] if seen else result.output


def through_rest(options):
    given = OptionFields.model_validate_json(msgspec.json.encode(options)).given()
    return msgspec.json.decode(msgspec.json.encode(given), type=JsonOptions)


ATC_OPTIONS = {"atc", "atc_files", "gear"}


def test_the_atc_options_arrive_by_every_way_and_come_back_from_the_settings(tmp_path):
    (tmp_path / "other.txt").write_text("r")
    flags = ["--input_shape=x:-1,16,4,4", "--dynamic_batch_size=2,4", "--keep_dtype=keep.cfg"]
    options = {"atc": flags, "atc_files": {"keep.cfg": "r"}, "gear": "2"}
    words = f"--atc '{' '.join(flags)}' --atc-file keep.cfg={tmp_path}/other.txt --gear 2"
    assert from_flags(words) == through_rest(options) == options
    settings = resolve_settings(GRAPH, **options)
    assert (settings.shapes, settings.atc.keep_dtype) == ({"x": (2, 16, 4, 4)}, ("r",))
    assert resolve_settings(GRAPH, **through_rest(options_of(settings))) == settings


@pytest.mark.parametrize("name", [name for name in OPTIONS if name not in ATC_OPTIONS])
def test_each_option_arrives_by_every_way_and_changes_the_settings(name):
    words, value = SAMPLES[name]
    assert from_flags(words) == through_rest({name: value}) == {name: value}
    assert resolve_settings(GRAPH, **{name: value}) != resolve_settings(GRAPH)
    [info] = [each for each in build_catalog().options if each.name == name]
    assert info.help and bool(info.choices) == (info.control == "choice")


def test_the_help_takes_its_defaults_from_the_numeric_options():
    assert f"fp32. Default: {NumericOptions().fp32_bound}." in from_flags("--help")
    assert from_flags("") == {}


def test_a_worker_refuses_a_value_of_the_wrong_type():
    with pytest.raises(msgspec.ValidationError, match=r"check_numerics\.seed"):
        msgspec.convert({"check_numerics": {"seed": "one"}}, JsonOptions)


@pytest.mark.parametrize("seed", range(40))
def test_the_options_of_a_run_give_its_settings_again(seed):
    rng = random.Random(seed)
    options = {name: value for name, (_, value) in SAMPLES.items() if rng.random() < 0.5}
    options.pop(rng.choice(["pipeline", "passes"]), None)
    settings = resolve_settings(GRAPH, **options)
    found = through_rest(options_of(settings))
    assert resolve_settings(GRAPH, **found) == settings
    for switch in ("reset", "optimize"):
        assert found[switch] == options.get(switch, False)


@pytest.mark.parametrize("specs", [["cse", "reset"], ["not-loaded", "reset"]])
def test_a_list_that_no_options_would_make_is_given_as_it_is(specs):
    options = options_of(Settings(pipeline="gone", passes=tuple(specs)))
    assert options["passes"] == specs
    assert not options.keys() & {"pipeline", "reset", "optimize"}


def test_reset_and_optimize_go_by_the_roles_of_a_plug_ins_passes(monkeypatch):
    monkeypatch.setattr(passes, "_PASSES", passes.registered_passes())
    for name, attributes in {
        "fuse": {"roles": (Role.NEEDS_SOURCE_OPS,)},
        "pick": {"roles": (Role.SELECTS_KERNELS,)},
        "wrap": {"roles": (Role.INSERTS_CONVERSIONS,), "strategy": Strategy.WRAP_AND_CANCEL},
    }.items():
        passlens.register(type(name, (Pass,), {"name": name, "run": lambda *_: ()} | attributes))
    settings = resolve_settings(GRAPH, passes="fuse,pick,wrap", reset=True, optimize=True)
    assert settings.passes == ("reset", "pick", "optimize-formats{rules=mindspore}", "wrap")
