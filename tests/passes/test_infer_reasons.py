"""Sentences follow from their stored facts, and quote constants only through `values`."""

import msgspec

import passlens
from passlens.engine.reasons import sentence_of

MODEL = """
    x = Data() -> <f32[-1,4]>
    dims = Shape(x)
    a = Const() -> <i64[2]> value=[7001,7002]
    b = Neg(a)
    size = Const() -> <i64[1]> value=[3]
    number = Const() -> <f32[]> value=7003.5
    filled = Fill(size, number)
    out = NetOutput(dims, b, filled)
"""


def stored(reason):
    return msgspec.json.decode(msgspec.json.encode(reason.facts))


def test_constants_are_quoted_only_through_the_fact_values():
    passes = "infer-shapes,infer-value-ranges,fold-constants"
    steps = passlens.run(passlens.from_text(MODEL), passes=passes).finish().steps
    quoting = set()
    for reason in (step.reason for step in steps):
        facts = stored(reason)
        assert sentence_of(reason.code, facts) == reason.text
        if "700" in reason.text:
            quoting.add(reason.code)
            facts["values"] = None
            text = sentence_of(reason.code, facts)
            assert "700" not in text and "None" not in text
        assert "700" not in str(facts)
    assert quoting == {"inferred", "folded-value", "folded-fill", "value-range"}


def test_a_failed_numeric_check_reads_well_without_the_values():
    @passlens.register
    class Negate(passlens.Pass):
        """Wrongly claims to be exact."""

        name = "negate-y"

        def run(self, rewriter):
            node = rewriter.update(rewriter.graph["y"], op="Neg")
            yield rewriter.commit(node, "negated", "y is negated.")

    graph = passlens.from_text("w = Const() -> <f32[2]> value=[0,7001]\ny = Abs(w) -> <f32[2]>")
    reason = passlens.run(graph, passes="negate-y", check_numerics=True).finish().steps[-1].reason
    start = "The step must be exact, but it changes output 0 of y by 2 of its largest magnitude"
    assert reason.text == f"{start}: element [1] was 7001.0 and is -7001.0."
    without = stored(reason) | {"values": None}
    assert sentence_of(reason.code, without) == f"{start}: element [1] differs."
    assert "7001" not in str(without)
