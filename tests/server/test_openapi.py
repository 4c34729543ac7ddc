import json
import subprocess
import sys
from pathlib import Path

from passlens_server.web.app import create_app
from tests.server.graphs import PASSES, conv_chain
from tests.server.running import Server
from tests.shared_files import ROOT

RENEW = "python -m passlens_server.web.openapi > docs/openapi.json"
CHECKS = (
    "not_a_server_error,status_code_conformance,content_type_conformance,"
    "response_schema_conformance"
)
# Most requests name a graph and a run that exist, so that real replies are checked as well as 404s.
CONFIG = """
[[operations]]
include-path-regex = "^/api/v1/graphs/"
exclude-method = "DELETE"
parameters = {{ "path.id" = "{graph_id}" }}

[[operations]]
include-path-regex = "^/api/v1/runs/.id"
exclude-method = "DELETE"
parameters = {{ "path.id" = "{id}", "path.n" = 1 }}

[[operations]]
include-name = "POST /api/v1/runs"
parameters = {{ "body.graph_id" = "{graph_id}" }}
"""


def test_the_committed_document_is_current():
    committed = json.loads((ROOT / "docs/openapi.json").read_text())
    assert create_app().openapi() == committed, f"renew it: {RENEW}"


def test_schemathesis_finds_no_server_error_and_no_reply_outside_the_document(tmp_path):
    with Server(tmp_path / "data") as server:
        run = server.run(conv_chain(2), passes=PASSES)
        (tmp_path / "schemathesis.toml").write_text(CONFIG.format(**run))
        command = [Path(sys.executable).with_name("schemathesis"), "run"]
        command += [f"{server.url}/openapi.json", "--checks", CHECKS, "--seed", "1"]
        command += ["--phases", "fuzzing", "--max-examples", "12", "--suppress-health-check", "all"]
        command += ["--request-timeout", "120", "--generation-database", "none"]
        result = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
    assert result.returncode == 0, result.stdout + result.stderr
    served = {entry["path"] for entry in server.logged() if entry.get("status") == 200}
    assert f"/api/v1/runs/{run['id']}/steps/1" in served
