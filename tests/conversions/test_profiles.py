import csv
from collections import defaultdict

import pytest

import passlens
from passlens import PassLensError
from passlens.analysis.explain import read_profile
from tests.shared_files import shared

GRAPH = """
x = Data() -> <f32[1,16,8,8]>
narrow = Cast(x) -> <f16[1,16,8,8]>
pack = TransData(narrow) -> <f16[1,16,8,8] @ NC1HWC0>
relu = Relu(pack<@ NC1HWC0>) -> <f16[1,16,8,8] @ NC1HWC0>
"""
TABLE = """Step Id,Op Name,OP Type,Task Duration(us)
1,narrow,Cast,1.5
1,pack,TransData,1200.25
1,别的,Add,7
2,narrow,Cast,2.5
2,pack,TransData,1300.25
2,别的,Add,9
"""


def explained(tmp_path, content):
    (tmp_path / "times.csv").write_bytes(content)
    return passlens.explain(passlens.from_text(GRAPH), profile=tmp_path / "times.csv")


def test_a_guessed_encoding_is_reported(tmp_path):
    assert explained(tmp_path, TABLE.encode()).profile.warnings == []
    profile = explained(tmp_path, TABLE.encode("gbk")).profile
    assert [timing.name for timing in profile.unmatched] == ["别的"]
    assert "read as GB18030" in profile.warnings[0]


def test_a_row_without_a_duration_is_reported(tmp_path):
    profile = explained(tmp_path, TABLE.replace("2.5", "N/A").encode()).profile
    assert profile.warnings == ["Left out: 1 row with no duration, the first on line 5."]


def test_steps_are_averaged_time_ranks_and_strays_are_reported(tmp_path):
    assert passlens.explain(passlens.from_text(GRAPH)).conversions[0].node == "narrow"
    explanation = explained(tmp_path, TABLE.encode())
    assert explanation.cost == "measured"
    times = [(row.node, row.time_us) for row in explanation.conversions]
    assert times == [("pack", 1250.25), ("narrow", 2.0)]
    assert [(it.name, it.time_us) for it in explanation.profile.unmatched] == [("别的", 8.0)]


@pytest.mark.parametrize(
    "content",
    [
        TABLE.replace("\n", "\r\n").encode("utf-8-sig"),
        TABLE.replace(",", "\t").encode("utf-16"),
        TABLE.replace(",", ";").replace(".", ",").encode(),
        ("sep=;\n" + TABLE.replace(",", ";")).encode(),
        TABLE.replace("1200.25", '"1,200.25"').replace("1300.25", '"1,300.25"').encode(),
        TABLE.replace("Op Name", "NAME").replace("Task Duration", "duration ").encode(),
        "\n".join(",".join(line.split(",")[::-1]) for line in TABLE.splitlines()).encode(),
        (TABLE + ",,,\n,,,\n").encode(),
        TABLE.replace("(us)", "\uff08us\uff09").replace("1.5", "\uff11\uff0e\uff15").encode(),
    ],
    ids=[
        "bom",
        "utf-16",
        "decimal-comma",
        "sep",
        "thousands",
        "case",
        "order",
        "blank-rows",
        "wide",
    ],
)
def test_a_table_as_a_spreadsheet_saves_it_reads_the_same(tmp_path, content):
    assert explained(tmp_path, content) == explained(tmp_path, TABLE.encode())


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"", "times.csv"),
        (b"a,b\n1,2\n", "found no header"),
        (b"PK\x03\x04", "save the table as CSV"),
        (TABLE.replace("2.5", "slow").encode(), "line 5.*'slow'"),
        (TABLE.replace("1.5", "1,5").encode(), "line 2.*5 cells"),
        (b'Name,Duration(us)\npack,"1,200"\n', "decimals or thousands"),
    ],
)
def test_a_bad_table_is_refused_with_its_cause(tmp_path, content, cause):
    with pytest.raises(PassLensError, match=cause):
        explained(tmp_path, content)


@pytest.mark.parametrize("name", ["kernel_details_level0", "kernel_details_level1", "op_summary"])
def test_a_real_table_gives_each_ops_mean_time_in_a_step(name):
    path = shared(f"samples/profiles/{name}.csv")
    times = defaultdict(lambda: defaultdict(float))
    with path.open(encoding="utf-8-sig") as file:
        for row in csv.DictReader(file):
            duration = row.get("Duration(us)") or row["Task Duration(us)"]
            times[row.get("Name") or row["Op Name"]][row["Step Id"]] += float(duration)
    count = len({step for steps in times.values() for step in steps})
    expected = {op: sum(steps.values()) / count for op, steps in times.items()}
    found = defaultdict(float)
    for task in read_profile(path).tasks:
        found[task.name] += task.time_us
    assert found == pytest.approx(expected, abs=1e-3)
