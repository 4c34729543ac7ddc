"""Verifying and explaining a profile, by command and over REST."""

import json
import tomllib

import passlens
from tests.cli.command import passlens as command
from tests.server.running import expect, refused
from tests.verify.compiles import PACKED_CONCAT, compiled, model, profile

CONTRACT = {"real", "predicted", "matched", "f1", "missed", "extra"}


def test_the_command_prints_the_contract_and_learns(tmp_path):
    ours, real, learnt = (tmp_path / name for name in ("model.pir", "real.json", "mine.toml"))
    passlens.save(model(), ours)
    passlens.save(compiled(model(), target="ascend310b"), real)
    words = ("verify", ours, "--against", real, "--target")
    report = json.loads(command(*words, "ascend310", "--learn", learnt, "--json").stdout)
    assert report.keys() >= CONTRACT <= report["casts"].keys()
    assert (report["real"], report["predicted"], report["matched"]) == (2, 5, 2)
    assert "No difference." in command(*words, learnt).stdout


def test_no_total_is_zero_for_a_profile_that_tells_none(tmp_path):
    passlens.save(model(), tmp_path / "model.pir")
    (tmp_path / "p.csv").write_text("Name,Duration(us)\ntrans_TransData_1,5\nstranger,7\n")
    alone = command("explain", tmp_path / "p.csv").stdout
    assert "an unknown number of bytes" in alone
    assert "take 5.0 of 12.0 us" in alone
    words = ("explain", tmp_path / "model.pir", "--pipeline", "ge", "--profile", tmp_path / "p.csv")
    assert "their time is not known" in command(*words).stdout


def test_a_graph_and_a_run_are_verified_over_rest(server, tmp_path):
    passlens.save(model(), tmp_path / "model.pir")
    files = {"file": ("p.csv", profile(tmp_path / "p.csv", PACKED_CONCAT).read_bytes())}
    run = server.run(tmp_path / "model.pir", target="ascend310")
    stored = server.stored_ids()
    of_run, of_graph = f"/runs/{run['id']}/verification", f"/graphs/{run['graph_id']}/verification"
    assert len(expect(server.api.post(of_run, files=files), 200)["extra"]) == 3
    on_310b = server.api.post(of_graph, files=files, params={"target": "Ascend310B4"})
    assert expect(on_310b, 200)["f1"] == 1
    learnt = server.api.post(of_run, files=files, params={"format": "toml"})
    assert tomllib.loads(learnt.text)["based_on"] == "ascend310"
    refused(server.api.post(of_run, files={"file": ("x.om", b"nothing")}), 422)
    alone = expect(server.api.post("/profiles/conversions", files=files), 200)
    assert [row["time_us"] for row in alone["conversions"]] == [15, 10]
    assert server.stored_ids() == stored
