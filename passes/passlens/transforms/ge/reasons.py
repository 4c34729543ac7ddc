"""The reasons of the passes that follow GE."""

from passlens.engine.reasons import reason
from passlens.transforms.support.reasons import edge_clause


@reason("shared-conversion")
def shared_conversion(
    *, reader: str, input: int, reads: str, producer: str, gives: str, shared: str
) -> str:
    edge = edge_clause(reader, input, reads, producer, gives)
    return f"{edge}; it shares {shared} with an earlier reader."


@reason("weight-folded")
def weight_folded(*, weight: str, stored_as: str) -> str:
    return f"{weight} never changes, so it is converted once and stored as {stored_as}."


@reason("parameter")
def parameter(*, weight: str) -> str:
    return f"{weight} is a parameter, which may be written while the model runs."


@reason("batchnorm-folded")
def batchnorm_folded(*, conv: str, norm: str) -> str:
    return f"{norm} only scales and shifts each channel, so the weights of {conv} can do it."


@reason("no-convolution")
def no_convolution(*, norm: str) -> str:
    return f"{norm} does not follow a convolution."


@reason("training")
def training(*, norm: str) -> str:
    return f"{norm} works with the statistics of the batch."


@reason("shared-output")
def shared_output(*, conv: str, norm: str) -> str:
    return f"Others read the output of {conv} before {norm} does."


@reason("already-compiled")
def already_compiled(*, conv: str) -> str:
    return f"{conv} is already fused, or has its kernel."


@reason("not-constant")
def not_constant(*, conv: str, norm: str) -> str:
    return f"Not all weights of {conv} and {norm} are constants."


@reason("not-per-channel")
def not_per_channel(*, conv: str, norm: str) -> str:
    return f"{norm} does not have one float per filter of {conv}."


@reason("not-translate")
def not_translate(*, node: str) -> str:
    return f"{node} feeds a TransData, and only a Translate can absorb a Cast."


@reason("other-reader")
def other_reader(*, node: str, reader: str) -> str:
    return f"{reader} also reads {node}, and needs its result as it is."


@reason("not-unary")
def not_unary(*, node: str) -> str:
    return f"{node} does not have exactly one input and one output."


@reason("other-graph")
def other_graph(*, node: str, reader: str) -> str:
    return f"{reader} reads {node} from inside a subgraph."


@reason("unequal-readers")
def unequal_readers(*, reader: str, other: str) -> str:
    return f"{reader} and {other} do not do the same thing."


@reason("ordered-readers")
def ordered_readers(*, node: str) -> str:
    return f"One reader of {node} waits for the result of another."


@reason("unsupported")
def unsupported(*, chip: str, source: str | None, target: str | None, what_if: bool) -> str:
    return _labelled(f"{chip} has no Translate from {source} to {target}.", what_if)


@reason("merge-translates")
def merge_translates(*, cast: str, kept: str, count: int, what_if: bool) -> str:
    text = f"All {count} readers of {cast} do the same thing, so {kept} serves for all."
    return _labelled(text, what_if)


@reason("absorb-input-cast")
def absorb_input_cast(
    *, node: str, cast: str, count: int, source: str, target: str, what_if: bool
) -> str:
    return _labelled(_absorbs(node, cast, count, source, target), what_if)


@reason("absorb-output-cast")
def absorb_output_cast(
    *, node: str, cast: str, count: int, source: str, target: str, what_if: bool
) -> str:
    return _labelled(_absorbs(node, cast, count, source, target), what_if)


def _absorbs(node: str, cast: str, count: int, source: str, target: str) -> str:
    casts = cast if count == 1 else f"the {count} Casts after it"
    return f"{node} can turn {source} into {target}, so it absorbs {casts}."


def _labelled(text: str, what_if: bool) -> str:
    return f"What-if, treating TransData as Translate: {text}" if what_if else text
