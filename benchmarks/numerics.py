"""The numeric check against onnxruntime: whether the evaluator agrees, and what the check costs.

Run: python -m benchmarks.numerics [MODEL.onnx ...] [--megabytes N]
"""

import subprocess
import sys
import tempfile
import time
import warnings
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np
import onnx
import onnxruntime
from onnx import TensorProto, helper, numpy_helper

import passlens
from benchmarks.inputs import option_parser
from benchmarks.models import light_model
from passlens.analysis.numerics.evaluator import Evaluator
from passlens.analysis.numerics.sources import Sources, graph_inputs
from passlens.analysis.numerics.tensors import Tensor
from passlens.engine.numeric_options import numeric_options
from passlens.engine.settings import Settings
from passlens.ir import Graph
from passlens.ir.constant import Array
from passlens.ops import lookup

AGREES, DIFFERS, UNCHECKED, NO_PEER = "agrees", "differs", "unchecked", "onnxruntime cannot run it"


def evaluate(graph: Graph, inputs: Mapping[str, Array]) -> list[Array] | None:
    """The graph's outputs, or None if a part of it has no kernel."""
    options = numeric_options({"inputs": inputs})
    assert options is not None
    evaluator = Evaluator(graph, Sources(graph, Settings(), options))
    with np.errstate(all="ignore"):
        values = [value for _, value in evaluator.outputs()]
    tensors = [value.logical() for value in values if isinstance(value, Tensor)]
    has_gap = any(result.gap for result in evaluator.results.values())
    return None if has_gap or len(tensors) < len(values) else tensors


def session_for(model: onnx.ModelProto) -> Any:
    options = onnxruntime.SessionOptions()
    options.log_severity_level, options.intra_op_num_threads = 4, 1
    return onnxruntime.InferenceSession(model.SerializeToString(), options)


def loaded(model: onnx.ModelProto) -> Graph:
    with tempfile.TemporaryDirectory() as folder:
        onnx.save(model, path := Path(folder) / "model.onnx")
        return passlens.load(path)


@cache
def onnx_cases() -> list[Any]:
    """Build the test cases that `onnx` ships. This takes seconds, so it is done once."""
    from onnx.backend.test.case.node import collect_testcases

    with warnings.catch_warnings(action="ignore"):
        return collect_testcases(None)


def operator_cases() -> Iterator[Any]:
    """The cases of one node whose op is in our catalog."""
    for case in onnx_cases():
        first, *others = case.model.graph.node
        if not others and not first.domain and lookup(first.op_type).known:
            yield case


def verdict(case: Any) -> tuple[str, bool]:
    """How we compare with onnxruntime, and whether we give what the case itself expects."""
    given, expected = ([*map(_as_array, values)] for values in case.data_sets[0])
    feeds = {info.name: value for info, value in zip(case.model.graph.input, given, strict=False)}
    is_numeric = all(isinstance(x, np.ndarray) and x.dtype.kind not in "OUS" for x in given)
    ours = evaluate(loaded(case.model), feeds) if is_numeric else None
    if ours is None:
        return UNCHECKED, False
    try:
        theirs = session_for(case.model).run(None, feeds)
    except Exception:
        return NO_PEER, _close(ours, expected, case)
    if [each.dtype for each in theirs] != [each.dtype for each in expected]:
        return NO_PEER, _close(ours, expected, case)  # It hands float8 back as bytes.
    return AGREES if _close(ours, theirs, case) else DIFFERS, _close(ours, expected, case)


def _as_array(value: Any) -> Any:
    if isinstance(value, onnx.TensorProto):
        return numpy_helper.to_array(value)
    return np.asarray(value) if isinstance(value, np.generic) else value


def _close(ours: list[Array], theirs: list[Array], case: Any) -> bool:
    """Within the case's own tolerances, or a rounding of float32 sums near zero."""
    return all(
        (one.shape, one.dtype) == (other.shape, other.dtype)
        and np.allclose(one.astype(float), other.astype(float), case.rtol, 1e-5, equal_nan=True)
        for one, other in zip(ours, theirs, strict=True)
    )


def with_random_weights(name: str) -> onnx.ModelProto:
    """One of onnx's light models, whose weights are otherwise all the same number."""
    model, random = onnx.load(light_model(name)), np.random.default_rng(0)
    graph = model.graph
    shapes = {each.name: numpy_helper.to_array(each) for each in graph.initializer}
    for node in [node for node in graph.node if node.op_type == "ConstantOfShape"]:
        shape = shapes[node.input[0]]
        spread = np.sqrt(2 / shape[1:].prod())
        weight = random.normal(0, spread, shape) if len(shape) > 1 else random.random(shape) / 4
        weight += "_riv" in node.output[0]  # A running variance, which must not be tiny.
        graph.initializer.append(numpy_helper.from_array(weight.astype("f"), node.output[0]))
        graph.node.remove(node)
    model.ir_version = 4
    return model


