import pytest

import passlens
from passlens import Pass, Role, Strategy, register
from passlens.engine import passes
from passlens.engine.pass_roles import has_role, passes_with_role, strategy_of, unregistered
from passlens.engine.pass_specs import build_pass
from passlens.errors import UsageError
from passlens.transforms.pipelines import pipeline_named


@pytest.fixture(autouse=True)
def own_registry(monkeypatch):
    monkeypatch.setattr(passes, "_PASSES", passes.registered_passes())


def plug_in(**attributes):
    return register(
        type("Mine", (Pass,), {"name": "mine", "run": lambda *_: iter(())} | attributes)
    )


def test_the_pipelines_have_their_compilers_strategies():
    assert strategy_of(pipeline_named("ge").passes) is Strategy.ON_MISMATCH
    assert strategy_of(pipeline_named("mindspore").passes) is Strategy.WRAP_AND_CANCEL


def test_a_joined_pass_has_its_roles():
    specs = ["fold-constants+infer-shapes", "select-kernels{rules=ge}"]
    assert passes_with_role(specs, Role.INFERS_SHAPES) == ["infer-shapes"]
    assert passes_with_role(specs, Role.SELECTS_KERNELS) == ["select-kernels"]


def test_nothing_is_guessed_about_a_pass_that_is_not_loaded():
    specs = ["select-kernels-2", "cse", "insert-transdata-2{a=1}"]
    assert not has_role(specs, Role.SELECTS_KERNELS)
    assert strategy_of(specs) is None
    assert unregistered(specs) == ["select-kernels-2", "insert-transdata-2"]


def test_a_plug_in_declares_its_role_and_strategy():
    mine = plug_in(roles=(Role.INSERTS_CONVERSIONS,), strategy=Strategy.WRAP_AND_CANCEL)
    assert strategy_of(["cse", "mine"]) is Strategy.WRAP_AND_CANCEL
    assert passes.describe(mine).roles == ("inserts-conversions",)


@pytest.mark.parametrize(
    ("attributes", "message"),
    [
        ({"roles": (Role.INSERTS_CONVERSIONS,)}, "needs a strategy"),
        ({"strategy": Strategy.ON_MISMATCH}, "needs Role.INSERTS_CONVERSIONS"),
        ({"roles": Role.SELECTS_KERNELS}, "must be a tuple"),
        ({"roles": (Role.SELECTS_KERNELS, "fast")}, "only members of Role"),
    ],
)
def test_a_wrong_declaration_is_refused(attributes, message):
    with pytest.raises(UsageError, match=message):
        plug_in(**attributes)


def test_an_attribute_of_the_same_name_declares_nothing():
    info = passes.describe(plug_in(roles=["weights", "bias"], strategy="greedy"))
    assert (info.roles, info.strategy) == ((), None)


def test_an_option_of_the_same_name_stays_an_option():
    plug_in(__annotations__={"strategy": str, "depth": int, "roles": str}, roles="all")
    built = build_pass("mine{strategy=greedy,depth=2}")
    assert (built.strategy, built.roles) == ("greedy", "all")
    with pytest.raises(UsageError, match="strategy"):
        build_pass("mine{depth=2}")


@pytest.mark.parametrize(
    ("options", "expected"),
    [
        ({"passes": "select-kernels"}, ["y has none"]),
        ({"passes": "select-kernels,infer-shapes", "shapes": {"x": [4]}}, ["given input shapes"]),
        ({"passes": "infer-shapes,select-kernels"}, []),
        ({"passes": "cse"}, []),
    ],
)
def test_a_pass_that_needs_shapes_warns_without_them(options, expected):
    graph = passlens.from_text("x = Data() -> <f32[2]>\ny = Relu(x) -> <f32>\no = NetOutput(y)")
    warnings = passlens.run(graph, **options).finish().summary.warnings
    messages = [each.message for each in warnings if each.code == "missing-shapes"]
    assert len(messages) == len(expected)
    assert all(part in message for part, message in zip(expected, messages, strict=True))
