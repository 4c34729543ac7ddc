import json

from tests.cli.command import passlens
from tests.server.graphs import DUMP, write_dump, zipped_dump

FIRST, SECOND, *_ = DUMP


def test_an_archive_gives_its_default_lineage_and_names_the_others(tmp_path):
    (tmp_path / "job.zip").write_bytes(zipped_dump())
    summary = json.loads(passlens("timeline", tmp_path / "job.zip", "--json").stdout)
    assert (summary["status"], summary["steps"], summary["error"]) == ("done", 1, None)
    assert [(stage["name"], stage["casts"]) for stage in summary["passes"]] == [
        (FIRST, 0),
        (SECOND, 1),
    ]
    assert (summary["lineage"], summary["lineages"]) == ("graph_0", ["graph_0", "graph_1"])


def test_a_lineage_is_chosen_by_name_and_skipped_files_are_listed(tmp_path):
    folder = write_dump(tmp_path / "job")
    table = passlens("timeline", folder, "--lineage", "graph_1").stdout
    assert "graph_1_PreRunBegin" in table
    assert SECOND not in table
    assert "skipped notes.log" in table
    assert "did you mean" in passlens("timeline", folder, "--lineage", "graph1", status=2).stderr


def test_diff_names_the_nodes(tmp_path):
    folder = write_dump(tmp_path / "job")
    result = passlens("diff", folder / FIRST, folder / SECOND, "--json")
    assert json.loads(result.stdout) == {"added": ["cast"], "removed": [], "changed": ["tanh"]}
    assert passlens("diff", folder / SECOND, folder / FIRST).stdout.splitlines() == [
        "- cast (Cast)",
        "~ tanh (Tanh)",
        "0 added, 1 removed, 1 changed",
    ]
