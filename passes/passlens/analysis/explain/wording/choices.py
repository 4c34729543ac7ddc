"""Causes that lie in how the model is written, or in which kernels were chosen for it."""

from passlens.analysis.explain.wording.facts import IF_CHECKED, Need, OwnCast, named, source_text
from passlens.analysis.explain.wording.registry import Sentences, words
from passlens.conversions.agreement import Mismatch, Mode, mismatch
from passlens.conversions.codes import Cause
from passlens.ir import Node, Port
from passlens.ir.dtypes import is_float
from passlens.ir.shapes import shape_text


@words(Cause.AXIS_ORDER)
def axis_order(*, source: Node, reader: Node, have: str, want: str) -> Sentences:
    return Sentences(
        f"{named(reader)} reads its axes in the order {want}, but {named(source)} gives {have}.",
        "Use one data format for both ops.",
    )


@words(Cause.CONV1D)
def conv1d(*, convolution: Node, obstacle: Node, is_before: bool) -> Sentences:
    return Sentences(
        f"{named(convolution)} is a 1-D convolution, run on four dims in NC1HWC0,"
        f" but {named(obstacle)} {'before' if is_before else 'after'} it works on three.",
        "Lift the whole chain to four dims, with one Unsqueeze and one Squeeze at its boundary,"
        " and keep the channels second, so that no Transpose is left between the convolutions.",
    )


@words(Cause.TWO_STEPS)
def two_steps(
    *, first: Node, have: str, second: Node, want: str, reshape: Node | None
) -> Sentences:
    via = f", after {reshape.name}" if reshape else ""
    cause = (
        f"{named(first)} works in {have} and {named(second)} in {want}{via}; no TransData goes"
        " from one to the other, so it takes two steps."
    )
    if {have, want} != {"NC1HWC0", "FRACTAL_NZ"}:
        return Sentences(cause, f"Make {first.name} and {second.name} work in one format.")
    matrix = first if have == "FRACTAL_NZ" else second
    return Sentences(
        cause,
        "Use one kind of op on both sides: a convolution (1x1, or as large as the feature map)"
        f" in place of {matrix.name} stays in NC1HWC0.",
    )


@words(Cause.LAID_OUT_ANEW)
def laid_out_anew(*, source: Node, reader: Node, format: str, have: Port, want: Port) -> Sentences:
    one, other = have.physical, want.physical
    match mismatch(have, want, Mode.LAYOUT):
        case Mismatch.GROUPS:
            written, read = f"in {one.groups} groups", f"in {other.groups}"
        case Mismatch.C0:
            written, read = f"in blocks of {one.c0}", f"in blocks of {other.c0}"
        case _:
            written, read = f"as {shape_text(one.shape)}", f"as {shape_text(other.shape)}"
    return Sentences(
        f"{named(source)} writes {format} {written} and {named(reader)} reads it {read},"
        " which puts the elements in another order.",
        f"Give the tensor the same shape and block size at {source.name} and {reader.name}.",
    )


@words(Cause.FP32_CUBE)
def fp32_cube(*, cube: Node, format: str) -> Sentences:
    return Sentences(
        f"{named(cube)} runs on the matrix unit in float32. There it has {format} in blocks of 8,"
        " which it does not spread, and which the ops next to it do not use.",
        f"Let {cube.name} run in float16, {IF_CHECKED}.",
    )


@words(Cause.GREEDY_CHOICE)
def greedy_choice(*, node: Node, format: str, is_packed: bool, is_own_run: bool) -> Sentences:
    if is_packed:
        return Sentences(
            f"{named(node)} was given a kernel in {format}, though neither it nor an op next to it"
            " needs that format.",
            f"Make {node.name} work in the default format.",
        )
    chooser = "kernel choice" if is_own_run else "the compiler"
    return Sentences(
        f"{named(node)} lies between ops in {format} and has a kernel for it, but {chooser}"
        " left it in the default format.",
        f"Make {node.name} work in {format}, if that costs its other edges less.",
    )


@words(Cause.PRECISION_MODE)
def precision_mode(
    *, need: Need, wide_op: Node, precision: str | None, flag: str | None
) -> Sentences:
    """`precision` is None if another compiler chose the dtypes. `flag` names the wide op."""
    chooser = (flag or f"precision {precision}") if precision else "the compiler"
    cause = f"{need}, but {chooser} keeps {named(wide_op)} in {need.wide}."
    if not is_float(need.wide):
        return Sentences(cause, f"Leave it: the values of {wide_op.name} may need {need.wide}.")
    return Sentences(cause, f"Run {wide_op.name} in {need.wanted} too, {IF_CHECKED}.")


@words(Cause.MIXED_OPERANDS)
def mixed_operands(cast: OwnCast, *, reader: Node) -> Sentences:
    source = source_text(cast.source)
    return Sentences(
        f"{named(reader)} needs operands of one dtype, {cast.want}, and {source} is {cast.have}.",
        f"Make {source} {cast.want} in the model.",
    )
