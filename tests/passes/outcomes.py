"""Short ways to ask what a run did, besides its last graph."""

from passlens import api
from passlens.io.native.text_reader import from_text


def run_text(text, passes):
    run = api.run(from_text(text), passes=passes)
    run.finish()
    return run


def failure_of(text, passes):
    """The code and the node of the failed step."""
    step = run_text(text, passes).trace.steps[-1]
    assert step.failed
    return step.reason.code, step.node


def codes(records):
    """The reason codes of steps or declines."""
    return [record.reason.code for record in records]


def warning_codes(trace):
    return [warning.code for warning in trace.summary.warnings]


def checked_run(graph, passes, **options):
    """Run passes under the verifier and the numeric check, neither of which may object."""
    graph = from_text(graph) if isinstance(graph, str) else graph
    run = api.run(graph, passes=passes, check_numerics=True, verify_each=True, **options)
    summary = run.finish().summary
    assert summary.error is None, summary.error.message
    assert "unchecked" not in warning_codes(run.trace), summary.warnings
    return run


def ops_between(graph, first, last):
    """The ops on the way from one named node to the first input of another."""
    ops, node = [], graph.producer(graph[last])
    while node.name != first:
        ops.insert(0, node.op)
        node = graph.producer(node)
    return " ".join(ops)
