"""Why a near match failed. The fact `node` is where."""

from passlens.engine.reasons import reason
from passlens.wording import counted


@reason("match-other-op")
def other_op(*, node: str, got: str, want: list[str]) -> str:
    return f"{node} is {got}, where the pattern has {' or '.join(want)}."


@reason("match-other-inputs")
def other_inputs(*, node: str, got: int, want: int) -> str:
    return f"{node} has {counted(got, 'input')}, where the pattern has {want}."


@reason("match-other-output")
def other_output(*, node: str, output: int) -> str:
    return f"Output {output} of {node} is read, where the pattern has its first output."


@reason("match-other-tensor")
def other_tensor(*, node: str, got: str, want: str) -> str:
    return f"{node} reads {got}, where the pattern has the tensor from {want} a second time."


@reason("match-not-constant")
def not_constant(*, node: str, input: int, got: str) -> str:
    return f"{node} reads {got} on input {input}, where the pattern has a constant."


@reason("match-other-number")
def other_number(*, node: str, got: str, want: float) -> str:
    return f"{node} reads {got}, which is not known to be the single number {want:g}."


@reason("match-failed-condition")
def failed_condition(*, node: str, condition: str) -> str:
    return f"{node} fails the condition that it {condition}."


@reason("match-read-elsewhere")
def read_elsewhere(*, node: str, reader: str) -> str:
    return f"{reader} also needs {node}, so {node} cannot be fused away."


@reason("match-other-subgraph")
def other_subgraph(*, node: str, root: str) -> str:
    return f"{node} and {root} are in different subgraphs."
