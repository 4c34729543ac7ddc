"""Causes in which an op needs a format or a dtype, and another op or the boundary objects."""

from passlens.analysis.explain.wording.facts import (
    IF_CHECKED,
    AtBoundary,
    Blocked,
    OwnCast,
    boundary_text,
    named,
    source_text,
)
from passlens.analysis.explain.wording.registry import WORDINGS, Sentences, Wording, words
from passlens.conversions.codes import Cause
from passlens.ir.device_shapes import CUBE
from passlens.ir.dtypes import bit_width, holds_exactly, is_float
from passlens.ir.shapes import shape_text


def blocked(facts: Blocked) -> Wording:
    """Word an obstacle under the code of its objection."""
    wording = WORDINGS[facts.objection.code](facts)
    if facts.only_shrinks:
        return wording._replace(remedy=f"{wording.remedy} A smaller tensor is then converted.")
    return wording


def handed_over(facts: Blocked) -> Wording:
    """Word an op that cannot take a graph's input, or give its output, as the caller has it."""
    verb, name = ("Take", "the output") if facts.is_before else ("Hand over", facts.need.node.name)
    return blocked(facts)._replace(remedy=f"{verb} {name} in the default format.")


def at_end(facts: AtBoundary | Blocked) -> Wording:
    """Word the conversion by which a tensor first enters, or finally leaves, a format or dtype."""
    if isinstance(facts, Blocked):
        return region_start(facts) if facts.is_before else region_end(facts)
    if facts.is_adjacent:
        return entering(facts) if facts.is_input else leaving(facts)
    return region_start(facts) if facts.is_input else region_end(facts)


@words(Cause.ENTRY)
def entering(facts: AtBoundary) -> Sentences:
    need, name = facts.need, facts.boundary.name
    if facts.is_shared:
        remedy = f"Other ops read {name} in {need.wide}, so one dtype cannot serve them all."
    elif need.wide:
        remedy = f"Hand over {name} in {need.wanted}, in which its ops read it already."
    elif facts.is_image:
        remedy = f"AIPP can write an 8-bit image in {need.wanted} itself."
    else:
        remedy = _once(facts, "enter")
    return Sentences(_cause(facts), remedy, facts.is_needed)


@words(Cause.EXIT)
def leaving(facts: AtBoundary) -> Sentences:
    taken = f"Take the output in {facts.need.wanted}, in which it is computed already."
    remedy = taken if facts.need.wide else _once(facts, "leave")
    return Sentences(_cause(facts), remedy, facts.is_needed)


@words(Cause.REGION_START)
def region_start(facts: AtBoundary | Blocked) -> Sentences:
    return Sentences(_cause(facts), _only_moves(facts, "earlier"))


@words(Cause.REGION_END)
def region_end(facts: AtBoundary | Blocked) -> Sentences:
    return Sentences(_cause(facts), _only_moves(facts, "later"))


@words(Cause.WEIGHT_AS_INPUT)
def weight_as_input(facts: AtBoundary) -> Sentences:
    return Sentences(
        _cause(facts),
        f"If {facts.boundary.name} is a weight, make it a constant or hold it in"
        f" {facts.need.wanted}, so that it is converted once at load.",
    )


@words(Cause.UNALIGNED_CHANNELS)
def unaligned_channels(facts: Blocked) -> Sentences:
    return Sentences(
        _cause(facts),
        f"Make the channel counts at {facts.obstacle.name} multiples of {facts.c0 or CUBE},"
        f" so that it can stay in {facts.need.wanted}.",
    )


@words(Cause.BROADCAST)
def broadcast(facts: Blocked) -> Sentences:
    return Sentences(
        _cause(facts),
        f"Give the operands of {facts.obstacle.name} one rank, and one size along the axes that"
        f" {facts.need.wanted} cuts into blocks; or fold it into the op before it.",
    )


@words(Cause.RESHAPING)
def reshaping(facts: Blocked) -> Sentences:
    return Sentences(
        _cause(facts),
        f"Remove or merge the reshapes and transposes around {facts.obstacle.name}, if the model"
        " can do without them.",
    )


@words(Cause.NO_KERNEL)
def no_kernel(facts: Blocked) -> Sentences:
    return Sentences(_cause(facts), _give_kernel(facts, "replace it by an op that has one"))


@words(Cause.UNKNOWN_OP)
def unknown_op(facts: Blocked) -> Sentences:
    return Sentences(_cause(facts), _give_kernel(facts, "add its own to the target"))


