"""atc's files reach a server only as uploads, and leave no path in what it shares."""

import gzip
import re
from base64 import b64decode

import pytest

from tests.server.running import refused
from tests.shared_files import ROOT

MODEL = ROOT / "examples/concat.pir"


def test_a_server_never_opens_a_file_that_a_flag_names(server, tmp_path):
    (secret := tmp_path / "keep.cfg").write_text("only_on_disk")
    graph_id, atc = server.upload(MODEL), f"--keep_dtype={secret}"
    reply = server.api.post("/runs", json={"graph_id": graph_id, "atc": atc})
    refused(reply, 422)
    assert "'keep.cfg' was not uploaded" in reply.text
    reading = server.api.post(f"/graphs/{graph_id}/atc", json={"atc": atc}).json()
    assert reading["missing_files"] == ["keep.cfg"]
    # A path in place of the text is text too.
    run = server.ended(server.start(graph_id, atc=atc, atc_files={"keep.cfg": str(secret)}))
    assert run["settings"]["atc"]["keep_dtype"] == [str(secret)]
    what_if = server.api.post(f"/runs/{run['id']}/what-if", json={"atc": "--keep_dtype=other"})
    refused(what_if, 422)


@pytest.mark.slow
def test_a_run_is_repeated_from_its_trace_file_and_its_html_has_no_path(server):
    atc = "atc --model=/home/ann/m.onnx --keep_dtype=/home/ann/k.cfg --debug_dir=/home/ann/d"
    run = server.run(MODEL, atc=atc, atc_files={"k.cfg": "# from /home/ann\njoined"})
    trace = server.api.get(f"/runs/{run['id']}/export", params={"format": "passlens"}).content
    opened = server.ended(server.import_files({"run.passlens": trace}).json()["id"])
    again = server.api.post(f"/runs/{opened['id']}/what-if", json={"atc": "--keep_dtype=k.cfg"})
    assert server.ended(again.json()["id"])["settings"]["atc"]["keep_dtype"] == ["joined"]
    page = server.api.get(f"/runs/{run['id']}/export", params={"format": "html"}).text
    parts = re.findall(r'id="part-[\w-]+">([^<]*)<', page)
    content = b"".join(gzip.decompress(b64decode(part)) for part in parts)
    assert b"--keep_dtype=k.cfg" in content and b"/home/ann" not in content
