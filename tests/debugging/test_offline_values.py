"""No value of a constant reaches the offline page, by any route. Each test plants some."""

import json
import re
from pathlib import Path

import pytest

import passlens
from passlens import offline
from passlens.engine import Pass, PassError, Reason
from passlens.engine.reasons import WITHHELD, without_values
from passlens.engine.run import Run
from passlens.engine.settings import Settings
from passlens.io.traces import pieces
from passlens.targets import load_target
from passlens.timeline import open_dumps, replay
from passlens_server.jobs.trace_files import RunFacts, pack_trace
from passlens_server.store.trace_folder import TraceFolder
from passlens_server.store.trace_writer import TraceWriter
from tests.debugging.sharing import page_parts, parts_in
from tests.io.ge import dumps
from tests.random_graphs import random_graph

PLANTED = re.compile(r"7\d\.12|7\.\d12|765432\d|7[.,]654|7\.65e")
RELEASED = Path(__file__).parents[1] / "released/0.1.0"


def exported(trace):
    """The page's parts, after a check that the trace held values and that they hold none."""
    recording = offline.Recording.of(trace, "name")
    texts = [each.reason.text for each in (*trace.steps, *trace.declines)]
    assert PLANTED.search(" ".join(texts + [each.message for each in trace.summary.warnings]))
    parts = page_parts(recording)
    for name, text in parts.items():
        assert not (found := PLANTED.search(text)), (name, text[found.start() - 200 :][:300])
    return {name: json.loads(text) for name, text in parts.items()}


@pytest.mark.parametrize(
    ("before", "after", "sentence"),
    [
        ("value=[71.125,72.125]", "value=[73.125,74.125]", "w holds another value."),
        ("kind=tuple value=[71.125,1.0]", "kind=tuple value=[1.0,72.125]", "holds another value"),
        ("{value=71.125, axis=1}", "{value=72.125, axis=2}", "axis = 2 (was 1)"),
        ("{}", "{t={value=[7654321]}}", "t = (left out)"),
        ("{}", f"{{scales={[71.125] * 9}}}", "scales = (left out)"),
        ("<f32[2] value_range=[[7654321,7654322]]>", "<f32[2]>", "value range (left out)"),
        ("<f32[2]>", "<f32[2] {value=[7654321]}>", "attributes (left out)"),
    ],
)
def test_a_step_of_a_dump(tmp_path, before, after, sentence):
    for number, text in enumerate((before, after)):
        attrs, rest = (text, "") if text[0] == "{" else ("", text)
        port = "" if text[0] == "<" else "<f32[2]>"
        stage = f"w = Const() {attrs} -> {port} {rest}\nout = NetOutput(w)"
        (tmp_path / f"{number}_stage.pir").write_text(stage)
    [step] = exported(replay(open_dumps(tmp_path, tmp_path).lineage()).finish())["steps-0"]
    assert sentence in step["reason"]["text"]
    assert step["reason"]["facts"]["evidence"] == "inferred"


def test_a_line_that_a_reader_quotes_from_a_broken_stage(tmp_path):
    dump = dumps.text(dumps.SMALL_MODEL)
    (tmp_path / "ge_proto_00000_A.txt").write_text(dump)
    (tmp_path / "ge_proto_00001_B.txt").write_text(dump.replace("op {", "op {\n[71.125]", 1))
    about = exported(replay(open_dumps(tmp_path, tmp_path).lineage()).finish())["about"]
    assert [each["code"] for each in about["summary"]["warnings"]] == ["unreadable-stage"]


CONSTANTS = """
    x = Data() -> <i64[-1] value_range=[[1,5]]>
    y = Data() -> <f32[2] ND>
    w = Const() -> <f32[2]> value=[71.125,72.125]
    q = Const() -> <i64[1]> value=[7654321]
    s = Const() -> <f32[]> kind=scalar value=73.125
    twice = Add(w, w)
    same = Identity(q)
    ranged = Add(x, q)
    scaled = Mul(y, s)
    out = NetOutput(twice, same, ranged, scaled)
"""


@pytest.mark.parametrize(
    "passes", ["infer-shapes,infer-value-ranges", "infer-shapes,fold-constants,bind-tensors"]
)
def test_inference_value_ranges_and_folding(passes):
    parts = exported(passlens.run(passlens.from_text(CONSTANTS), passes=passes).finish())
    assert WITHHELD not in json.dumps(parts["steps-0"] + parts.get("declines-0", []))


