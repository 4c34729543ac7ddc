"""The check reads a large weight when it needs it, and does not keep it."""

import gc
import tracemalloc

import onnx
import pytest

import passlens
from benchmarks.models import matrix_chain
from passlens.analysis.numerics import elements
from tests.numerics.checking import summary_of


@pytest.fixture
def path(tmp_path):
    onnx.save(matrix_chain(megabytes=8, width=256), tmp_path / "m.onnx", save_as_external_data=True)
    return tmp_path / "m.onnx"


@pytest.mark.slow
def test_the_check_never_holds_them_all(path, monkeypatch):
    monkeypatch.setattr(elements, "RECENT_BYTES", 1 << 20)
    options = {"passes": "select-kernels", "precision": "force-fp16"}
    summary_of(passlens.load(path), **options)  # Loads the kernel tables.
    gc.collect()
    tracemalloc.start()
    try:
        summary = summary_of(passlens.load(path), **options)
        peak = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
    assert summary.results["numerics"]["outputs"][0]["error"] < 0.05
    assert peak < 6e6
