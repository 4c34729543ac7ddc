"""Both panes show the same part of the model. The page's own code checks it, with no browser."""

import os
import subprocess

import pytest

import passlens
from passlens.engine.records import Snapshot, StepRecord, encode
from passlens_server.jobs.catalog import build_catalog
from tests.shared_files import ROOT, shared
from tests.timeline.checks import trace_of

DUMPS = ["ge/hpa", "mindspore/2.10_lenet_fp16.tar.xz", "mindspore/2.10_convbn_train.tar.xz"]
MODELS = ["onnx/yolo_ts.onnx", "onnx/vit_ts.onnx"]


def record_traces(folder, scratch):
    traces = {name: trace_of(shared(f"samples/{name}"), scratch) for name in DUMPS}
    traces |= {name: passlens.run(shared(f"samples/{name}")).finish() for name in MODELS}
    ops = build_catalog().ops
    for name, trace in traces.items():
        steps = [StepRecord.of(step) for step in trace.steps]
        first = Snapshot.of(trace.first)
        recording = {"summary": trace.summary, "first": first, "steps": steps, "ops": ops}
        (folder / name.split("/")[1]).write_bytes(encode(recording))


@pytest.mark.slow
@pytest.mark.samples
def test_every_step_and_range_of_real_traces(tmp_path_factory):
    folder = tmp_path_factory.mktemp("traces")
    record_traces(folder, tmp_path_factory.mktemp("dumps"))
    result = subprocess.run(
        ["npm", "test", "--prefix", ROOT / "frontend", "--", "panes.test"],
        env=os.environ | {"PASSLENS_TRACES": str(folder), "NO_COLOR": "1"},
        capture_output=True,
        text=True,
        check=False,
    )
    assert result.returncode == 0, result.stdout + result.stderr
    assert f"{3 * len(DUMPS + MODELS)} passed" in result.stdout
