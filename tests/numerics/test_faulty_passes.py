"""Each faulty example is caught at its second step, and passes once it is fixed."""

import ast
import re

import pytest

import passlens
from tests.numerics.checking import summary_of
from tests.shared_files import ROOT

FOLDER = ROOT / "examples/faulty_passes"
CULPRITS = {
    "wrong_permutation": "flip",
    "swapped_nz": "ReFormat_12",
    "dropped_transdata": "pack_image",
    "transpose_through_broadcast": "shifted",
    "lossy_round_trip": "widen_again",
    "swapped_operands": "rest",
}


@pytest.fixture(autouse=True)
def unload_plugins():
    yield
    passlens.load_plugins([])


def checked(name, plugin, check_numerics=True):
    passlens.load_plugins([plugin])
    graph = passlens.load(FOLDER / f"{name}.pir")
    return summary_of(graph, check_numerics, passes=name.replace("_", "-"), verify_each=True)


@pytest.mark.parametrize("name", CULPRITS)
def test_the_fault_is_caught_at_its_step_and_by_nothing_else(name):
    assert checked(name, FOLDER / f"{name}.py", check_numerics=False).status == "done"
    for seed in range(3):
        summary = checked(name, FOLDER / f"{name}.py", {"seed": seed})
        error = summary.error
        assert (error.step, error.pass_name) == (2, name.replace("_", "-"))
        assert error.node == CULPRITS[name] and "must be exact" in error.message
        assert summary.results["numerics"]["steps"]["identical"] == 1


@pytest.mark.parametrize("name", CULPRITS)
def test_the_mended_pass_raises_no_alarm(name, tmp_path):
    source, count = re.subn(r"= .*  # Right:", "=", (FOLDER / f"{name}.py").read_text())
    (tmp_path / "fixed.py").write_text(source)
    summary = checked(name, tmp_path / "fixed.py")
    assert count == 1 and summary.status == "done" and summary.steps
    assert summary.results["numerics"]["steps"]["unchecked"] == 0


def test_the_examples_use_only_the_public_api():
    assert {path.stem for path in FOLDER.glob("*.py")} == CULPRITS.keys()
    for path in FOLDER.glob("*.py"):
        for node in ast.walk(ast.parse(path.read_text())):
            if isinstance(node, ast.ImportFrom) and node.module.startswith("passlens"):
                assert {alias.name for alias in node.names} <= set(passlens.__all__)
                assert node.module == "passlens"
