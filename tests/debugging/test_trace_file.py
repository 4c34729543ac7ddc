import gzip
import hashlib
import io
import json
import random
import zipfile

import pytest
from msgspec.structs import replace

import passlens
from passlens.engine.numeric_options import NumericOptions
from passlens.engine.records import Snapshot, StepRecord, encode
from passlens.errors import LimitError, ReadError, UsageError
from passlens.io.traces.trace_file import load_trace, save_trace
from passlens.timeline import open_dumps, replay
from passlens_server.jobs.trace_files import unpack_trace
from tests.debugging.sharing import version_1_lines
from tests.debugging.traces import NAMES, run_named, tables, trace_named
from tests.shared_files import ROOT, shared


def values_of(path):
    return [json.loads(line) for line in gzip.decompress(path.read_bytes()[17:]).splitlines()]


def write_values(path, values):
    lines = "".join(json.dumps(value) + "\n" for value in values)
    path.write_bytes(b"PASSLENS-TRACE 1\n" + gzip.compress(lines.encode(), 1))


def everything(trace):
    steps = [StepRecord.of(step) for step in trace.steps]
    return encode([Snapshot.of(trace.first), steps, trace.summary, trace.declines, trace.rules])


@pytest.fixture
def path(tmp_path):
    save_trace(trace_named("chaos-1"), tmp_path / "t.passlens")
    return tmp_path / "t.passlens"


@pytest.fixture
def old_path(tmp_path):
    lines = version_1_lines(trace_named("chaos-1"))
    (tmp_path / "t.passlens").write_bytes(b"PASSLENS-TRACE 1\n" + gzip.compress(lines, 3))
    return tmp_path / "t.passlens"


@pytest.mark.parametrize("name", NAMES)
def test_a_trace_comes_back_whole_even_with_a_pass_and_a_target_that_are_not_here(name, path):
    save_trace(trace_named(name), path)
    loaded = load_trace(path)
    assert everything(loaded) == everything(trace_named(name))
    assert {node.id: node for node in loaded.graph_at(len(loaded.steps))} == tables(name)[-1]


@pytest.mark.parametrize("folder", ["ge/unet", "ge/single_conv", "mindspore"])
def test_the_checks_accept_what_real_dumps_do(folder, path):
    dumps = shared(f"samples/{folder}")
    for each in sorted(dumps.iterdir())[:3] if folder == "mindspore" else [dumps]:
        trace = replay(open_dumps(each, path.parent).lineage()).finish()
        save_trace(trace, path)
        assert len(load_trace(path).steps) == len(trace.steps)


def test_a_file_of_version_1_still_opens():
    trace = load_trace(ROOT / "tests/debugging/version-1.passlens")
    assert (trace.summary.settings.pipeline, trace.summary.status) == ("ge", "done")
    assert trace.graph_at(len(trace.steps))["conv"].outputs[0].device.format == "NC1HWC0"


def test_and_comes_back_whole(old_path):
    assert everything(load_trace(old_path)) == everything(trace_named("chaos-1"))


def test_the_same_run_gives_the_same_bytes(path):
    save_trace(run_named("chaos-1").finish(), other := path.with_name("other.passlens"))
    assert other.read_bytes() == path.read_bytes()


def test_a_run_that_is_under_way_is_saved_as_interrupted(path):
    run = run_named("ge-0")
    next(run), next(run)
    save_trace(run.trace, path)
    assert (load_trace(path).summary.status, len(load_trace(path).steps)) == ("interrupted", 2)
    assert run.finish().summary.status == "done"


def test_large_weights_stay_out_and_small_constants_stay_in(path):
    large, small = [0.5 + n for n in range(65)], [0.25 + n for n in range(64)]
    graph = passlens.from_text(f"""
        a = Const() -> <f32[65]> value={large}
        b = Const() -> <f32[64]> value={small}
        c = Model(a, b) {{coefficients={large}, scales=[1.0,2.0]}} -> <f32[1]>""")
    save_trace(passlens.run(graph, passes="cse").finish(), path)
    first = load_trace(path).first
    assert (first["a"].constant.value, first["b"].constant.value) == (None, tuple(small))
    assert first["c"].attrs == {"scales": (1.0, 2.0)}


