"""The benchmarks' generated model, and what they do in a clone that has no real files."""

import re
from collections import Counter

import numpy as np
import onnx
import pytest

from benchmarks import dump_reading, fidelity
from benchmarks.inputs import COMPILED_MODELS
from benchmarks.models import generated_model
from benchmarks.numerics import session_for
from tests.shared_files import ROOT


@pytest.mark.parametrize("shared_mask", [True, False])
@pytest.mark.parametrize("nodes", [1, 29, 30, 31, 400])
def test_a_generated_model_is_valid_and_has_the_size_asked_for(nodes, shared_mask):
    model = generated_model(nodes, shared_mask=shared_mask)
    onnx.checker.check_model(model, full_check=True)
    assert len({node.name for node in model.graph.node}) == len(model.graph.node) == nodes
    assert model == generated_model(nodes, shared_mask=shared_mask)
    session, random = session_for(model), np.random.default_rng(0)
    inputs = {each.name: random.random(each.shape, np.float32) for each in session.get_inputs()}
    assert session.run(None, inputs)[0].std() > 0.01


@pytest.mark.parametrize(("shared_mask", "readers"), [(True, [10]), (False, [1] * 10)])
def test_one_mask_feeds_every_layer_or_each_has_its_own(shared_mask, readers):
    graph = generated_model(300, shared_mask=shared_mask).graph
    masks = Counter(name for node in graph.node for name in node.input if name.endswith("mask"))
    assert list(masks.values()) == readers


def test_a_missing_real_file_is_named_and_skipped(tmp_path, capsys):
    fidelity.main(tmp_path)
    assert dump_reading.main(tmp_path) == 0
    lines = capsys.readouterr().out.splitlines()
    assert all(line.startswith("Skipped: needs") for line in lines)
    assert all(any(file in line for line in lines) for file in COMPILED_MODELS.values())


def test_benchmarks_do_not_import_tests():
    for path in (ROOT / "benchmarks").glob("*.py"):
        assert not re.search(r"^\s*(from|import) tests\b", path.read_text(), re.M), path.name
