import io
import tarfile

import pytest

from tests.server.graphs import DUMP, ge_stage, zipped_dump
from tests.server.running import expect, refused
from tests.shared_files import shared

FIRST, SECOND, *_ = DUMP
IN_FOLDER = {f"job/{name}": content for name, content in DUMP.items()}


def imported(server, files, **parameters):
    return server.ended(expect(server.import_files(files, **parameters), 202)["id"])


@pytest.mark.parametrize(
    ("files", "name"), [(IN_FOLDER, "job"), ({"job.zip": zipped_dump()}, "job.zip")]
)
def test_a_dump_becomes_one_run_for_each_lineage(service, files, name):
    before = service.stored_ids()
    run = imported(service, files)
    assert (run["status"], run["kind"], run["name"]) == ("done", "import", name)
    assert [(stage["name"], stage["steps"], stage["casts"]) for stage in run["passes"]] == [
        (FIRST, 0, 0),
        (SECOND, 1, 1),
    ]
    assert service.get(f"/runs/{run['id']}/steps/1")["added"] == ["cast"]
    assert [skipped["file"] for skipped in run["skipped"]] == ["job/notes.log"]
    assert [lineage["name"] for lineage in run["lineages"]] == ["graph_0", "graph_1"]
    other = service.ended(run["lineages"][1]["id"])
    nodes = service.get(f"/runs/{other['id']}/graph")["nodes"]
    assert (other["lineage"], [node["name"] for node in nodes]) == ("graph_1", ["x", "relu"])
    assert service.stored_ids() - before == {run["id"], other["id"]}


def test_a_dump_can_be_read_again_after_its_first_runs_are_gone(server):
    run = imported(server, DUMP)
    steps = server.get(f"/runs/{run['id']}/steps")
    again = expect(server.api.post(f"/runs/{run['id']}/rerun"), 202)
    for lineage in run["lineages"]:
        expect(server.api.delete(f"/runs/{lineage['id']}"), 204)
    assert [server.ended(each["id"])["status"] for each in again["lineages"]] == ["done", "done"]
    assert server.get(f"/runs/{again['id']}/steps") == steps


def test_bookkeeping_is_a_change_only_on_request(server):
    moved = DUMP[FIRST].replace(b'type: "Relu"\n', b'type: "Relu"\n    stream_id: 3\n')
    files = {FIRST: DUMP[FIRST], SECOND: moved}
    assert imported(server, files)["steps"] == 0
    assert imported(server, files, bookkeeping=True)["steps"] == 1


def test_an_unreadable_stage_does_not_lose_the_rest(server):
    third = SECOND.replace("00000002", "00000003")
    run = imported(server, {FIRST: ge_stage("Relu"), SECOND: b"\0\1", third: ge_stage("Tanh")})
    assert (run["status"], len(run["passes"])) == ("done", 3)
    assert [warning["code"] for warning in run["warnings"]] == ["unreadable-stage"]
    assert server.get(f"/runs/{run['id']}/graph")["nodes"][-1]["name"] == "tanh"


@pytest.mark.parametrize(
    ("files", "cause"),
    [
        ({"notes.log": b"words"}, "found no graph"),
        ({"job.zip": zipped_dump()[:200]}, "job.zip"),
        ({f"../{FIRST}": DUMP[FIRST]}, "outside"),
    ],
    ids=["no-graph", "cut-archive", "path"],
)
def test_what_is_no_dump_is_refused_and_leaves_nothing(server, files, cause):
    before = server.stored_ids()
    assert cause in refused(server.import_files(files), 422)["detail"]
    assert server.stored_ids() <= before


def test_a_link_in_an_archive_is_not_followed(server, tmp_path):
    (tmp_path / "private").write_bytes(ge_stage("Private"))
    buffer, link = io.BytesIO(), tarfile.TarInfo(FIRST)
    link.type, link.linkname = tarfile.SYMTYPE, str(tmp_path / "private")
    with tarfile.open(fileobj=buffer, mode="w:gz") as archive:
        archive.addfile(link)
    problem = refused(server.import_files({"job.tgz": buffer.getvalue()}), 422)
    assert "found no graph" in problem["detail"]


def test_a_real_compile_has_its_stages_and_counts(server):
    files = {path.name: path.read_bytes() for path in shared("samples/ge/hpa").iterdir()}
    run = imported(server, files)
    counts = [(stage["transdata"], stage["casts"]) for stage in run["passes"]]
    assert (len(counts), counts[22], counts[23]) == (37, (31, 52), (6, 2))
    assert server.get(f"/runs/{run['id']}/counts")["transdata"][-1] == counts[-1][0]


def test_gaps_and_twins_reach_a_stored_run(server):
    twin = SECOND.replace("ge_proto", "ge_readable")
    lines = b'graph("g"):\n  %x : [#users=1] = Node[type=Data] ()\n'
    files = {FIRST: DUMP[FIRST], SECOND: DUMP[SECOND][:-60], twin: lines}
    files["ge_proto_00000009_graph_0_Last.txt"] = DUMP[FIRST]
    run = imported(server, files)
    again = server.ended(expect(server.api.post(f"/runs/{run['id']}/rerun"), 202)["id"])
    assert {"twin-read", "missing-stages"} <= {each["code"] for each in run["warnings"]}
    assert again["warnings"] == run["warnings"]
