"""Running passes aside from the user's run, to see what a change would lead to."""

from passlens.engine.run import Run
from passlens.ir import Graph


def last_graph(run: Run) -> Graph | None:
    """Finish a what-if run and return its result; None if it fails, since that proves nothing."""
    run.quotes_rules = False
    return None if run.finish().summary.error else run.graph
