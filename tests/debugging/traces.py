"""Traces of every sort, and what they hold according to whole graphs compared step by step."""

import random
from functools import cache
from pathlib import Path
from tempfile import TemporaryDirectory

import passlens
from passlens.engine import Pass, PassError
from passlens.engine.run import Run
from passlens.engine.settings import Settings
from passlens.ir import Device, Input, Port
from passlens.targets import load_target
from passlens.timeline import open_dumps, replay
from tests.random_graphs import random_graph
from tests.shared_files import shared

NAMES = ["hpa", *(f"{sort}-{seed}" for sort in ("ge", "mindspore", "chaos") for seed in range(4))]


class Chaos(Pass):
    """Does what the built-in passes seldom do: renames, reuses names, warns late, and fails."""

    name = "chaos"
    seed: int = 0
    fails: bool = False

    def run(self, rewriter):
        rng, graph = random.Random(self.seed), rewriter.graph
        for _ in range(60):
            node = rng.choice([each for each in graph if each.outputs])
            name = rng.choice([f"n{n}" for n in range(60) if f"n{n}" not in graph] or ["spare"])
            device = rng.choice([None, Device("float16", "FRACTAL_NZ", (1, 1, 16, 16))])
            port = Port("int8", rng.choice([(), (2, -1), (-2,), (2, 3, 4, 4), None]), None, device)
            action = rng.choice(["rename", "op", "port", "inputs", "replace", "remove", "nothing"])
            match action:
                case "rename":
                    rewriter.update(node, name=name)
                case "op":
                    rewriter.update(node, op=rng.choice(["Cast", "Relu"]))
                case "port":
                    rewriter.set_output(node, 0, port)
                case "inputs":
                    rewriter.update(node, inputs=[Input(None, port), *node.inputs][:3])
                case "replace":
                    new = rewriter.add("Twin", node.inputs, node.outputs, origin=node, name=name)
                    rewriter.replace(node, new)
                case "remove":
                    for use in graph.uses(node.out()):
                        reader = graph[use.node]
                        kept = [edge for edge in reader.inputs if edge.source != node.out()]
                        rewriter.update(reader, inputs=kept)
                    rewriter.remove(node)
                    rewriter.add("Data", (), [port], origin=node, name=name)
            yield rewriter.commit(node, action, f"Chaos chose {action}.")
            if rng.random() < 0.1:
                rewriter.warn(None, rng.choice(["odd", "odder"]), "That was odd.")
                rewriter.decline(next(iter(graph)), "whim", "Not this one.")
        if self.fails:
            raise PassError(next(iter(graph)), "enough", "That is enough.")


def run_named(name):
    """A run that has not begun."""
    if name == "hpa":
        with TemporaryDirectory() as scratch:
            return replay(open_dumps(shared("samples/ge/hpa"), Path(scratch)).lineage())
    sort, seed = name.split("-")
    graph = random_graph(int(seed))
    if sort != "chaos":
        return passlens.run(graph, pipeline=sort)
    passes = [Chaos(int(seed)), Chaos(int(seed) + 100, fails=int(seed) % 2 == 1)]
    settings = Settings(passes=("chaos", "chaos"), target="their-chip")
    return Run(graph, passes, load_target("ascend910"), settings)


@cache
def trace_named(name):
    return run_named(name).finish()


@cache
def tables(name):
    """For each step, every node by its id. They are read off a live run, and not from edits."""
    run = run_named(name)
    return [{node.id: node for node in run.graph} for _ in _with_start(run)]


def _with_start(run):
    yield None
    yield from run


def differences(name):
    """For each step from 1, the nodes that differ, as they were and as they are."""
    for before, after in zip(tables(name), tables(name)[1:], strict=False):
        pairs = ((before.get(key), after.get(key)) for key in sorted(before.keys() | after.keys()))
        yield [(old, new) for old, new in pairs if old is not new and old != new]


@cache
def expected_hits(name):
    """By breakpoint, the steps at which it must stop: one for all that ever happens."""
    trace, hits = trace_named(name), {}
    firsts = {entry.first_step for entry in trace.summary.passes}
    for step, pairs in zip(trace.steps, differences(name), strict=True):
        texts = {f"rule:{step.reason.code}", f"rule:{step.rule}"}
        if step.index in firsts or trace.steps[step.index - 2].pass_name != step.pass_name:
            texts.add(f"pass:{step.pass_name}")
        texts |= {f"node:{step.node}"} if step.node else set()
        for old, new in pairs:
            texts |= {f"node:{node.name}" for node in (old, new) if node}
            if (old and old.op) != (new and new.op):
                texts |= {
                    f"{k}:{node.op}" for k, node in [("removed", old), ("added", new)] if node
                }
            texts |= {text for _, text in _stated(new) - _stated(old)}
        for text in texts:
            hits.setdefault(text, []).append(step.index)
    warned = [(each.step, each.code) for each in trace.summary.warnings]
    warned += [(step.index, "failure") for step in trace.steps if step.failed]
    for step, code in warned:
        for text in ("warning", f"warning:{code}"):
            hits[text] = sorted({*hits.get(text, ()), step})
    return hits


def _stated(node):
    """Each thing that a port says, with the port's place."""
    places = [*enumerate(edge.port for edge in node.inputs)] if node else []
    places += [(f"out{at}", port) for at, port in enumerate(node.outputs)] if node else []
    stated = set()
    for place, port in places:
        logical = port.logical_format if port.shape is not None else port.format
        for side in filter(None, [Device(port.dtype, logical, port.shape), port.device]):
            texts = [side.dtype and f"dtype:{side.dtype}", side.format and f"format:{side.format}"]
            if side.shape is not None:
                texts.append(f"shape:{list(side.shape)}")
                texts.append(any(dim < 0 for dim in side.shape) and "shape:dynamic")
            stated |= {(place, text) for text in texts if text}
    return stated


def some_of(items, count, seed=0):
    items = sorted(items)
    return random.Random(seed).sample(items, min(count, len(items)))


def some_breakpoints(name, each=3):
    """A few of every kind that occurs."""
    kinds = {}
    for text in expected_hits(name):
        kinds.setdefault(text.partition(":")[0], []).append(text)
    return [text for _, texts in sorted(kinds.items()) for text in some_of(texts, each)]


def all_names(name):
    return {node.name for table in tables(name) for node in table.values()}
