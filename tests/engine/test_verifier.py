"""--verify-each: each kind of breakage at its own step, and no alarm on a sound run."""

import random

import networkx
import pytest

import passlens
from passlens import Input, Pass, Port
from passlens.engine.run import Run
from passlens.engine.settings import Settings
from passlens.engine.verifier import Verifier
from passlens.targets import load_target
from tests.random_graphs import random_graph
from tests.shared_files import light_model

GRAPH = passlens.from_text("""
    x = Data() -> <f32[2,3]>
    small = Data() -> <f32[2]>
    a = Relu(x) -> <f32[2,3]>
    b = Abs(a) -> <f32[2,3]>
    out = NetOutput(b)
""")


def verified(graph, *edits):
    class Edits(Pass):
        name = "edits"

        def run(self, rewriter):
            for edit in edits:
                edit(rewriter, rewriter.graph)
                yield rewriter.commit(None, "edit", "An edit.")

    run = Run(graph, [Edits()], load_target("ascend910"), Settings(), [Verifier(graph)])
    return run.finish()


@pytest.mark.parametrize(
    ("edit", "message"),
    [
        (lambda r, g: r.set_input(g["a"], 0, g["b"].out()), "depends on itself, through b"),
        (lambda r, g: r.order_after(g["a"], [g["out"].id]), "depends on itself, through out"),
        (lambda r, g: r.set_input(g["a"], 0, g["a"].out()), "depends on itself, through a"),
        (lambda r, g: r.set_input(g["a"], 0, g["small"].out()), "reads [2,3], but small gives [2]"),
        (lambda r, g: r.update(g["a"], inputs=[Input(None, Port())]), "no longer connected"),
        (lambda r, g: r.set_output(g["a"], 0, Port("float32", (2, -5))), "is no shape"),
    ],
)
def test_it_stops_at_the_step_that_breaks_the_graph(edit, message):
    def harmless(rewriter, graph):
        rewriter.set_attrs(graph["b"], note=len(graph["b"].attrs))

    error = verified(GRAPH, harmless, edit, harmless).summary.error
    assert (error.step, error.node) == (2, "a") and message in error.message


@pytest.mark.parametrize("seed", range(40))
def test_it_finds_a_cycle_exactly_when_networkx_does(seed):
    rng = random.Random(seed)
    lines = ["n0 = Data() -> <f32[2]>"]
    lines += [
        f"n{i} = Add(n{rng.randrange(i)}, n{rng.randrange(i)}) -> <f32[2]>" for i in range(1, 25)
    ]

    def rewire(rewriter, graph):
        for _ in range(rng.randint(1, 3)):
            reader, source = rng.choice(list(graph)[1:]), rng.choice(list(graph))
            if rng.random() < 0.3:
                inputs = [source.out(), source.out()]
                source = rewriter.add("Add", inputs, source.outputs, origin=source)
            rewriter.set_input(reader, rng.randrange(2), source.out())

    trace = verified(passlens.from_text("\n".join(lines)), *[rewire] * 200)
    graphs = (passlens.to_networkx(trace.graph_at(step.index)) for step in trace.steps)
    is_sound = list(map(networkx.is_directed_acyclic_graph, graphs))
    assert is_sound == [not step.failed for step in trace.steps] and not is_sound[-1]


@pytest.mark.parametrize("pipeline", ["ge", "mindspore"])
def test_the_built_in_passes_pass(pipeline):
    for graph in (light_model("shufflenet"), *map(random_graph, range(15))):
        summary = passlens.run(graph, pipeline=pipeline, verify_each=True).finish().summary
        assert summary.error is None
