"""Runs are related by stored data, so renaming one changes nothing."""

import shutil

from tests.server.running import Server, expect, refused
from tests.shared_files import ROOT


def what_if(server, run_id, **options):
    return expect(server.api.post(f"/runs/{run_id}/what-if", json=options), 202)


def rename(server, run_id, name):
    expect(server.api.patch(f"/runs/{run_id}", json={"name": name}), 200)


def test_a_dumps_baseline_is_found_whatever_its_name_in_a_released_data_folder(tmp_path):
    folder = shutil.copytree(ROOT / "tests/released/0.1.0/data", tmp_path / "data")
    with Server(folder) as server:
        dump = next(r for r in server.get("/runs")["items"] if r["kind"] == "import" and r["steps"])
        baseline = what_if(server, dump["id"], precision="keep")["parent"]
        rename(server, baseline, "mine (replanned from step 0)")
        assert what_if(server, dump["id"], target="ascend310")["parent"] == baseline
        assert what_if(server, dump["id"], fork_step=0)["parent"] != baseline


def test_a_what_if_is_named_after_the_original_and_gives_its_options(server):
    run = server.run(ROOT / "examples/concat.pir")
    rename(server, run["id"], "a (what if: b)")
    first = what_if(server, run["id"], optimize=True, skip="cse")
    second = what_if(server, first["id"], pins={"out": "f16"})
    assert second["name"] == "a (what if: b) (what if: pins)"
    options = server.get(f"/runs/{second['id']}/options")
    assert (options["optimize"], options["skip"]) == (True, ["cse"])
    assert options["pins"] == {"out": ":float16"}
    again = expect(server.api.post("/runs", json={"graph_id": run["graph_id"], **options}), 202)
    assert again["settings"] == second["settings"]
    wrong = server.api.post(f"/runs/{run['id']}/what-if", json={"check_numerics": {"seed": "x"}})
    assert refused(wrong, 422)["field"] == "check_numerics.seed"
