"""A fix as a queued run."""

import io
import zipfile
from base64 import b64encode

import numpy as np
import onnx

from tests.fixing.models import CHIP, DETECTOR, ONE_IMAGE, assert_same_outputs, parsed
from tests.server.graphs import conv_chain
from tests.server.running import expect, refused


def start_fix(server, graph_id, **body):
    return server.api.post(f"/graphs/{graph_id}/fix", json=body)


def test_a_fix_ends_in_its_files_and_a_run_to_step_through(server, tmp_path):
    (secret := tmp_path / "modes.ini").write_text("the server's own file")
    atc = f"{ONE_IMAGE} --keep_dtype=/home/me/keep.txt --op_precision_mode={secret}"
    reply = start_fix(server, server.upload(DETECTOR), atc=atc, atc_files={"keep.txt": "stem\n"})
    run = server.ended(expect(reply, 202)["id"])
    assert (run["status"], run["results"]["fix"]) == ("done", {"kept": 1})
    path = f"/runs/{run['id']}"
    report = server.get(f"{path}/fix")
    assert server.get(f"{path}/conversions")["runtime_bytes"] == report["runtime_bytes_after"]
    step = server.get(f"{path}/steps/{run['passes'][1]['first_step']}")
    assert step["pass"] == report["fixes"][0]["code"] == "simplify-box-decoder"

    archive = zipfile.ZipFile(io.BytesIO(server.api.get(f"{path}/fix/files").content))
    assert sorted(archive.namelist()) == ["atc.sh", "keep.txt", "model.onnx", "report.md"]
    assert any("modes.ini, which is not here" in note for note in report["notes"])
    archive.extractall(tmp_path)
    assert_same_outputs(onnx.load(DETECTOR), tmp_path)


def test_a_cancelled_fix_has_no_files_and_can_be_run_again(server):
    graph_id = server.upload(DETECTOR)
    run_id = expect(start_fix(server, graph_id, atc=ONE_IMAGE, change_io=True), 202)["id"]
    assert expect(server.api.post(f"/runs/{run_id}/cancel"), 200)["status"] == "cancelled"
    refused(server.api.get(f"/runs/{run_id}/fix/files"), 409)
    again = server.ended(expect(server.api.post(f"/runs/{run_id}/rerun"), 202)["id"])
    assert "--output_type=FP16" in server.get(f"/runs/{again['id']}/fix")["atc_flags"]


def test_samples_decide_what_stays_in_fp32(server, tmp_path):
    signature = "(float[4,16] x) => (float[4,16] y)"
    onnx.save(parsed(signature, "s = Mul(x, x) y = Sqrt(s)"), model := tmp_path / "square.onnx")
    np.save(file := io.BytesIO(), np.full((4, 16), 300, "f4"))
    body = {
        "atc": CHIP,
        "accuracy": 0.01,
        "samples": {"a.npy": b64encode(file.getvalue()).decode()},
    }
    run = server.ended(expect(start_fix(server, server.upload(model), **body), 202)["id"])
    report = server.get(f"/runs/{run['id']}/fix")
    assert (report["error_before"], report["reached"]) == (None, True)
    assert set(run["settings"]["atc"]["keep_dtype"]) == set(report["kept_in_fp32"]) == {"s", "y"}


def test_what_cannot_be_fixed_is_refused_at_once(server):
    graph_id = server.upload(conv_chain(1))
    assert "only an ONNX model" in refused(start_fix(server, graph_id), 422)["detail"]
    refused(server.api.get(f"/runs/{server.start(graph_id)}/fix"), 404)
    problem = refused(start_fix(server, server.upload(DETECTOR), atc="--keep_dtype=/a/b"), 422)
    assert "was not uploaded" in problem["detail"]
