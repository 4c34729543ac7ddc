"""Every released version's files still read, and nothing that it offered has gone."""

import json
import shutil
import sqlite3
from contextlib import closing

import pytest

import passlens
from passlens.io.graph_json import to_json
from passlens.io.trace_file import load_trace
from passlens_server.web.app import create_app
from tests.cli.command import passlens as command
from tests.released.promises import Promises
from tests.released.record import HERE, surfaces_without_plug_ins
from tests.released.rest_promises import rest_promises
from tests.server.running import Server, expect, refused

VERSIONS = sorted(path.name for path in HERE.glob("[0-9]*"))


@pytest.fixture(params=VERSIONS)
def released(request):
    return HERE / request.param


def read(path):
    return json.loads(path.read_text())


def only_keys_of(old, new):
    """`new` without the keys that were added since `old`."""
    if isinstance(old, dict) and isinstance(new, dict):
        return {key: only_keys_of(old[key], new[key]) for key in old if key in new}
    if isinstance(old, list) and isinstance(new, list) and len(old) == len(new):
        return list(map(only_keys_of, old, new))
    return new


def test_the_first_release_is_on_record():
    assert "0.1.0" in VERSIONS


def test_python_names_commands_and_settings_are_kept(released):
    for name, now in surfaces_without_plug_ins().items():
        assert Promises(**read(released / f"{name}.json")).broken_by(now) == []


def test_the_rest_api_is_kept(released):
    then = rest_promises(read(released / "openapi.json"))
    assert then.broken_by(rest_promises(create_app().openapi())) == []


def test_graph_and_trace_files_read_as_they_did(released):
    expected, trace = read(released / "graph.json"), load_trace(released / "trace.passlens")
    graphs = [passlens.load(released / name) for name in ("graph.json", "graph.pir")]
    assert only_keys_of(expected, json.loads(to_json(graphs[0]))) == expected
    for graph in (*graphs, trace.graph_at(len(trace.steps))):
        assert passlens.to_text(graph) == passlens.to_text(graphs[0])


def test_a_data_folder_gives_the_same_replies_and_its_runs_can_be_repeated(released, tmp_path):
    with Server(shutil.copytree(released / "data", tmp_path / "data")) as server:
        replies = read(released / "replies.json")
        for path, expected in replies.items():
            assert only_keys_of(expected, expect(server.api.get(path), 200)) == expected, path
        assert {run["kind"] for run in replies["/runs"]["items"]} == {"run", "import", "trace"}
        for run in replies["/runs"]["items"]:
            again = expect(server.api.post(f"/runs/{run['id']}/rerun"), 202)
            assert server.ended(again["id"])["status"] == "done"


def test_a_data_folder_from_a_newer_version_is_refused_by_name_and_untouched(released, tmp_path):
    folder = shutil.copytree(released / "data", tmp_path / "data")
    with closing(sqlite3.connect(folder / "passlens.db")) as database, database:
        database.execute("UPDATE alembic_version SET version_num = '0999'")

    def files():
        return {path: path.is_file() and path.read_bytes() for path in folder.rglob("*")}

    before = files()
    result = command("serve", "--no-browser", "--port", 0, "--data-dir", folder, status=2)
    assert "version 0999, from a newer PassLens" in result.stderr
    assert files() == before


@pytest.mark.parametrize(
    ("name", "mark", "route"),
    [
        ("graph.json", b'"passlens":', "/graphs"),
        ("graph.pir", b"version=", "/graphs"),
        ("trace.passlens", b"PASSLENS-TRACE ", "/runs/import"),
    ],
)
def test_a_file_from_a_newer_version_is_refused_by_name(released, server, name, mark, route):
    before, _, after = (released / name).read_bytes().partition(mark)
    newer = before + mark + b"99" + after.lstrip()
    problem = refused(server.api.post(route, files={"file": (name, newer)}), 422)
    assert (problem["file"], "newer PassLens" in problem["detail"]) == (name, True)
