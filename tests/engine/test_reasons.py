"""Every built-in reason is a code and facts, from which its sentence can be made again."""

import ast
from pathlib import Path

import pytest

import passlens
from passlens.engine import Reason, reason
from passlens.engine.reasons import WITHHELD, sentence_of, without_values
from passlens.engine.records import decode, encode
from passlens.timeline import open_dumps, replay
from tests.random_graphs import random_graph

LIBRARY = Path(passlens.__file__).parent
EXAMPLES = Path(__file__).parents[2] / "examples"
PASSES = [
    "resolve-signatures{mode=2019}",
    "infer-shapes,infer-value-ranges",
    "infer-shapes,bind-tensors",
    "insert-tensor-move",
    "fuse-cast-translate",
]


def assert_made_again(trace):
    for each in (*trace.steps, *trace.declines):
        stored = decode(encode(each.reason), Reason)
        assert sentence_of(stored.code, stored.facts) == stored.text, stored
        exported = without_values(stored).text
        assert WITHHELD not in exported and "None" not in exported, stored


@pytest.mark.parametrize("path", sorted(EXAMPLES.glob("*.pir")), ids=lambda path: path.stem)
def test_the_sentences_of_the_examples_are_made_again_from_stored_facts(path):
    runs = [{"pipeline": "ge"}, {"pipeline": "mindspore"}, *({"passes": each} for each in PASSES)]
    traces = [passlens.run(path, **options).finish() for options in runs]
    assert any(trace.steps for trace in traces)
    for trace in traces:
        assert_made_again(trace)


@pytest.mark.parametrize("pipeline", ["ge", "mindspore"])
def test_so_are_those_of_random_graphs_and_of_dumps_of_their_passes(pipeline, tmp_path):
    for seed in range(3):
        trace = passlens.run(random_graph(seed), pipeline=pipeline, optimize=not seed).finish()
        assert_made_again(trace)
        (folder := tmp_path / str(seed)).mkdir()
        for number, entry in enumerate(trace.summary.passes):
            passlens.save(trace.graph_at(entry.first_step - 1), folder / f"{number}_stage.pir")
        dump = replay(open_dumps(folder, tmp_path).lineage()).finish()
        assert dump.steps
        assert_made_again(dump)


def test_so_are_those_of_the_example_dump(tmp_path):
    trace = replay(open_dumps(EXAMPLES / "dump", tmp_path).lineage()).finish()
    assert trace.steps
    assert_made_again(trace)


def bare_texts(source):
    """The lines that give a step, a decline or a failure anything but one ready reason."""
    for call in ast.walk(ast.parse(source)):
        if not isinstance(call, ast.Call):
            continue
        name = getattr(call.func, "attr", None) or getattr(call.func, "id", None)
        owner = ast.unparse(call.func).rpartition(".")[0]
        if name == "PassError" or (name in ("commit", "decline") and owner.endswith("rewriter")):
            is_text = isinstance(call.args[-1], ast.Constant | ast.JoinedStr | ast.Starred)
            has_facts = any(keyword.arg != "exactness" for keyword in call.keywords)
            if len(call.args) != 2 or is_text or has_facts:
                yield call.lineno


def test_no_built_in_code_passes_a_bare_text():
    assert list(bare_texts("rewriter.decline(node, 'code', text)\nPassError(node, *why)")) == [1, 2]
    found = [
        f"{path.relative_to(LIBRARY)}:{line}"
        for path in LIBRARY.rglob("*.py")
        for line in bare_texts(path.read_text("utf-8"))
    ]
    assert found == []


def test_a_plug_in_may_declare_a_code_twice_and_is_not_trusted_with_its_facts():
    for _ in range(2):
        own = reason("own")(lambda *, weight: f"It is {weight}.")
    assert without_values(own(weight=1.5)) == Reason("own", f"own: {WITHHELD}")
