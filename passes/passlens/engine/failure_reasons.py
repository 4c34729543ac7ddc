"""The sentences of the failures that the engine itself detects."""

from typing import Any

from passlens.engine.reasons import reason

_BREAKAGES = {
    "name-taken": "Another node is already named {node}.",
    "still-read": "{node} was removed, but {reader} still depends on it.",
    "no-such-output": "{node} reads an output that does not exist.",
    "no-such-predecessor": "{node} runs after a node that does not exist.",
    "failed-verification": "The step breaks {node}: {fault}.",
}


@reason("broken-graph")
def broken_graph(*, problem: str, node: str, **details: Any) -> str:
    return _BREAKAGES[problem].format(node=node, **details)


@reason("endless-rewrite")
def endless_rewrite(*, limit: int, pass_name: str | None = None) -> str:
    if pass_name is None:
        return f"The step made {limit:,} edits and never finished."
    return f"{pass_name} made {limit:,} steps and never finished."


@reason("endless-repass")
def endless_repass(*, limit: int, node: str | None = None) -> str:
    if node is None:
        return f"Nodes still asked to be visited again after {limit:,} rounds."
    return f"{node} never settled in {limit:,} visits."


@reason("nested-too-deep")
def nested_too_deep(*, node: str, limit: int) -> str:
    return f"Graphs nest more than {limit} deep at {node}."


@reason("never-resumed")
def never_resumed(*, node: str) -> str:
    return f"{node} was suspended, and no pass resumed it."


@reason("bad-port-map")
def bad_port_map(*, node: str, port_map: list[int]) -> str:
    return f"{node} does not have the ports that the map {list(port_map)} names."


@reason("unyielded-step")
def unyielded_step() -> str:
    return "The pass made edits that it did not yield: write `yield rewriter.commit(...)`."


@reason("pass-error", private=("message", "traceback"))
def pass_error(
    *, message: str | None, exception: str | None = None, traceback: str | None = None
) -> str:
    """Say what a pass raised. The message may quote anything, so it is private."""
    if message is None:
        return f"The pass raised {exception or 'an error'}; its message is left out."
    return f"{exception}: {message}" if exception else message
