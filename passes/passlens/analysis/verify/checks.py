"""Whether a real compile is of the predicted model at all, and was made in the same way."""

from collections.abc import Iterator

from passlens.analysis.verify.plans import Op, Plan, layout
from passlens.errors import UsageError
from passlens.ir import Notice
from passlens.ir.shapes import element_count, shape_text
from passlens.wording import counted

_HOUSEKEEPING = ("MemSet", "AtomicAddrClean", "DynamicAtomicAddrClean", "Aipp", "AippData")
"""Ops that a compiler adds, which stand for no node of the model."""
_MIN_SHARE = 0.5


def check_same_model(predicted: Plan, real: Plan, name: str) -> Iterator[Notice]:
    """Warn of ops that only the real compile has. Raises `UsageError` if most of them differ."""
    ops = [op for op in real.ops if _is_work(op)]
    strangers = [op for op in ops if not op.names]
    if strangers:
        text = (
            f"{len(strangers):,} of the {counted(len(ops), 'op')} in {name} name no node of the"
            f" model, such as {strangers[0].name}"
        )
        if len(strangers) > _MIN_SHARE * len(ops):
            raise UsageError(f"{text}; it is not a compile of this model", field="against")
        yield Notice("unknown-ops", f"{text}. It may be of another version of the model.")
    ours = [op for op in predicted.ops if _is_work(op) and op.names]
    if len(absent := [op for op in ours if not real.twins(op)]) > _MIN_SHARE * len(ours):
        text = f"{name} lacks {len(absent):,} of the model's {counted(len(ours), 'op')}"
        raise UsageError(f"{text}; it is not a whole compile of this model", field="against")
    yield from _check_shapes(predicted, ops, name)


def check_aipp(predicted: Plan, real: Plan, name: str) -> Iterator[Notice]:
    if any(map(_has_aipp, real.ops)) and not any(map(_has_aipp, predicted.ops)):
        yield Notice(
            "aipp-differs",
            f"{name} was compiled with AIPP, which replaces the first Cast and TransData, and this"
            " run has none. Give the same configuration with --atc '--insert_op_conf=FILE'.",
        )


def _is_work(op: Op) -> bool:
    return op.computes and not op.is_transparent and op.op not in _HOUSEKEEPING


def _has_aipp(op: Op) -> bool:
    """A convolution with AIPP fused into it reads an 8-bit image in a plain format."""
    reads_image = any(each.dtype == "uint8" and layout(each) == "ND" for each in op.inputs[:1])
    is_fused = "_aipp" in op.name and op.name not in op.names
    return op.op == "Aipp" or is_fused or (op.op == "Conv2D" and reads_image)


def _check_shapes(predicted: Plan, ops: list[Op], name: str) -> Iterator[Notice]:
    """Exporters number their nodes alike, so two models may share all names, but not all sizes."""
    compared, differing = 0, []
    for op in ops:
        theirs = op.outputs[0] if op.outputs else None
        if theirs is None or element_count(theirs.shape) is None:
            continue
        alike = [
            each
            for twin in predicted.twins(op)
            for each in twin.outputs
            if (layout(each), each.dtype) == (layout(theirs), theirs.dtype)
            and element_count(each.shape) is not None
        ]
        compared += bool(alike)
        if alike and element_count(theirs.shape) not in {element_count(t.shape) for t in alike}:
            differing.append((op, theirs, alike[-1]))
    if differing:
        op, theirs, ours = differing[0]
        text = (
            f"{len(differing):,} of {counted(compared, 'op')} have other shapes in {name}:"
            f" {op.name} writes {shape_text(theirs.shape)}, not {shape_text(ours.shape)}"
        )
        if len(differing) > _MIN_SHARE * compared:
            hint = "it is of another model, or needs other input shapes (--shape)"
            raise UsageError(f"{text}; {hint}", field="against")
        yield Notice("shapes-differ", f"{text}.")
