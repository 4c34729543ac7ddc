from tests.server.running import expect, refused
from tests.shared_files import ROOT

CONCAT = ROOT / "examples/concat.pir"


def what_if(server, path, **options):
    started = expect(server.api.post(f"{path}/what-if", json=options), 202)
    run = server.ended(started["id"])
    server.ended(run["parent"])
    return run, server.get(f"/runs/{run['id']}/comparison", against=run["parent"])


def test_a_remedy_is_tried_on_a_run_and_on_a_compiled_graph(server):
    run = server.run(CONCAT)
    dearest = server.get(f"/runs/{run['id']}/conversions")["conversions"][0]
    compiled = server.upload(server.get(f"/runs/{run['id']}/graph"))
    inferred = server.get(f"/graphs/{compiled}/conversions")["conversions"][0]
    assert (inferred["node"], inferred["culprit"]) == (dearest["node"], "joined")
    for path in (f"/runs/{run['id']}", f"/graphs/{compiled}"):
        _, comparison = what_if(server, path, **dearest["trial"])
        assert comparison["saved_bytes"] == dearest["saving"] > 0
        assert len(comparison["gone"]) == 3


def test_a_fork_repeats_the_steps_before_it(server):
    run = server.run(CONCAT)
    fork, comparison = what_if(server, f"/runs/{run['id']}", fork_step=3, pins={"out": ":float16"})
    old, new = (server.get(f"/runs/{it['id']}/steps", limit=3)["items"] for it in (run, fork))
    assert old == new
    assert [row["op"] for row in comparison["gone"]] == ["Cast"]


def test_a_profile_is_joined_and_a_bad_one_is_refused(server):
    path = f"/runs/{server.run(CONCAT)['id']}/conversions"
    cheapest = server.get(path)["conversions"][-1]["node"]
    table = f"Name,Duration(us)\n{cheapest},12.5\nstray,1\n"
    joined = expect(server.api.post(path, files={"file": ("k.csv", table)}), 200)
    assert joined["conversions"][0]["node"] == cheapest
    assert [it["name"] for it in joined["profile"]["unmatched"]] == ["stray"]
    assert (
        "k.csv" in refused(server.api.post(path, files={"file": ("k.csv", "a,b")}), 422)["detail"]
    )
