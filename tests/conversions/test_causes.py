"""One small graph for each cause: `causes/<code>.pir`.

Its `# key = value` lines are TOML: the options of the `run` to explain (without them, the graph is
explained as it is), the `culprit`, a part of the `cause`, the whole `remedy`, and `needed`.
With `has_flag = false`, the remedy goes on to say that no atc flag achieves it.
"""

import re
import tomllib
from pathlib import Path

import pytest

import passlens
from passlens.analysis.explain.wording.registry import WORDINGS
from passlens.conversions.codes import Cause
from tests.shared_files import ROOT

CASES = Path(__file__).parent / "causes"


@pytest.mark.parametrize("code", [code.value for code in Cause])
def test_a_cause_has_its_culprit_and_its_remedy(code):
    text = (CASES / f"{code}.pir").read_text()
    case = tomllib.loads("\n".join(re.findall(r"^# (.*)", text, re.MULTILINE)))
    graph = passlens.from_text(text)
    rows = passlens.explain(passlens.run(graph, **case["run"]) if "run" in case else graph)
    found = [row for row in rows.conversions if (row.code, row.culprit) == (code, case["culprit"])]
    assert found, [(row.code, row.culprit, row.cause) for row in rows.conversions]
    for row in found:
        assert case["cause"] in row.cause
        ending = "" if case.get("has_flag", True) else " No atc flag removes this conversion."
        assert (row.remedy, row.needed) == (case["remedy"] + ending, case.get("needed", False))


def test_the_sentences_the_cases_and_the_manual_have_exactly_the_codes():
    assert set(WORDINGS) == set(Cause)
    section = (ROOT / "docs/conversions.md").read_text().split("## Causes")[1].split("\n## ")[0]
    cells = re.findall(r"^\| (`.*?) \|", section, re.MULTILINE)
    assert sorted(re.findall(r"`(.*?)`", " ".join(cells))) == sorted(Cause)
    assert sorted(path.stem for path in CASES.iterdir()) == sorted(Cause)
