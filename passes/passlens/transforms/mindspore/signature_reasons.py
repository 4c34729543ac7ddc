"""The sentences of `resolve-signatures`, in both of its modes."""

from typing import Any

from passlens.engine import reason


@reason("too-many-arguments")
def too_many_arguments(*, node: str, op: str, given: int, limit: int) -> str:
    return f"{node} has {given} arguments, but {op} takes at most {limit}."


@reason("missing-argument")
def missing_argument(*, node: str, argument: str) -> str:
    return f"{node} lacks the argument '{argument}', which has no default."


@reason("not-a-parameter")
def not_a_parameter(*, node: str, producer: str, input: int) -> str:
    return f"{node} writes its input {input}, so {producer} should be a Parameter."


@reason("default-argument")
def default_argument(*, node: str, argument: str, value: Any) -> str:
    """Say which default an argument gets.

    The value is the signature's, not the model's. JSON turns a tuple into a list.
    """
    default = tuple(value) if isinstance(value, list) else value
    return f"{node} leaves out '{argument}', so it gets the default {default}."


@reason("promotes-itself")
def promotes_itself(*, node: str, op: str) -> str:
    return f"MindSpore has typed {node} already, and {op} promotes by itself."


@reason("no-common-dtype")
def no_common_dtype(*, node: str, dtypes: list[str]) -> str:
    return f"{node} mixes {dtypes[0]} with {dtypes[1]}, and no implicit cast joins the two."


@reason("cannot-cast-parameter")
def cannot_cast_parameter(
    *, node: str, parameter: str, input: int, source: str | None, target: str
) -> str:
    return (
        f"{node} needs {target}, but it writes {parameter}, "
        f"which is {source} and cannot be cast automatically."
    )


@reason("promote-argument")
def promote_argument(
    *,
    node: str,
    producer: str,
    input: int,
    source: str | None,
    target: str,
    group: list[dict[str, Any]],
) -> str:
    mix = " and ".join(dict.fromkeys(_described(**each) for each in group))
    return f"{node} mixes {mix}, so {producer} is cast to {target}."


def _described(dtype: str, is_tensor: bool) -> str:
    kind = dtype.rstrip("0123456789")
    return dtype if is_tensor else f"{'an' if kind == 'int' else 'a'} {kind} scalar"


@reason("read-parameter")
def read_parameter(*, node: str, parameter: str, inputs: list[int]) -> str:
    what = parameter if len(inputs) == 1 else f"{len(inputs)} parameters"
    return f"{node} only reads {what}, so it takes the value in place of the reference."


@reason("write-parameter")
def write_parameter(*, node: str, parameter: str, input: int) -> str:
    return f"{node} writes {parameter}, so it takes the parameter's key."


@reason("cast-to-parameter")
def cast_to_parameter(
    *, node: str, parameter: str, argument: str, input: int, source: str | None, target: str | None
) -> str:
    return f"{node} writes {parameter}, so its later argument '{argument}' is cast to that dtype."


@reason("bool-scalar")
def bool_scalar(*, scalar: str, input: int) -> str:
    return f"{scalar} is a bool, which is cast only beside a bool tensor."


@reason("cast-scalar")
def cast_scalar(
    *, node: str, tensor: str, scalar: str, input: int, source: str | None, target: str | None
) -> str:
    return (
        f"{tensor} is the first tensor that {node} takes, "
        f"so the scalar {scalar} is cast to its {target}."
    )


@reason("tensors-not-cast")
def tensors_not_cast(*, tensor: str, other: str, input: int) -> str:
    return f"{other} and {tensor} differ in dtype, but the 2019 rule casts only scalars."
