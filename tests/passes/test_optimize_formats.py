"""optimize-formats, against brute force and against what the later passes really insert."""

import random
from itertools import product
from math import prod

import pytest

import passlens
from passlens import Rewriter
from passlens.conversions.cost import run_time_bytes
from passlens.conversions.strategy import Strategy
from passlens.engine import passes
from passlens.engine.settings import Settings
from passlens.errors import UsageError
from passlens.targets import load_target
from passlens.transforms.selection.optimum.problem import Charge, Need, Problem
from passlens.transforms.selection.optimum.search_space import SearchSpace, legal_kernels
from passlens.transforms.selection.optimum.solver import solve
from passlens.transforms.selection.select_kernels import set_kernel
from tests.random_graphs import random_graph
from tests.shared_files import light_model

CHOICE = "infer-shapes,select-kernels{rules=ge},spread-formats"


def finished(graph, specs=None, **options):
    run = passlens.run(graph, passes=specs, **options)
    assert run.finish().summary.status == "done", run.trace.summary.error
    return run


def bytes_after_insertion(graph, kernels=()):
    rewriter = Rewriter(graph.copy(), load_target("ascend910"), Settings())
    for node, ports in kernels:
        set_kernel(rewriter, node, ports)
    return run_time_bytes(finished(rewriter.graph, "insert-conversions").graph)


def every_choice(greedy):
    rewriter = Rewriter(greedy, load_target("ascend910"), Settings())
    options = [
        [(node, ports) for ports in legal_kernels(rewriter, node, Strategy.ON_MISMATCH)]
        for node in greedy
    ]
    return [each for each in options if len(each) > 1]


@pytest.mark.slow
def test_it_equals_brute_force_over_real_insertions():
    sizes, gains = [], 0
    for seed in range(60):
        greedy = finished(random_graph(seed, 4 + seed % 4), CHOICE, precision="force-fp16").graph
        options = every_choice(greedy)
        if prod(map(len, options)) > 150:
            continue
        least = min(bytes_after_insertion(greedy, kernels) for kernels in product(*options))
        run = finished(greedy, "optimize-formats")
        result = run.trace.summary.results["optimum"]
        assert (result["least_bytes"], result["proven"]) == (least, True), seed
        assert result["greedy_bytes"] == bytes_after_insertion(greedy)
        assert bytes_after_insertion(run.graph) == least
        sizes.append(len(options))
        gains += bool(result["choices"])
    assert len(sizes) > 30 and gains > 3


@pytest.mark.parametrize("seed", range(12))
@pytest.mark.slow
def test_it_equals_brute_force_over_the_prices_with_ten_free_ops(seed):
    for size in range(16, 0, -1):
        greedy = finished(random_graph(seed, size), CHOICE, precision="force-fp16").graph
        problem = SearchSpace(
            Rewriter(greedy, load_target("ascend910"), Settings()), Strategy.ON_MISMATCH
        ).problem()
        if len(problem.sizes) <= 10 and prod(problem.sizes) <= 60_000:
            break
    least = min(map(problem.cost, product(*map(range, problem.sizes))))
    run = finished(greedy, "optimize-formats")
    assert bytes_after_insertion(run.graph) == least


def frustrated_problem(seed, count):
    """Random charges, whose relaxation is seldom whole."""
    rng = random.Random(seed)
    sizes = tuple(rng.choice([2, 2, 3]) for _ in range(count))

    def need(at):
        return Need(at, frozenset(rng.sample(range(sizes[at]), rng.randrange(1, sizes[at]))))

    ends = (rng.sample(range(count), rng.randint(2, 4)) for _ in range(6 * count))
    charges = (Charge(rng.randint(1, 99), need(a), tuple(map(need, rest))) for a, *rest in ends)
    return Problem(sizes, tuple(charges))


@pytest.mark.parametrize("seed", range(10))
def test_the_solver_is_exact_where_no_cut_would_do(seed):
    problem = frustrated_problem(seed, 7)
    chosen, is_proven = solve(problem, 1000)
    assert is_proven
    assert problem.cost(chosen) == min(map(problem.cost, product(*map(range, problem.sizes))))