def test_the_input_data_of_a_numeric_check_stays_out(path):
    trace = run_named("ge-0").finish()
    numerics = NumericOptions(seed=7, inputs={"n0": b"private"})
    trace.summary.settings = replace(trace.summary.settings, numerics=numerics)
    save_trace(trace, path)
    assert load_trace(path).summary.settings.numerics == NumericOptions(seed=7)


def test_a_failed_save_leaves_the_old_file(path):
    before, trace = path.read_bytes(), run_named("ge-0").finish()
    trace.steps[-1].reason.facts["not json"] = object()
    with pytest.raises(TypeError):
        save_trace(trace, path)
    assert [each.read_bytes() for each in path.parent.iterdir()] == [before]
    with pytest.raises(UsageError, match="cannot write"):
        save_trace(trace, path.parent / "no folder" / "t.passlens")


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda old: old.replace(b"TRACE 1", b"TRACE 3"), "has version 3, .* up to version 2"),
        (lambda old: b"{}", "not a PassLens trace file"),
        (lambda old: old.replace(b"\n", b"\r\n"), "was it copied as text"),
        (lambda old: old[:17], "cut short at its header"),
        (lambda old: old[:-3], "cut short"),
        (lambda old: old[:-8] + b"\0\0\0\0" + old[-4:], "damaged .*CRC"),
        (lambda old: old + old[17:], "more than its header announces"),
        (lambda old: old[:17] + gzip.compress(b'{"x":' + b"[" * 100_000 + b"\n"), "nested too"),
    ],
)
def test_a_damaged_file_of_version_1_is_refused_by_name(old_path, change, message):
    path = old_path
    path.write_bytes(change(path.read_bytes()))
    with pytest.raises(ReadError, match=f"t.passlens: .*{message}"):
        load_trace(path)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda old: old[:17], "cut short"),
        (lambda old: old[:-3], "cut short"),
        (lambda old: old + b"\n", "does not end in its checksum"),
        (lambda old: old + old, "checksum does not match"),
        (lambda old: old.replace(b"steps-0", b"steps-1"), "was edited"),
    ],
)
def test_a_damaged_file_is_refused_by_name(path, change, message):
    path.write_bytes(change(path.read_bytes()))
    with pytest.raises(ReadError, match=f"t.passlens: .*{message}"):
        load_trace(path)


@pytest.mark.parametrize(
    ("name", "change", "message"),
    [
        ("header.json.gz", lambda old: b"[]", "its header"),
        ("steps-0.jsonl.gz", None, "steps-0.jsonl.gz is missing"),
        ("steps-0.jsonl.gz", lambda old: old.partition(b"\n")[2], "damaged at step"),
        ("steps-0.jsonl.gz", lambda old: old[:-1], "damaged at step"),
        ("graph-0.json.gz", lambda old: old[1:], "damaged at"),
    ],
)
def test_a_checksum_does_not_vouch_for_the_form(path, name, change, message):
    with zipfile.ZipFile(path) as old, zipfile.ZipFile(edited := io.BytesIO(), "w") as new:
        for each in old.namelist():
            if each != name:
                new.writestr(each, old.read(each))
            elif change:
                new.writestr(each, gzip.compress(change(gzip.decompress(old.read(each)))))
    content = b"PASSLENS-TRACE 2\n" + edited.getvalue()
    path.write_bytes(content + f"\nsha256 {hashlib.sha256(content).hexdigest()}\n".encode())
    for read in (load_trace, lambda path: unpack_trace(path, path.name, path.parent)):
        with pytest.raises(ReadError, match=f"t.passlens: .*{message}"):
            read(path)


