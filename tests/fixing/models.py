"""Small models to fix, and the checks that every fixed folder must pass."""

import json
import os
import subprocess
import sys
from contextlib import chdir

import numpy as np
import onnx

import passlens
from benchmarks.numerics import session_for
from tests.shared_files import ROOT

DETECTOR = ROOT / "examples/detector.onnx"
CHIP = "--soc_version=Ascend310B4"
ONE_IMAGE = f"{CHIP} --input_shape=images:1,3,256,256"


def parsed(signature, body, opset=17, **weights):
    """A model from ONNX's text form. A weight is an array, or a shape to fill at random."""
    header = f'<ir_version: 8, opset_import: ["" : {opset}]> model {signature}'
    model, random = onnx.parser.parse_model(f"{header} {{ {body} }}"), np.random.default_rng(0)
    for name, given in weights.items():
        if isinstance(given, tuple):
            given = (random.normal(size=given) / np.sqrt(np.prod(given[1:]))).astype("f4")
        model.graph.initializer.append(onnx.numpy_helper.from_array(given, name))
    return model


def renamed_detector(**names):
    """The example, with other names for its nodes or its input."""
    model = onnx.load(DETECTOR)
    for node in model.graph.node:
        node.name = names.get(node.name, node.name)
    model.graph.input[0].name = model.graph.node[0].input[0] = names.get("images", "images")
    return model


def assert_same_outputs(original, folder, shapes=None, batch=1):
    """The written model is valid, and onnxruntime gives the original's outputs for it."""
    onnx.checker.check_model(folder / "model.onnx", full_check=True)
    old, new = session_for(original), session_for(onnx.load(folder / "model.onnx"))
    assert [(each.name, each.shape, each.type) for each in old.get_inputs()] == [
        (each.name, each.shape, each.type) for each in new.get_inputs()
    ]
    assert [each.name for each in old.get_outputs()] == [each.name for each in new.get_outputs()]
    random, inputs = np.random.default_rng(1), {}
    for each in old.get_inputs():
        own = [dim if isinstance(dim, int) else batch for dim in each.shape]
        values = random.random((shapes or {}).get(each.name, own), np.float32)
        dtype = each.type.removeprefix("tensor(").rstrip(")")
        inputs[each.name] = values if dtype == "float" else (values < 0.8).astype(dtype)
    for want, got in zip(old.run(None, inputs), new.run(None, inputs), strict=True):
        np.testing.assert_allclose(got, want, rtol=0, atol=1e-4 * np.abs(want).max())


def explained(folder, report):
    """What `explain model.onnx --atc` says in the folder."""
    with chdir(folder):
        run = passlens.run("model.onnx", atc=report.atc_flags)
        run.finish()
    return passlens.explaining.explain_graph(
        run.graph, passlens.explaining.Origin.of(run.trace), what_ifs=False
    )


def words_given_to_atc(folder, *more, tools):
    """Run the script from elsewhere, against a stand-in that prints its words and its folder."""
    stub = tools / "atc"
    code = "import json, os, sys; print(json.dumps([os.getcwd(), *sys.argv[1:]]))"
    stub.write_text(f"#!{sys.executable}\n{code}\n")
    stub.chmod(0o755)
    environment = os.environ | {"PATH": f"{tools}{os.pathsep}{os.environ['PATH']}"}
    output = subprocess.check_output(["sh", folder / "atc.sh", *more], cwd=tools, env=environment)
    where, *words = json.loads(output)
    assert folder.samefile(where)
    return words
