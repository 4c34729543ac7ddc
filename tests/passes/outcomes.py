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
