"""The sentences of the passes that insert, merge and remove MindSpore's conversions."""

from collections.abc import Callable

from passlens.engine import Reason, reason
from passlens.ir.dtypes import short_name


@reason("input-dtype")
def input_dtype(*, node: str, producer: str, input: int, source: str, target: str) -> str:
    return f"{node}'s kernel reads {target} on input {input}, but {producer} gives {source}."


@reason("output-dtype")
def output_dtype(*, node: str, output: int, source: str | None, target: str | None) -> str:
    return (
        f"{node}'s kernel writes {source} on output {output}, and every kernel hands back"
        f" the model's {target}."
    )


@reason("stored-format")
def stored_format(*, node: str, holder: str, input: int, format: str, logical: str) -> str:
    return (
        f"{holder} is held in {format}, and every reader starts from {logical},"
        f" so it is unpacked for {node}."
    )


@reason("input-format")
def input_format(
    *, node: str, producer: str, input: int, format: str, logical: str, reshaped: bool
) -> str:
    note = _reshape_note(reshaped)
    return f"{node} reads {format} on input {input}, but {producer} gives {logical}{note}."


@reason("output-format")
def output_format(*, node: str, output: int, format: str, logical: str, reshaped: bool) -> str:
    return (
        f"{node} writes {format} on output {output}, and every kernel hands"
        f" back {logical}{_reshape_note(reshaped)}."
    )


def _reshape_note(reshaped: bool) -> str:
    return "; a Reshape bridges the short rank" if reshaped else ""


@reason("through-hwcn")
def through_hwcn(*, format: str, packs: bool) -> str:
    if packs:
        return f"TransData reaches {format} only from HWCN, so a Transpose goes first."
    return f"TransData leaves {format} only for HWCN, so a Transpose follows."


@reason("no-other-kernel")
def no_other_kernel(*, source: str | None, target: str | None) -> str:
    dtypes = f"{short_name(source)} to {short_name(target)}"
    return f"No neighbour has a kernel that spares this Cast, {dtypes}."


@reason("merged-into-reader")
def merged_into_reader(*, cast: str, reader: str, dtype: str | None) -> str:
    return f"{reader} has a kernel that reads {dtype}, so {cast} can go."


@reason("merged-into-producer")
def merged_into_producer(*, cast: str, producer: str, dtype: str | None) -> str:
    return f"{producer} can write {dtype} itself, so {cast} can go."


@reason("models-cast")
def models_cast(*, node: str) -> str:
    return f"{node} belongs to the model, and only a Cast that the compiler added may go."


@reason("read-inside")
def read_inside(*, node: str, reader: str) -> str:
    return f"{reader} reads {node} within this graph."


@reason("reshape-pair")
def reshape_pair(*, first: str, second: str, shape: str) -> str:
    return f"{second} restores the shape {shape} that {first} changed."


@reason("dynamic-shape")
def dynamic_shape(*, first: str, second: str) -> str:
    return f"{first} and {second} work on a dynamic shape."


@reason("shapes-differ")
def shapes_differ(*, first: str, second: str, before: str, after: str) -> str:
    return f"Together, {first} and {second} turn {before} into {after}."


@reason("several-readers")
def several_readers(*, node: str, readers: int) -> str:
    return f"{node} has {readers} readers, not one."


@reason("copy-batch")
def copy_batch(*, node: str) -> str:
    return f"{node} fetches a batch while the last is in use, so its outputs are copied."


@reason("no-copy-needed")
def no_copy_needed(*, node: str) -> str:
    return f"No other node needs the memory of the inputs of {node}."


def _copy_reason(code: str, because: str) -> Callable[..., Reason]:
    @reason(code)
    def copied(*, node: str, producer: str, inputs: list[int]) -> str:
        what = f"a copy of {producer}" if len(inputs) == 1 else f"copies of {len(inputs)} inputs"
        return f"{node} gets {what}, because {because}."

    return copied


COPIES = {
    code: _copy_reason(code, because)
    for code, because in {
        "copy-parameter": "an input or a weight must keep its own memory",
        "copy-in-place-result": "that memory belongs to a parameter or to the data queue",
        "copy-shared": "another kernel reads the same memory",
        "copy-cascade": "it takes only part of another communication op's buffer",
    }.items()
}


@reason("other-shape")
def other_shape(*, node: str, parameter: str, input: int) -> str:
    return f"{node} updates {parameter} under another shape, which no TransData undoes."


@reason("nothing-to-write-back")
def nothing_to_write_back(*, node: str, parameter: str, input: int) -> str:
    return f"{node} updates {parameter} just as it is stored."


@reason("write-back")
def write_back(*, node: str, parameter: str, input: int, copy: str, stored: str) -> str:
    return (
        f"{node} updates a copy of {parameter} in {copy}, "
        f"so the result is written back as {stored}."
    )
