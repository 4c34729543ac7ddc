"""Trying a choice of formats on a copy of the graph, through the rest of the pipeline.

A price counts conversions as they are inserted. Clean-up may then cancel some against the model's
own Casts, or merge them into a kernel, and only a rehearsal shows that.
"""

from itertools import dropwhile, takewhile

from passlens.conversions.cost import run_time_bytes
from passlens.engine import Rewriter
from passlens.engine.pass_specs import build_pass, spec_name
from passlens.engine.run import Run

_INSERTING = ("insert-conversions", "insert-transdata")


def bytes_at_the_end(rewriter: Rewriter, after: str) -> int | None:
    """None if the passes after the one named `after` insert no conversions, or fail."""
    settings = rewriter.settings
    rest = list(dropwhile(lambda spec: spec_name(spec) != after, settings.passes))[1:]
    rest = list(takewhile(lambda spec: spec_name(spec) not in (after, "bind-tensors"), rest))
    if not any(spec_name(spec) in _INSERTING for spec in rest):
        return None
    run = Run(rewriter.graph, map(build_pass, rest), rewriter.target, settings)
    return None if run.finish().summary.error else run_time_bytes(run.graph)
