"""The examples do what their comments say, and real compiler output needs no signature work."""

import tarfile

import pytest

from passlens import api
from tests.passes.outcomes import codes
from tests.shared_files import ROOT, shared

EXAMPLES = {
    "resolve-signatures": {"promote-argument", "default-argument"},
    "fuse-cast-translate": {"merge-translates", "absorb-input-cast", "absorb-output-cast"},
    "bind-tensors": {"bind-tensor"},
    "write-back-refs": {"write-back"},
    "insert-tensor-move": {"copy-batch", "copy-shared", "copy-parameter"},
}


@pytest.mark.parametrize("name", EXAMPLES)
def test_an_example_shows_its_pass_at_work(name):
    path = ROOT / "examples" / f"{name}.pir"
    passes = path.read_text().partition("Passes: ")[2].splitlines()[0]
    trace = api.run(path, passes=passes).finish()
    assert set(codes(step for step in trace.steps if step.pass_name == name)) == EXAMPLES[name]
    assert api.run(path, pipeline="mindspore").finish().summary.status == "done"


@pytest.mark.parametrize("model", ["mixed_dtype", "convbn_train", "control_flow"])
def test_what_mindspore_compiled_is_resolved_already_and_binds(model, tmp_path):
    with tarfile.open(shared(f"samples/mindspore/2.10_{model}.tar.xz")) as archive:
        member = next(
            each for each in archive if "_validate_" in each.name and each.name.endswith(".ir")
        )
        (tmp_path / "graph.ir").write_bytes(archive.extractfile(member).read())
    summary = (
        api.run(tmp_path / "graph.ir", passes="resolve-signatures,bind-tensors").finish().summary
    )
    resolved, bound = summary.passes
    assert (summary.status, resolved.steps) == ("done", 0)
    assert bound.steps > 5
