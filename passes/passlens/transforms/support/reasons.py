"""The sentences of the reason codes that passes in more than one folder give."""

from passlens.engine.reasons import reason


@reason("ends-disagree")
def ends_disagree(
    *,
    reader: str,
    input: int,
    reads: str,
    producer: str,
    gives: str,
    differs: str | None = None,
    transdata: int = 0,
) -> str:
    """A check says what `differs`; an insertion says how many `transdata` bridge the edge."""
    text = edge_clause(reader, input, reads, producer, gives)
    if differs:
        return f"{text}: the {differs} differs."
    if transdata > 1:
        return f"{text}; the compiler goes through a plain format, so it takes two steps."
    return f"{text}."


def edge_clause(reader: str, input: int, reads: str, producer: str, gives: str) -> str:
    return f"{reader} reads {reads} on input {input}, but {producer} gives {gives}"


@reason("unconvertible-format")
def unconvertible_format(*, node: str, format: str) -> str:
    return f"{node} writes {format}, a format that no TransData can leave."


@reason("unknown-dtype")
def unknown_dtype(*, node: str, other: str | None = None, input: int | None = None) -> str:
    """MindSpore's passes name the `input` that they were looking at."""
    if other:
        return f"The dtypes of {node} and {other} are not both known."
    if input is not None:
        return f"The dtype of {node} is not known, so no cast can be chosen."
    return f"The dtypes of {node} are not known to GE."


@reason("internal-output")
def internal_output(
    *, node: str, partner: str | None = None, producer: str | None = None, layout: str | None = None
) -> str:
    """With a `producer`, the node is removed; without one, it is left alone."""
    if producer:
        return (
            f"The next graph reads {producer} as the device holds it, "
            f"in {layout}, so {node} is not needed."
        )
    return f"Another graph reads the output of {node}."


@reason("has-kernel")
def has_kernel(*, node: str) -> str:
    return f"{node} already has a kernel."


@reason("pinned")
def pinned(*, node: str, pin: str | None = None) -> str:
    return f"{node} is pinned to {pin}." if pin else f"{node} is pinned as it is stored."
