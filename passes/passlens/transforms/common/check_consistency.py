"""check-consistency, after MindSpore's CheckConsistency."""

from collections.abc import Iterator

from passlens.conversions.agreement import Mode, mismatch
from passlens.engine import Pass, PassError, Rewriter, Step, register
from passlens.transforms.support.origins import Origins
from passlens.transforms.support.reasons import ends_disagree


@register
class CheckConsistency(Pass):
    """Fail on the first edge whose two ends disagree in dtype, format, groups or C0."""

    name = "check-consistency"

    def run(self, rewriter: Rewriter) -> Iterator[Step]:
        origins = Origins(rewriter.graph)
        for node in rewriter.nodes():
            for index, wanted, producer, given in origins.of(node) if node.inputs else ():
                if given is not wanted and (what := mismatch(given, wanted, Mode.MINDSPORE_CHECK)):
                    why = ends_disagree(
                        reader=node.name,
                        input=index,
                        reads=str(wanted),
                        producer=producer.name,
                        gives=str(given),
                        differs=what.value,
                    )
                    raise PassError(node, why)
        yield from ()
