"""Record what this version promises: `python -m tests.released.record`, once for each release.

It writes the folder named after the version. Never record a version again once it is out.
"""

import json
import shutil
import subprocess
import sys
import tempfile
from dataclasses import asdict
from importlib.metadata import version
from pathlib import Path

import passlens
from passlens_server.web.app import create_app
from tests.released import promises
from tests.server.graphs import DUMP
from tests.server.running import Server, expect
from tests.shared_files import ROOT

HERE = Path(__file__).parent
MODEL = ROOT / "examples/insert-transdata.pir"
ONNX_MODEL = ROOT / "examples/detector.onnx"
ATC = "--soc_version=Ascend310B4 --input_shape=images:1,3,256,256"
PASSES = ["select-kernels", "insert-transdata", "eliminate-redundant"]


def surfaces():
    return {
        "python": promises.python_promises(),
        "commands": promises.command_promises(),
        "names": promises.name_promises(),
    }


def surfaces_without_plug_ins():
    """From a new process, since tests register passes of their own."""
    code = f"import json, {__spec__.name} as r; print(json.dumps(r.surfaces(), default=vars))"
    found = json.loads(subprocess.check_output([sys.executable, "-c", code], cwd=ROOT))
    return {name: promises.Promises(**each) for name, each in found.items()}


def record(folder):
    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir()
    _write(folder / "openapi.json", create_app().openapi())
    for name, surface in surfaces().items():
        _write(folder / f"{name}.json", asdict(surface))
    trace = passlens.run(MODEL, passes=PASSES).finish()
    graph = trace.graph_at(len(trace.steps))
    for name in ("graph.json", "graph.pir"):
        passlens.save(graph, folder / name)
    with tempfile.TemporaryDirectory() as scratch:
        with Server(Path(scratch, "data")) as server:
            _write(folder / "replies.json", _use(server, folder / "trace.passlens"), indent=None)
        shutil.copytree(server.data_dir / "items", folder / "data/items")
        assert not (server.data_dir / "passlens.db-wal").exists()
        shutil.copyfile(server.data_dir / "passlens.db", folder / "data/passlens.db")


def _use(server, trace_file):
    """Store one run of each kind, and give the replies by path."""
    run = server.run(MODEL, passes=PASSES)
    trace_file.write_bytes(server.api.get(f"/runs/{run['id']}/export").content)
    expect(server.import_files({trace_file.name: trace_file.read_bytes()}), 202)
    expect(server.import_files(DUMP), 202)
    expect(server.api.post(f"/runs/{run['id']}/what-if", json={"precision": "keep"}), 202)
    fixing = server.api.post(f"/graphs/{server.upload(ONNX_MODEL)}/fix", json={"atc": ATC})
    fix_id = expect(fixing, 202)["id"]
    runs = [server.ended(each["id"]) for each in server.get("/runs")["items"]]
    paths = ["/graphs", "/runs", f"/graphs/{run['graph_id']}/content", f"/runs/{fix_id}/fix"]
    for each in runs:
        parts = ["steps", "counts", "declines", "rules", f"graph?step={each['steps'] // 2}"]
        paths += [f"/runs/{each['id']}/{part}" for part in parts]
    return {path: expect(server.api.get(path), 200) for path in paths}


def _write(path, value, indent=1):
    path.write_text(json.dumps(value, indent=indent) + "\n")


if __name__ == "__main__":
    record(HERE / version("passlens"))