def random_inputs(graph: Graph) -> dict[str, Array]:
    random = np.random.default_rng(1)
    ports = {node.name: node.outputs[0] for node in graph_inputs(graph)}
    draws = {name: random.uniform(-1, 1, port.shape) for name, port in ports.items()}
    return {
        name: draw.astype(ports[name].dtype) if ports[name].dtype != "bool" else draw > 0.5
        for name, draw in draws.items()
    }


def share_off(ours: Array, theirs: Array) -> float:
    """The largest difference, as a share of the largest magnitude."""
    return float(np.abs(ours - theirs).max() / np.abs(theirs).max())


def print_operator_cases() -> None:
    ops: dict[str, Counter[str]] = defaultdict(Counter)
    expected: Counter[str] = Counter()
    for case in operator_cases():
        outcome, is_expected = verdict(case)
        ops[outcome][case.model.graph.node[0].op_type] += 1
        expected[outcome] += is_expected
    print("| Against onnxruntime | Cases | As the case expects | Ops |\n|---|--:|--:|---|")
    for outcome, counts in ops.items():
        names = ", ".join(sorted(counts)) if outcome in (DIFFERS, UNCHECKED) else len(counts)
        print(f"| {outcome} | {counts.total()} | {expected[outcome]} | {names} |")


def print_models(models: Mapping[str, onnx.ModelProto]) -> None:
    print("| Model | Pipeline | Steps | Unchecked | Off by | Check, CPU s | In onnxruntime runs |")
    print("|---|---|--:|--:|--:|--:|--:|")
    for name, model in models.items():
        graph, session = loaded(model), session_for(model)
        inputs = random_inputs(graph)
        theirs = session.run(None, inputs)[0]
        start = time.process_time()
        for _ in range(3):
            session.run(None, inputs)
        inference = (time.process_time() - start) / 3
        for pipeline in ("ge", "mindspore"):
            start = time.process_time()
            run = passlens.run(graph, pipeline=pipeline, check_numerics={"inputs": inputs})
            summary = run.finish().summary
            seconds, ours = time.process_time() - start, evaluate(run.graph, inputs)
            assert summary.error is None and ours is not None, summary.error
            steps = f"{summary.steps:,} | {summary.results['numerics']['steps']['unchecked']}"
            cost = f"{seconds:.1f} | {seconds / inference:,.0f}"
            print(f"| {name} | {pipeline} | {steps} | {share_off(ours[0], theirs):.1e} | {cost} |")


def matrix_chain(megabytes: int, width: int = 2048) -> onnx.ModelProto:
    """Layers of MatMul and Tanh, with weights of about this size in all."""
    count, random = max(megabytes * 10**6 // (4 * width**2), 1), np.random.default_rng(0)
    ends = [
        helper.make_tensor_value_info(f"x{at}", TensorProto.FLOAT, (16, width)) for at in (0, count)
    ]
    graph = helper.make_graph([], "chain", ends[:1], ends[1:])
    model = helper.make_model(graph, ir_version=10, opset_imports=[helper.make_opsetid("", 17)])
    for at in range(count):
        weight = (random.random((width, width), np.float32) - 0.5) * (12 / width) ** 0.5
        model.graph.initializer.append(numpy_helper.from_array(weight, f"w{at}"))
        model.graph.node.append(helper.make_node("MatMul", [f"x{at}", f"w{at}"], [f"p{at}"]))
        model.graph.node.append(helper.make_node("Tanh", [f"p{at}"], [f"x{at + 1}"]))
    return model


# Linux's VmHWM starts anew in a child process. `ru_maxrss` would inherit this process's peak.
_CHECK_AND_PRINT_PEAK = """
import pathlib, sys, passlens
from passlens.io.reading import load_in_place
graph = load_in_place(pathlib.Path(sys.argv[1]))
summary = passlens.run(graph, check_numerics={"max_error": 0.1}).finish().summary
assert summary.results["numerics"]["max_error"]["is_met"]
print(open("/proc/self/status").read().partition("VmHWM:")[2].split()[0])
"""


def print_peak_memory(megabytes: int) -> None:
    """Check a large model in a new process, read as `passlens run` and the service read it."""
    with tempfile.TemporaryDirectory() as folder:
        onnx.save(matrix_chain(megabytes), path := Path(folder) / "model.onnx")
        command = [sys.executable, "-c", _CHECK_AND_PRINT_PEAK, str(path)]
        peak, size = int(subprocess.check_output(command)) * 1024, path.stat().st_size
    print("| Model, MB | Peak memory of the check, MB | Ratio |\n|--:|--:|--:|")
    print(f"| {size / 1e6:,.0f} | {peak / 1e6:,.0f} | {peak / size:.2f} |")


if __name__ == "__main__":
    parser = option_parser(__doc__)
    parser.add_argument("models", nargs="*", type=Path, help="in place of the three light models")
    parser.add_argument("--megabytes", type=int, default=300, help="of the model for peak memory")
    arguments = parser.parse_args()
    given = {path.stem: onnx.load(path) for path in arguments.models}
    print_operator_cases()
    print()
    light = ("squeezenet", "shufflenet", "resnet50")
    print_models(given or {name: with_random_weights(name) for name in light})
    print()
    print_peak_memory(arguments.megabytes)