@words(Cause.MIXED_KERNEL)
def mixed_kernel(facts: Blocked) -> Sentences:
    need, name = facts.need, facts.obstacle.name
    if need.wide:
        return Sentences(_cause(facts), f"Keep this operand of {name} in {need.wide} all the way.")
    return Sentences(_cause(facts), f"Compute this operand of {name} outside {need.wanted}.")


@words(Cause.CONTROL_FLOW)
def control_flow(facts: Blocked) -> Sentences:
    need, name = facts.need, facts.obstacle.name
    if need.wide:
        remedy = f"Write the tensors that pass through {name} as {need.wanted}, {IF_CHECKED}."
    else:
        remedy = f"Move the ops that work in {need.wanted} to one side of {name}."
    return Sentences(_cause(facts), remedy)


@words(Cause.PINNED)
def pinned(facts: AtBoundary | Blocked) -> Sentences:
    node = facts.obstacle if isinstance(facts, Blocked) else facts.need.node
    return Sentences(_cause(facts), f"Drop the pin on {node.name}.")


@words(Cause.MODEL_CAST)
def model_cast(facts: Blocked | OwnCast) -> Sentences:
    if isinstance(facts, Blocked):
        need, name = facts.need, facts.obstacle.name
        remedy = f"Write {need.wanted} in place of {need.wide} at {name}, {IF_CHECKED}."
        return Sentences(_cause(facts), remedy)
    source = source_text(facts.source)
    purpose = f" for {named(facts.reader)}" if facts.reader else ""
    if not bit_width(facts.have) or not bit_width(facts.want):
        cause = f"The model itself casts {source}{purpose}. The file does not give both dtypes."
        return Sentences(cause, "Run a pipeline, which infers the dtypes, to see what it costs.")
    cause = f"The model itself casts {source} from {facts.have} to {facts.want}{purpose}."
    if is_float(facts.have) != is_float(facts.want) or "bool" in (facts.have, facts.want):
        return Sentences(cause, "Needed: the model asks for another kind of number.", needed=True)
    if holds_exactly(facts.have, facts.want):
        return Sentences(cause, f"Make {source} {facts.want} from the start.")
    return Sentences(cause, f"Make {source} {facts.want} from the start, {IF_CHECKED}.")


def _cause(facts: AtBoundary | Blocked) -> str:
    need = facts.need
    if isinstance(facts, AtBoundary):
        state = facts.state if need.wide else f"in {facts.state}"
        place = boundary_text(facts.boundary, facts.is_input)
        between = "" if facts.is_adjacent else ", and the ops between them leave it so"
        return f"{need}, but {place} is {state}{between}."
    obstacle, why = named(facts.obstacle), _objection_text(facts)
    if facts.interrupts:
        return f"{obstacle} interrupts a run of {need.wanted}: {why}."
    fault = "before it cannot give" if facts.is_before else "after it cannot take"
    return f"{need}, but {obstacle} {fault} that: {why}."


def _objection_text(facts: Blocked) -> str:
    """Say why the obstacle objects. The ends of a region quote this too."""
    objection, wide, ports = facts.objection, facts.need.wide, facts.obstacle.ports
    match objection.code:
        case Cause.PINNED:
            return f"it is pinned to {objection.pin}"
        case Cause.MODEL_CAST:
            return "the model states its dtypes"
        case Cause.MIXED_KERNEL:
            return f"its kernel keeps this operand in {wide or 'the default format'}"
        case Cause.CONTROL_FLOW:
            state = "the model's dtype" if wide else "the default format"
            return f"control flow hands tensors on in {state}"
    assert objection.refusal, f"the objection '{objection.code}' needs a refusal, or a case above"
    if objection.code == Cause.RESHAPING:
        had, made = shape_text(ports[0].shape), shape_text(ports[-1].shape)
        return f"it turns {had} into {made}, and {objection.refusal.text}"
    return objection.refusal.text


def _once(facts: AtBoundary, verb: str) -> str:
    wanted = facts.need.wanted
    if facts.is_needed:
        return f"Needed: the tensor has to {verb} {wanted} once, here or in the calling program."
    return f"Let the data {verb} {wanted} at one place, nearer to {facts.need.node.name}."


def _only_moves(facts: AtBoundary | Blocked, side: str) -> str:
    need = facts.need
    return (
        f"No {side} op needs {need.wanted}, so another kernel here would only move the conversion."
        f" It goes only if {need.node.name} does without {need.wanted}."
    )


def _give_kernel(facts: Blocked, alternative: str) -> str:
    need = facts.need
    kernel = f"{need.wanted} kernel" if need.wide else f"kernel for {need.wanted}"
    return f"Give {facts.obstacle.name} a {kernel}, or {alternative}."
