"""Timelines with stages that are cut, missing, or in another encoding."""

import io
import re
import shutil
import tarfile
import zipfile

import pytest

import passlens
from passlens.engine.reasons import without_values
from passlens.io import load
from passlens.timeline import open_dumps
from tests.shared_files import shared
from tests.timeline.checks import trace_of, write
from tests.timeline.test_discovery import GROWING

NAMES = list(GROWING)


def warned(trace):
    return [(each.code, each.pass_name) for each in trace.summary.warnings]


def steps_by_stage(trace):
    return [entry.steps for entry in trace.summary.passes]


@pytest.mark.parametrize(
    "damaged", [None, "", GROWING[NAMES[2]][:-40]], ids=["gone", "empty", "cut"]
)
def test_nothing_is_attributed_across_a_gap_without_saying_so(damaged, tmp_path):
    files = {
        name: text for name, text in (GROWING | {NAMES[2]: damaged}).items() if text is not None
    }
    trace = trace_of(write(tmp_path / "dumps", files), tmp_path)
    before, *after = trace.steps
    assert "gap" not in before.reason.text and len(after) == 2
    for step in after:
        assert step.reason.text.endswith(f"in the gap after {NAMES[1]}.")
        assert without_values(step.reason) == step.reason
    assert trace.graph_at(3)["tanh"].inserted_by == f"{NAMES[3]} or a gap before it"
    assert len(warned(trace)) == 1


def test_a_cut_first_stage_invents_no_additions(tmp_path):
    whole = GROWING[NAMES[3]]
    files = dict.fromkeys(NAMES, whole) | {NAMES[0]: whole[: whole.index("Tanh")]}
    trace = trace_of(write(tmp_path / "all", files), tmp_path)
    assert (trace.summary.steps, warned(trace)) == (0, [("cut-short", NAMES[0])])
    alone = trace_of(write(tmp_path / "one", {NAMES[0]: files[NAMES[0]]}), tmp_path)
    assert (alone.first.node_count, warned(alone)) == (2, [("cut-short", None)])


class Pipe(io.BytesIO):
    """Cannot seek, so each size is written after its member."""

    def seek(self, *_):
        raise OSError


def packed(kind):
    file = Pipe() if kind == "streamed zip" else io.BytesIO()
    if "zip" in kind:
        method = zipfile.ZIP_STORED if kind == "stored zip" else zipfile.ZIP_DEFLATED
        with zipfile.ZipFile(file, "w", method) as archive:
            for name, text in GROWING.items():
                archive.writestr(name, text)
    else:
        with tarfile.open(fileobj=file, mode="w") as archive:
            for name, text in GROWING.items():
                (entry := tarfile.TarInfo(name)).size = len(text)
                archive.addfile(entry, io.BytesIO(text.encode()))
    return file.getvalue()


@pytest.mark.parametrize("kind", ["zip", "stored zip", "streamed zip", "tar"])
@pytest.mark.parametrize("offset", [0, 5, 60])
def test_a_cut_archive_gives_its_whole_members_and_says_so(kind, offset, tmp_path):
    data = packed(kind)
    (path := tmp_path / "dumps").write_bytes(data[: data.index(NAMES[3].encode()) + offset])
    trace = trace_of(path, tmp_path)
    assert [entry.name for entry in trace.summary.passes] == NAMES[:3]
    assert warned(trace) == [("cut-short", None)]


def readable(*ops):
    lines, last = ['graph("g"):'], ""
    for op in ops:
        lines.append(f"  %{op.lower()} : [#users=1] = Node[type={op}] ({last})")
        last = f"inputs = (x=%{op.lower()})"
    return "\n".join([*lines, ""])


def test_readable_dumps_are_stages_alone_and_among_others(tmp_path):
    ops = ["Data", "Relu", "Tanh", "Exp"]
    files = {
        name.replace("proto", "readable"): readable(*ops[:count])
        for count, name in enumerate(NAMES, 1)
    }
    assert steps_by_stage(trace_of(write(tmp_path / "alone", files), tmp_path)) == [0, 1, 1, 1]
    for number, gone in enumerate(NAMES):
        folder = write(tmp_path / str(number), files | GROWING)
        (folder / gone).unlink()
        trace = trace_of(folder, tmp_path)
        assert [step.reason.code for step in trace.steps][:3] == ["added"] * 3
        assert steps_by_stage(trace) == [0, 1, 1, 1]


@pytest.fixture
def hpa(tmp_path):
    """Copy the stages with these numbers, in both encodings."""

    def copy(*numbers):
        (folder := tmp_path / "hpa").mkdir()
        for path in shared("samples/ge/hpa").iterdir():
            if int(re.search(r"\d+", path.name)[0]) in numbers:
                shutil.copyfile(path, folder / path.name)
        return folder

    return copy


@pytest.mark.parametrize(("numbers", "lost"), [((14, 15, 16), 15), ((22, 23, 24), 23), ((1, 2), 1)])
def test_a_stage_read_from_its_twin_takes_the_same_steps(numbers, lost, hpa, tmp_path):
    folder = hpa(*numbers)
    intact = trace_of(folder, tmp_path)
    assert not open_dumps(folder, tmp_path).skipped
    (path,) = folder.glob(f"ge_proto_{lost:05}*")
    path.write_bytes(path.read_bytes()[:50_000])
    cut = trace_of(folder, tmp_path)
    assert ("twin-read", path.name) in warned(cut)
    path.unlink()
    for trace in (cut, trace_of(folder, tmp_path)):
        assert steps_by_stage(trace) == steps_by_stage(intact)
        assert [each.reason.text for each in trace.steps] == [s.reason.text for s in intact.steps]


def test_shapes_before_inference_are_unknown(hpa):
    (path,) = hpa(1).glob("ge_proto*")
    assert {node.outputs[0].shape for node in load(path) if node.op == "Conv2D"} == {None}


def test_an_inlined_cast_is_credited_to_the_stage_that_made_it(tmp_path):
    trace = trace_of(shared("samples/mindspore/2.10_mixed_dtype.tar.xz"), tmp_path, "front-end")
    rows = passlens.explain(trace).conversions
    makers = [(row.pass_name, trace.steps[row.step - 1].pass_name) for row in rows]
    assert makers == [("01_type_inference_0001.ir",) * 2] * 4


def test_a_cpu_compile_is_explained_without_an_ascend_table(tmp_path):
    trace = trace_of(shared("samples/mindspore/2.10_lenet_fp16.tar.xz"), tmp_path)
    explanation = passlens.explain(trace)
    assert explanation.target == "CPU" and not trace.summary.warnings
    assert "not-recorded" in {row.code for row in explanation.conversions}
    assert not any(row.trial or "ascend" in row.cause.lower() for row in explanation.conversions)
