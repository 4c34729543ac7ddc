"""Asking for the check, and giving it inputs: in Python, on the command line and over REST."""

import base64
import io

import numpy as np
import pytest

from passlens import PassLensError
from tests.cli.command import passlens
from tests.numerics.checking import summary_of
from tests.shared_files import ROOT

SQUARE = "x = Data() -> <f32[2]>\ny = Square(x) -> <f32[2]>\nout = NetOutput(y)\n"


def npy(array):
    file = io.BytesIO()
    np.save(file, array, allow_pickle=True)
    return file.getvalue()


@pytest.mark.parametrize(
    "value",
    [
        [1, 300],
        np.array([1, 300], ">f8"),
        npy(np.array([1, 300])),
        base64.b64encode(npy([1, 300])).decode(),
    ],
    ids=["lists", "big-endian", "bytes", "base64"],
)
def test_a_given_input_is_used(value):
    found = summary_of(SQUARE, {"inputs": {"x": value}}).results["numerics"]
    assert found["inputs"] == [{"name": "x", "source": "given", "dtype": "float32", "shape": [2]}]
    assert found["outputs"][0]["overflow"]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"inputs": {"xx": [1, 2]}}, "unknown input 'xx'"),
        ({"inputs": {"x": [1, 2, 3]}}, r"has the shape \[2\], but \[3\] was given"),
        ({"inputs": {"x": [[1], [2, 3]]}}, "rows of different lengths"),
        ({"inputs": {"x": ["a", "b"]}}, "only numbers"),
        ({"inputs": {"x": [1j, 2]}}, "complex"),
        ({"inputs": {"x": "values.npy"}}, "never a path"),
        ({"inputs": {"x": ROOT / "absent.npy"}}, "absent.npy, given for input 'x', cannot be read"),
        ({"inputs": {"x": b"PK\3\4"}}, "no .npy file"),
        ({"inputs": {"x": npy([1.0, 2.0])[:-3]}}, "damaged"),
        ({"inputs": {"x": npy(np.array([{}, {}]))}}, "pickled"),
        ({"seed": -1}, "seed must be"),
        ({"fp32_bound": float("nan")}, "fp32_bound must be"),
        ({"fp16bound": 1}, "did you mean 'fp16_bound'"),
    ],
)
def test_bad_options_are_refused_before_the_run(options, message):
    with pytest.raises(PassLensError, match=message):
        summary_of(SQUARE, options)


def test_an_integer_input_takes_only_what_it_can_hold():
    with pytest.raises(PassLensError, match="cannot hold"):
        summary_of(SQUARE.replace("f32", "i8"), {"inputs": {"x": [1, 300]}})


def test_the_command_line_names_step_pass_and_node():
    example = ROOT / "examples/faulty_passes/swapped_operands"
    flags = ["--plugin", f"{example}.py", "--passes", "swapped-operands", "--check-numerics"]
    result = passlens("run", f"{example}.pir", *flags, status=1)
    assert "step 2, swapped-operands, node 'rest': The step must be exact" in result.stderr
    assert "1 bit-exact" in result.stdout and "2 from the model" in result.stdout


def test_the_command_line_reads_an_input_file(tmp_path):
    (tmp_path / "square.pir").write_text(SQUARE)
    np.save(tmp_path / "x.npy", [1, 300])
    result = passlens("run", tmp_path / "square.pir", "--input", f"x={tmp_path / 'x.npy'}")
    assert "[overflow]" in result.stderr and "inputs: x given" in result.stdout


def test_rest_takes_values_and_no_path(server, tmp_path):
    (tmp_path / "square.pir").write_text(SQUARE)
    np.save(tmp_path / "x.npy", [1, 300])
    run = server.run(tmp_path / "square.pir", check_numerics={"inputs": {"x": [1, 300]}})
    assert [warning["code"] for warning in run["warnings"]] == ["overflow"]
    options = {"inputs": {"x": str(tmp_path / "x.npy")}}
    reply = server.api.post("/runs", json={"graph_id": run["graph_id"], "check_numerics": options})
    assert reply.status_code == 422 and "input 'x'" in reply.text
