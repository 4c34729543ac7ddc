"""Causes of conversions that could be done once, shared or dropped."""

from typing import NamedTuple

from passlens.analysis.explain.wording.facts import IF_CHECKED, OwnCast, named, source_text
from passlens.analysis.explain.wording.registry import Sentences, Wording, words
from passlens.conversions.codes import Cause
from passlens.ir import Device, Node, Port
from passlens.ir.dtypes import holds_exactly
from passlens.ops import definition_of


class StoredWeight(NamedTuple):
    weight: Node
    have: Port
    reader: Node
    want: Port

    def __str__(self) -> str:
        have, want = self.have.physical, self.want.physical
        return f"{named(self.reader)} reads {want}, but {self.weight.name} gives {have}."


class Undone(NamedTuple):
    """The conversions on one edge undo each other."""

    source: Node
    reader: Node
    state: str
    """The format or dtype at both ends."""
    is_padded_dynamic: bool = False

    def __str__(self) -> str:
        return (
            f"{self.source.name} gives {self.state} and {self.reader.name} reads {self.state},"
            " so the conversions between them undo each other."
        )


class CastAndBack(NamedTuple):
    """Two Casts of the model undo each other."""

    first: Node
    second: Node
    outer: str
    middle: str


@words(Cause.WEIGHT)
def weight(facts: StoredWeight | OwnCast | None) -> Sentences:
    """`facts` is None if no op reads the weight."""
    if isinstance(facts, StoredWeight):
        remedy = f"Convert this weight once, at load, and store it as {facts.want.physical}."
        return Sentences(str(facts), remedy)
    if facts and facts.source and facts.reader:
        name = facts.source.name
        return Sentences(
            f"The model casts {name} from {facts.have} to {facts.want} for {named(facts.reader)}.",
            f"Store {name} as {facts.want}.",
        )
    return Sentences(
        "It converts a constant that no op reads.", "Convert the constant once, at load."
    )


@words(Cause.PACKED_WEIGHT)
def packed_weight(facts: StoredWeight) -> Sentences:
    return Sentences(str(facts), f"Leave {facts.weight.name} in {facts.want.logical_format}.")


@words(Cause.CANCELLING_PAIR)
def cancelling_pair(facts: Undone | StoredWeight) -> Sentences:
    remedy = "Let the pair cancel: that is the work of the pass eliminate-redundant."
    if isinstance(facts, StoredWeight):
        name, reader = facts.weight.name, named(facts.reader)
        cause = f"{name} is held as {reader} reads it, but is converted there and back."
        return Sentences(cause, remedy)
    if facts.is_padded_dynamic:
        remedy = "Give static input shapes: the Reshapes that pad a dynamic shape do not cancel."
    return Sentences(str(facts), remedy)


@words(Cause.ROUND_TRIP)
def round_trip(facts: Undone | CastAndBack) -> Sentences:
    if isinstance(facts, Undone):
        return Sentences(str(facts), f"Keep the tensor in {facts.state}.")
    first, second, outer, middle = facts
    caution = f", {IF_CHECKED}" if holds_exactly(outer, middle) else ""
    return Sentences(
        f"The model casts from {outer} to {middle} at {first.name} and back at {second.name},"
        f" though no op between them needs {middle}.",
        f"Keep the tensor in {outer}{caution}.",
    )


@words(Cause.REPEATED)
def repeated(*, source: Node, first: Node, result: Device) -> Sentences:
    return Sentences(
        f"{source.name} is converted to {result} for each reader, as by {first.name}.",
        f"Convert {source.name} once, ahead of its readers.",
    )


@words(Cause.NO_CHANGE)
def no_change(cast: OwnCast) -> Sentences:
    return Sentences(f"{source_text(cast.source)} is in {cast.have} already.", "Remove the Cast.")


@words(Cause.UNREAD)
def unread(*, source: Node | None, result: Device) -> Sentences:
    if source is None:
        return Sentences("Its input is not connected.", "Connect it, or remove it.")
    return Sentences(
        f"The result of {named(source)} is made {result}, and no op reads it.",
        f"Needed if it is an output of the graph; otherwise remove {source.name}'s result.",
    )


@words(Cause.NOT_RECORDED)
def not_recorded(*, culprit: Node, device: str | None = None) -> Sentences:
    """With `device`, the compile was for one whose kernels are unknown; else the file is terse."""
    if device:
        return Sentences(
            f"The {device} back end ran {named(culprit)} in another dtype or format than its "
            f"neighbours. The dump does not record why, and PassLens has no {device} kernel table.",
            f"Check which kernels the framework has for {culprit.op} on the {device}.",
        )
    return Sentences(
        f"It feeds {named(culprit)}. The file does not record formats or dtypes.",
        "Open a ge_proto dump of this stage to see why it is there.",
    )


def for_helper(wording: Wording, *, helper: Node, transdata: Node) -> Wording:
    """Reword a TransData's cause for a Cast, Reshape or Transpose that is there only for it."""
    definition = definition_of(helper)
    if definition.name == "Cast":
        needs = f"works on {transdata.outputs[0].physical.dtype}"
    else:
        needs = "needs another " + ("rank" if "reshape" in definition.traits else "axis order")
    return wording._replace(cause=f"{transdata.name} {needs}, and is there because {wording.cause}")