def test_at_its_work_limit_it_says_so_and_is_no_worse_than_greedy():
    problem = frustrated_problem(0, 30)
    chosen, is_proven = solve(problem, 0)
    assert not is_proven
    assert problem.cost(chosen) <= problem.cost(problem.greedy)


@pytest.mark.parametrize("pipeline", ["ge", "mindspore"])
def test_a_whole_pipeline_never_moves_more_with_it(pipeline):
    # With the last three seeds, clean-up favours the greedy choice.
    for seed in (*range(24), 58, 83, 130):
        precision = ["keep", "allow-fp16", "force-fp16"][seed % 3]
        options = {"pipeline": pipeline, "precision": precision, "verify_each": True}
        greedy = finished(random_graph(seed), **options)
        optimal = finished(random_graph(seed), optimize=True, **options)
        result = optimal.trace.summary.results["optimum"]
        assert result["least_bytes"] == run_time_bytes(optimal.graph), seed
        assert result["least_bytes"] <= result["greedy_bytes"] == run_time_bytes(greedy.graph)


@pytest.mark.parametrize(
    ("pipeline", "name"), [("ge", "densenet121"), ("mindspore", "inception_v2")]
)
def test_its_prices_are_those_of_the_last_graph(pipeline, name):
    model = passlens.load(light_model(name))
    greedy = finished(model, pipeline=pipeline)
    specs = passlens.run(model, pipeline=pipeline, optimize=True).trace.summary.settings.passes
    by_price_alone = "optimize-formats{rehearse-up-to=0}"
    specs = [by_price_alone if spec.startswith("optimize") else spec for spec in specs]
    optimal = finished(model, specs, precision=greedy.trace.summary.settings.precision)
    result = optimal.trace.summary.results["optimum"]
    assert result["greedy_bytes"] == run_time_bytes(greedy.graph)
    assert result["least_bytes"] == run_time_bytes(optimal.graph) < result["greedy_bytes"]
    changed = {choice["node"] for choice in result["choices"]}
    assert changed and all(model[name].op != "Conv" for name in changed)


def test_a_pinned_op_keeps_its_format():
    graph = passlens.from_text("""
        x = Data() -> <f16[1,3,8,8]>
        w = Const() -> <f16[3,3,1,1]> fill=1
        conv = Conv2D(x, w) -> <f16[1,3,8,8]>
        relu = Relu(conv) -> <f16[1,3,8,8]>
        out = NetOutput(relu, conv)
    """)
    free, pinned = (finished(graph, optimize=True, pins=p) for p in ({}, {"relu": "NC1HWC0"}))
    assert (free.graph.transdata_count, pinned.graph.transdata_count) == (2, 3)
    with pytest.raises(UsageError, match="without select-kernels"):
        passlens.run(graph, passes="cse", optimize=True)


def test_a_plug_ins_insertion_pass_is_priced_by_the_strategy_that_it_declares(monkeypatch):
    monkeypatch.setattr(passes, "_PASSES", passes.registered_passes())

    @passlens.register
    class MyWrapper(passes.pass_named("insert-transdata")):
        name = "my-wrapper"

    graph = passlens.from_text("""
        x = Data() -> <f32[1,32,8,8]>
        w = Const() -> <f32[32,32,1,1]> fill=1
        conv = Conv2D(x, w) -> <f32[1,32,8,8]>
        out = NetOutput(conv)
    """)

    def priced_and_real(options):
        specs = f"select-kernels,optimize-formats{{{options}}},my-wrapper,insert-cast"
        run = finished(graph, specs, precision="force-fp16")
        return run.trace.summary.results["optimum"], run_time_bytes(run.graph)

    # On each side of the convolution: a Cast, and a TransData in the model's float32.
    result, real = priced_and_real("rehearse-up-to=0")
    assert result["least_bytes"] == real == 2 * (12288 + 16384)
    assert priced_and_real("rehearse-up-to=0,rules=ge")[0]["least_bytes"] == 2 * (12288 + 8192)
    assert priced_and_real("rehearse-up-to=9")[0]["rehearsed"]
