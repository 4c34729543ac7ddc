"""A plug-in's own selection and insertion passes are explained by their roles."""

import pytest

import passlens
from passlens import Role, Strategy
from passlens.analysis.explain.estimates import Estimator
from passlens.conversions.planning import plan
from passlens.engine import passes

MODEL = """
    x = Data() -> <f32[1,16,8,8]>
    w = Const() -> <f32[16,16,1,1]> fill=1
    first = Conv2D(x, w) -> <f32[1,16,8,8]>
    middle = Relu(first) -> <f32[1,16,8,8]>
    second = Conv2D(middle, w) -> <f32[1,16,8,8]>
    out = NetOutput(second)
"""
HALF, SINGLE = 2 * 16 * 8 * 8, 4 * 16 * 8 * 8


class Choose(passlens.Pass):
    """Every op works in float16. Only a convolution or a pinned op is packed."""

    name = "my-choice"
    roles = (Role.SELECTS_KERNELS,)

    def run(self, rewriter):
        for node in rewriter.nodes():
            if node.op in ("Conv2D", "Relu"):
                pin = rewriter.settings.pins.get(node.name)
                format = pin.format if pin else "NC1HWC0" if node.op == "Conv2D" else "NCHW"
                port = node.outputs[0].laid_out(format, "float16")
                rewriter.set_input(node, 0, node.inputs[0].source, port)
                rewriter.set_output(node, 0, port)
                yield rewriter.commit(node, "chosen", f"{node.name} works in {format}.")


class Bridge(passlens.Pass):
    name = "my-bridge"
    roles = (Role.INSERTS_CONVERSIONS,)
    strategy = Strategy.ON_MISMATCH

    def run(self, rewriter):
        for node in rewriter.nodes():
            if node.op in ("Conv2D", "Relu", "NetOutput"):
                source, want = node.inputs[0].source, node.inputs[0].port
                if hops := plan(self.strategy, rewriter.graph.port(source), want):
                    for hop in hops:
                        edge = passlens.Input(source, hop.have)
                        source = rewriter.add(hop.op, [edge], [hop.want], origin=node).out()
                    rewriter.set_input(node, 0, source)
                    yield rewriter.commit(node, "bridged", f"{node.name} gets its input.")


class Wrap(Bridge):
    name = "my-wrap"
    strategy = Strategy.WRAP_AND_CANCEL


@pytest.fixture(autouse=True)
def registry(monkeypatch):
    monkeypatch.setattr(passes, "_PASSES", passes.registered_passes())
    for each in (Choose, Bridge, Wrap):
        passlens.register(each)


def explained(inserter, **options):
    run = passlens.run(passlens.from_text(MODEL), passes=["my-choice", inserter], **options)
    assert run.finish().summary.error is None
    return passlens.explain(run)


@pytest.mark.parametrize(
    ("inserter", "bytes_per_edge"),
    # A TransData in float16; or one in the model's float32, between two Casts.
    [("my-bridge", 2 * HALF), ("my-wrap", 2 * SINGLE + 2 * (HALF + SINGLE))],
)
def test_own_passes_get_what_ifs_priced_by_their_strategy(inserter, bytes_per_edge, monkeypatch):
    estimates, saving = {}, Estimator.saving

    def recorded(estimator, changes):
        return estimates.setdefault(tuple(changes), saving(estimator, changes))

    monkeypatch.setattr(Estimator, "saving", recorded)
    before = explained(inserter)
    rows = [row for row in before.conversions if row.culprit == "middle" and row.op == "TransData"]
    assert [(row.code, row.evidence) for row in rows] == [("greedy-choice", "recorded")] * 2
    assert all("kernel choice left it" in row.cause for row in rows)
    assert all(row.trial.pins == {"middle": "NC1HWC0"} for row in rows)
    middle = passlens.from_text(MODEL)["middle"].id
    assert rows[0].saving == estimates[middle,] == 2 * bytes_per_edge
    after = explained(inserter, pins=rows[0].trial.pins)
    assert before.runtime_bytes - after.runtime_bytes == 2 * bytes_per_edge


def test_a_trace_whose_passes_are_not_loaded_gets_inferred_causes_and_no_what_ifs():
    trace = passlens.run(passlens.from_text(MODEL), passes="my-choice,my-bridge").finish()
    loaded = passlens.explain(trace)
    del passes._PASSES["my-choice"], passes._PASSES["my-bridge"]
    unloaded = passlens.explain(trace)
    assert unloaded.runtime_bytes == loaded.runtime_bytes > 0
    assert any(row.trial for row in loaded.conversions)
    assert {(row.evidence, row.trial) for row in unloaded.conversions} == {("inferred", None)}
