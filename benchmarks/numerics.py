"""The numeric check against onnxruntime: whether the evaluator agrees, and what the check costs.

Run: python -m benchmarks.numerics [MODEL.onnx ...]

The cost is that of a whole run with the check, in CPU time, against one inference on one thread.
The two take turns, and each figure is the best of three. Only ResNet-50 has a limit.
"""

import sys
import tempfile
import time
import warnings
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Mapping
from functools import cache
from pathlib import Path
from typing import Any, TypeVar

import numpy as np
import onnx
import onnxruntime
from onnx import numpy_helper

import passlens
from benchmarks.inputs import option_parser
from benchmarks.limits import HEADER, report
from benchmarks.models import light_model
from passlens.analysis.numerics.evaluator import Evaluator
from passlens.analysis.numerics.sources import Sources, graph_inputs
from passlens.analysis.numerics.tensors import Tensor
from passlens.engine.numeric_options import numeric_options
from passlens.engine.settings import Settings
from passlens.ir import Graph
from passlens.ir.constant import Array
from passlens.ops import lookup

T = TypeVar("T")

LIMIT = 40
TURNS = 3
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


def timed(work: Callable[..., T], *arguments: Any) -> tuple[float, T]:
    start = time.process_time()
    result = work(*arguments)
    return time.process_time() - start, result


def checked_run(graph: Graph, pipeline: str, inputs: Mapping[str, Array]) -> passlens.Run:
    run = passlens.run(graph, pipeline=pipeline, check_numerics={"inputs": inputs})
    run.finish()
    return run


def print_models(models: Mapping[str, onnx.ModelProto]) -> dict[tuple[str, str], list[float]]:
    """Return the seconds of the check and of an inference, for each model and pipeline."""
    costs = {}
    print("| Model | Pipeline | Steps | Unchecked | Off by | Check, CPU s | In onnxruntime runs |")
    print("|---|---|--:|--:|--:|--:|--:|")
    for name, model in models.items():
        graph, session = loaded(model), session_for(model)
        inputs = random_inputs(graph)
        theirs = session.run(None, inputs)[0]
        for pipeline in ("ge", "mindspore"):
            turns = []
            for _ in range(TURNS):
                seconds, run = timed(checked_run, graph, pipeline, inputs)
                turns.append((seconds, timed(session.run, None, inputs)[0]))
            seconds, inference = costs[name, pipeline] = [*map(min, zip(*turns, strict=True))]
            summary, ours = run.trace.summary, evaluate(run.graph, inputs)
            assert summary.error is None and ours is not None, summary.error
            steps = f"{summary.steps:,} | {summary.results['numerics']['steps']['unchecked']}"
            cost = f"{seconds:.1f} | {seconds / inference:,.0f}"
            print(f"| {name} | {pipeline} | {steps} | {share_off(ours[0], theirs):.1e} | {cost} |")
    return costs


if __name__ == "__main__":
    parser = option_parser(__doc__)
    parser.add_argument("models", nargs="*", type=Path, help="in place of the three light models")
    given = {path.stem: onnx.load(path) for path in parser.parse_args().models}
    print_operator_cases()
    print()
    light = ("squeezenet", "shufflenet", "resnet50")
    costs = print_models(given or {name: with_random_weights(name) for name in light})
    print(f"\n{HEADER}")
    met = [
        report(f"`{pipeline}` with the check, against one inference", *times, "s", LIMIT)
        for (name, pipeline), times in costs.items()
        if name == "resnet50"
    ]
    sys.exit(not all(met))
