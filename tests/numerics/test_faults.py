"""What is no fault of a pass is not reported as one."""

import numpy as np
import pytest

from benchmarks.numerics import loaded
from passlens.analysis.numerics import comparison, operations
from passlens.analysis.numerics.elements import rounded
from passlens_server.problems import OutOfTime
from tests.numerics import random_ops
from tests.numerics.checking import one_step, outcome, summary_of

GRAPH = "x = Data() -> <f32[4]>\ny = Abs(x) -> <f32[4]>\nout = NetOutput(y)\n"


def step_with(monkeypatch, kernel):
    """A step that makes y a Relu, which has this kernel."""
    real = operations.kernel_for
    monkeypatch.setattr(
        operations, "kernel_for", lambda g, n: kernel if n.op == "Relu" else real(g, n)
    )
    return one_step(GRAPH, lambda rewriter, graph: rewriter.update(graph["y"], op="Relu"))


def raising(error):
    def kernel(*_):
        raise error

    return kernel


@pytest.mark.parametrize("kernel", [raising(ValueError("a bug")), lambda site, x: x[:2]])
def test_a_faulty_kernel_leaves_the_step_unchecked(monkeypatch, kernel):
    assert outcome(step_with(monkeypatch, kernel)) == "unchecked"


def test_a_faulty_comparison_leaves_the_step_unchecked(monkeypatch):
    monkeypatch.setattr(comparison, "differences", raising(KeyError("a bug")))
    assert outcome(step_with(monkeypatch, lambda site, x: x)) == "unchecked"


@pytest.mark.parametrize(
    ("limit", "words"), [(OutOfTime("too slow"), "too slow"), (MemoryError(), "not enough memory")]
)
def test_a_limit_ends_the_run_without_blame(monkeypatch, limit, words):
    wrapped = TypeError("from a library")
    wrapped.__cause__ = limit
    for error in (limit, wrapped):
        message = step_with(monkeypatch, raising(error)).error.message
        assert words in message and "no fault of this step" in message


def test_an_interrupt_passes_through(monkeypatch):
    with pytest.raises(KeyboardInterrupt):
        step_with(monkeypatch, raising(KeyboardInterrupt()))


@pytest.mark.parametrize("shape", [["n", 16, 8], [1, 16, "w"], ["n", 16, "w"]])
@pytest.mark.parametrize("op", ["Conv", "ConvTranspose", "MaxPool", "AveragePool"])
@pytest.mark.parametrize("pipeline", ["ge", "mindspore"])
def test_a_window_of_rank_3_with_an_unknown_dim_is_checked(op, shape, pipeline):
    weights = [np.full((16, 16, 3), 0.1, "f")] * op.startswith("Conv")
    model = random_ops.model_of(op, 18, shape, weights, {"kernel_shape": [3], "pads": [1, 1]})
    summary = summary_of(loaded(model), pipeline=pipeline)
    assert summary.error is None
    report = summary.results["numerics"]
    assert not report["unchecked"] and report["outputs"][0]["error"] < 1e-2


def test_rounding_to_float16_gives_the_bits_that_numpy_gives():
    halves = np.arange(0x7C00, dtype="u2").view("f2").astype("f")
    ties = (halves[:-1] + halves[1:]) / 2
    near = np.concatenate([halves, ties, np.nextafter(ties, 0), np.nextafter(ties, np.inf)])
    values = np.concatenate([near, -near, [65519, 65520, np.inf, np.nan]], dtype="f")
    with np.errstate(over="ignore"):
        assert (
            rounded(values, np.dtype("f2")).tobytes() == values.astype("f2").astype("f").tobytes()
        )
