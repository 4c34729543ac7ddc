"""The weights of a large model stay in its file."""

import gc
import tracemalloc

import onnx
import pytest

import passlens
from benchmarks.numerics import matrix_chain
from passlens.analysis.numerics import elements
from passlens.io.onnx import reader
from tests.numerics.checking import summary_of


@pytest.fixture
def path(tmp_path, monkeypatch):
    monkeypatch.setattr(reader, "LARGE_FILE", 0)
    onnx.save(matrix_chain(megabytes=8, width=256), tmp_path / "m.onnx")
    return tmp_path / "m.onnx"


def test_they_are_read_and_written_after_the_file_is_gone(path):
    model, graph = onnx.load(path), passlens.load(path)
    path.unlink()
    assert passlens.to_onnx(graph).graph.initializer == model.graph.initializer
    last = model.graph.initializer[-1]
    assert graph.weights.load(last.name).tobytes() == last.raw_data


def test_a_file_that_was_changed_or_cut_is_not_misread(path):
    graph = passlens.load(path)
    path.write_bytes(path.read_bytes()[:-99_999])
    with pytest.raises(passlens.PassLensError, match="has changed since"):
        passlens.to_onnx(graph)
    with pytest.raises(passlens.PassLensError, match="truncated"):
        passlens.load(path)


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
    assert peak < path.stat().st_size * 0.75
