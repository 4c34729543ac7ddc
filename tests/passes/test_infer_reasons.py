"""Sentences follow from their stored facts, and read well without the elements of constants."""

import msgspec

import passlens
from passlens.engine.reasons import WITHHELD, without_values
from passlens.engine.step import Reason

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


def exported(reason):
    return without_values(msgspec.json.decode(msgspec.json.encode(reason), type=Reason))


def test_an_exported_reason_keeps_its_sentence_and_quotes_no_constant():
    passes = "infer-shapes,infer-value-ranges,fold-constants"
    steps = passlens.run(passlens.from_text(MODEL), passes=passes).finish().steps
    for reason in (exported(step.reason) for step in steps):
        assert "700" not in str(reason)
        assert "None" not in reason.text and WITHHELD not in reason.text
    quoting = {step.reason.code for step in steps if "700" in step.reason.text}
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
    assert exported(reason).text == f"{start}: element [1] differs."
    assert "7001" not in str(exported(reason))
