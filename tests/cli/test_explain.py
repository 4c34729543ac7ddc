import csv
import json
import re
import shlex

import pytest

from tests.cli.command import passlens
from tests.shared_files import ROOT, shared

CONCAT = ROOT / "examples/concat.pir"
CONTRACT = {"node", "op", "bytes", "runtime", "pass", "culprit", "cause", "evidence", "remedy"}


def explained(*arguments):
    return json.loads(passlens("explain", *arguments, "--json").stdout)


def test_a_dump_names_the_stage_that_inserted_each_conversion():
    report = explained(shared("samples/ge/hpa"))
    assert all(row.keys() >= CONTRACT for row in report["conversions"])
    assert {row["pass"] for row in report["conversions"]} == {
        "ge_proto_00023_mergedComputeGraph.txt"
    }
    assert (report["culprits"][0]["node"], report["culprits"][0]["conversions"]) == ("concat", 4)


def test_the_printed_remedy_saves_what_it_says():
    plain = explained(CONCAT, "--pipeline", "ge")
    text = passlens("explain", CONCAT, "--pipeline", "ge").stdout
    tried = explained(CONCAT, *shlex.split(text.split("Try:")[1].splitlines()[0], comments=True))
    saving = plain["conversions"][0]["saving"]
    assert saving == plain["runtime_bytes"] - tried["runtime_bytes"] == 2 * 64 * 64 * 272
    assert tried["what_if"]["saved_bytes"] == saving
    assert (len(tried["what_if"]["gone"]), tried["what_if"]["new"]) == (3, [])


def test_the_budget_fails_only_above_the_total():
    total = explained(CONCAT, "--pipeline", "ge")["runtime_bytes"]
    passlens("explain", CONCAT, "--pipeline", "ge", "--budget", total)
    result = passlens("explain", CONCAT, "--pipeline", "ge", "--budget", total - 1, status=1)
    assert "over the budget" in result.stderr


def test_a_name_is_no_formula_in_the_csv(tmp_path):
    model, table = tmp_path / "model.pir", tmp_path / "out.csv"
    model.write_text(CONCAT.read_text().replace("joined", '"=cmd()"'))
    passlens("explain", model, "--pipeline", "ge", "--csv", table)
    rows = list(csv.DictReader(table.read_text("utf-8-sig").splitlines()))
    assert rows[0]["culprit"] == "'=cmd()"
    assert not any(cell.startswith("=") for row in rows for cell in row.values())


def test_a_pin_on_no_node_is_bad_usage():
    assert "'joined'" in passlens("explain", CONCAT, "--pin", "joind=NCHW", status=2).stderr


@pytest.mark.parametrize(
    ("shape", "flags", "unknown", "why"),
    [
        ("-1", ["--pipeline", "ge"], "dynamic", "--shape"),
        ("1", [], "not-planned", "--pipeline"),
        ("1", ["--passes", "infer-shapes,select-kernels"], "not-planned", "--pipeline"),
    ],
)
def test_a_budget_that_cannot_be_checked_fails(tmp_path, shape, flags, unknown, why):
    model = tmp_path / "model.pir"
    model.write_text(re.sub(r"\[1,(\d+),64,64\]", rf"[{shape},\1,64,64]", CONCAT.read_text()))
    result = passlens("explain", model, *flags, "--budget", 10**9, status=1)
    assert "the budget cannot be checked" in result.stderr and why in result.stderr.splitlines()[-1]
    assert not re.search(r"\b0 (B|bytes|conversions)", result.stdout)
    report = explained(model, *flags)
    assert (report["total_bytes"], report["unknown"]) == (None, unknown)
    assert all(group["bytes"] is None for group in report["groups"])