@pytest.mark.parametrize("version", ["path", "old_path"])
def test_no_cut_or_flipped_byte_goes_unnoticed(version, request):
    path = request.getfixturevalue(version)
    whole, rng = path.read_bytes(), random.Random(0)
    for at in rng.sample(range(27, len(whole) - 9), 40):
        for damaged in (whole[:at], whole[:at] + bytes([whole[at] ^ 0x10]) + whole[at + 1 :]):
            path.write_bytes(damaged)
            with pytest.raises(ReadError):
                load_trace(path)


def _step(values, number=1):
    return values[values[0]["nodes"] + number]


def _edit(values, *edits):
    _step(values)["edits"] = edits


def _change(**after):
    return {"kind": "change", "id": 0, "before": {}, "after": after}


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda v: v[2].update(id=0), "two nodes have the same id"),
        (lambda v: v[2].update(name=v[1]["name"]), "another node has the same name"),
        (lambda v: v[1].update(after=[999]), "runs after a node"),
        (lambda v: v[1].update(owner=[0, 0], subgraphs=["self"]), "levels of subgraphs"),
        (lambda v: v[1].update(outputs=[]), "reads an output that does not exist"),
        (lambda v: v[1]["outputs"][0].update(shape=[1] * 99), "dims in a shape"),
        (lambda v: v[0]["summary"].update(steps=10**9), "do not add up"),
        (lambda v: v[0]["summary"]["passes"][1].update(first_step=1), "does not begin where"),
        (lambda v: v[0]["summary"]["warnings"][0].update(step=-1), "about step -1"),
        (lambda v: v[0].update(nodes=10**12), "PASSLENS_MAX_NODES"),
        (lambda v: _step(v).update(index=7), "step 7 stands where step 1 should"),
        (lambda v: _step(v).update(casts=99), "miscounts"),
        (lambda v: _edit(v, {"kind": "add", "node": v[1]}), "does not fit the graph"),
        (lambda v: _edit(v, _change(), _change()), "does not fit the graph"),
        (lambda v: _edit(v, {"kind": "remove", "node": v[1]}), "still depend on"),
        (lambda v: _edit(v, _change(name=v[2]["name"])), "another node has the same name"),
        (lambda v: _edit(v, _change(owner=[1, 0])), "subgraph that does not exist"),
    ],
)
def test_a_file_that_contradicts_itself_is_refused(old_path, change, message):
    path = old_path
    values = values_of(path)
    change(values)
    write_values(path, values)
    with pytest.raises(ReadError, match=message):
        load_trace(path)


def test_any_changed_value_is_refused_or_gives_a_trace_that_can_be_stepped_through(old_path):
    path = old_path
    lines, rng, refusals = json.dumps(values_of(path)), random.Random(0), 0
    for _ in range(150):
        holder = values = json.loads(lines)
        while True:
            key = rng.choice(list(holder) if isinstance(holder, dict) else range(len(holder)))
            if not (holder[key] and isinstance(holder[key], dict | list)) or rng.random() < 0.1:
                break
            holder = holder[key]
        holder[key] = rng.choice([None, -1, 0, 1, 3, 2**70, "", "n1", [], {}, [0, 0]])
        write_values(path, values)
        try:
            trace = load_trace(path)
        except ReadError:
            refusals += 1
        else:
            assert passlens.to_text(trace.graph_at(len(trace.steps)))
    assert 50 < refusals < 150


@pytest.mark.parametrize("version", ["path", "old_path"])
def test_what_unpacks_to_too_much_is_refused(version, request, monkeypatch):
    path = request.getfixturevalue(version)
    monkeypatch.setenv("PASSLENS_MAX_UNPACKED_BYTES", "20000")
    with pytest.raises(LimitError, match="PASSLENS_MAX_UNPACKED_BYTES"):
        load_trace(path)