class Talkative(Pass):
    name = "talkative"
    ending: str = ""

    def run(self, rewriter):
        node = rewriter.graph["w"]
        value = node.constant.value
        rewriter.results["mine"] = value
        rewriter.warn(node, "mine", f"It is {value}.")
        rewriter.warn(node, "no-kernel", f"A built-in code, with {value}.")
        rewriter.decline(node, "mine", f"It is {value}.", weight=value)
        yield rewriter.commit(node, "copy-batch", f"A built-in code, with {value}.", node="w")
        yield rewriter.commit(node, "mine", "Only the facts say it.", weight=value)
        if self.ending == "refusal":
            raise PassError(node, "mine", f"Not {value}.", weight=value)
        raise ValueError(value)


@pytest.mark.parametrize(("ending", "said"), [("refusal", "mine: "), ("crash", "ValueError")])
def test_whatever_a_plug_in_says(ending, said):
    settings = Settings(passes=("talkative",))
    graph, target = passlens.from_text(CONSTANTS), load_target(settings.target)
    parts = exported(Run(graph, [Talkative(ending)], target, settings).finish())
    assert said in parts["about"]["summary"]["error"]["message"]
    assert len(parts["declines-0"]) == 1 and len(parts["steps-0"]) == 3


class Swaps(Pass):
    name = "swaps"

    def run(self, rewriter):
        node = rewriter.update(rewriter.graph["same"], op="Neg")
        yield rewriter.commit(node, "mine", f"It is {rewriter.graph['w'].constant.value}.")


def test_a_failed_numeric_check(monkeypatch):
    monkeypatch.setitem(passlens.engine.passes._PASSES, "swaps", Swaps)
    graph = passlens.from_text(
        "w = Const() -> <f32[2] ND> value=[71.125,72.125]\n"
        "same = Identity(w) -> <f32[2] ND>\nout = NetOutput(same)"
    )
    trace = passlens.run(graph, passes="swaps", check_numerics=True).finish()
    assert trace.steps[-1].reason.code == "numbers-changed"
    assert exported(trace)["about"]["summary"]["results"]["numerics"]["steps"]


def test_a_sentence_of_an_older_release_is_left_out_whole():
    old = Reason(
        "value-changed", "w now holds (71.125,) instead of (1.0,).", {"evidence": "inferred"}
    )
    assert without_values(old) == Reason(old.code, f"value-changed: {WITHHELD}", old.facts)


def test_a_trace_file_of_an_older_release_is_exported_with_every_step():
    trace = passlens.load_trace(next(RELEASED.glob("*.passlens")))
    steps = json.loads(page_parts(offline.Recording.of(trace, "old"))["steps-0"])
    assert [each["reason"]["code"] for each in steps] == [each.reason.code for each in trace.steps]


def stored_page(trace, folder, *, is_built_in):
    folder.mkdir()
    writer = TraceWriter(TraceFolder(folder), trace, is_built_in=is_built_in)
    for step in trace.steps:
        writer.add(step)
    writer.finish()
    pack_trace(folder, RunFacts("name", trace.summary, None), "html", folder / "page")
    return parts_in((folder / "page").read_bytes())


@pytest.mark.parametrize(
    "options",
    [
        {"pipeline": "ge"},
        {"pipeline": "mindspore"},
        {"passes": "infer-shapes,infer-value-ranges,fold-constants,bind-tensors"},
    ],
)
def test_trusting_the_built_in_sentences_gives_the_same_page(tmp_path, monkeypatch, options):
    monkeypatch.setitem(pieces.CHUNK_LINES, "steps", 5)
    for number, graph in enumerate([passlens.from_text(CONSTANTS), random_graph(1, size=60)]):
        trace = passlens.run(graph, **options).finish()
        trusted = stored_page(trace, tmp_path / f"trusted-{number}", is_built_in=True)
        assert trusted == stored_page(trace, tmp_path / f"checked-{number}", is_built_in=False)
        assert trusted == page_parts(offline.Recording.of(trace, "name"))
        assert not PLANTED.search("".join(trusted.values()))
