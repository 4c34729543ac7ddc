"""The conversions of a profile without its model. Their neighbours are guessed from the rows."""

from passlens.analysis.explain.groups import culprit_totals, grouped
from passlens.analysis.explain.report import Conversion, Culprit, Explanation, ProfileJoin
from passlens.analysis.profiles import Profile, Task
from passlens.analysis.verify.names import ModelNames
from passlens.analysis.verify.plans import Op, neighbours, profile_plan
from passlens.conversions.codes import Cause
from passlens.ir import formats
from passlens.ir.shapes import shape_text

_NEEDS_MODEL = (
    "A profile has no edges. For the culprit and a remedy, explain the model with this profile."
)
_NO_FORMATS = "The profile has no formats or shapes. A profile of level 1 records them."


def explain_profile(profile: Profile) -> Explanation:
    """List a profile's conversions, the slowest first."""
    ops = profile_plan(profile, ModelNames()).ops
    moved = [task.bytes and round(task.bytes * task.calls) for task in profile.tasks]
    # Tasks without tensors, such as communication, move nothing that a conversion could be part of.
    total = sum(filter(None, moved)) or None
    tasks = zip(ops, profile.tasks, moved, strict=True)
    rows = [_row(op, task, size, total) for op, task, size in tasks if op.kind]
    rows.sort(key=lambda row: -(row.time_us or 0))
    types = {op.name: op.op for op in ops}
    times: dict[str, float] = {}
    for task in profile.tasks:
        times[task.name] = round(times.get(task.name, 0) + task.time_us, 4)
    # Without op types, a conversion under another name cannot be told from any other op.
    is_known = bool(rows) or all(types.values())
    conversions_us = round(sum(row.time_us or 0 for row in rows), 3)
    size, dynamic = sum(row.bytes or 0 for row in rows), sum(row.bytes is None for row in rows)
    return Explanation(
        runtime_bytes=size,
        total_bytes=size if is_known and not dynamic else None,
        unknown=None if is_known and not dynamic else "dynamic",
        dynamic=dynamic,
        model_bytes=total,
        share=round(size / total, 4) if total and not dynamic else None,
        cost="measured",
        target="",
        conversions=rows,
        culprits=culprit_totals(rows, lambda name: Culprit(name, types[name], None)),
        groups=grouped(rows, types.__getitem__),
        profile=ProfileJoin(
            profile.steps,
            profile.total_us,
            conversions_us,
            times,
            [],
            list(profile.warnings),
            is_known,
        ),
    )


def _row(op: Op, task: Task, size: int | None, total: int | None) -> Conversion:
    producer, reader = (next(iter(neighbours(op, side)), None) for side in ("up", "down"))
    before, after = op.change
    is_unpacking = op.kind == "TransData" and after in formats.PLAIN
    # The op on the plain side is the one that could not do without the conversion.
    ends = (reader, producer) if is_unpacking else (producer, reader)
    is_filter = after in formats.FILTER
    culprit = (reader if is_filter else ends[0] or ends[1]) or op
    return Conversion(
        node=op.name,
        op=op.op,
        bytes=size,
        share=round(size / total, 6) if size and total else None,
        runtime=True,
        pass_name="compiler",
        step=None,
        culprit=culprit.name,
        code=Cause.WEIGHT_AS_INPUT.value if is_filter else "in-profile",
        cause=_cause(op, task, None if is_filter else producer, reader),
        evidence="inferred",
        remedy=(
            "Compile the model as a graph with constant weights, so that they are packed once."
            if is_filter
            else _NEEDS_MODEL
        ),
        needed=False,
        trial=None,
        saving=None,
        bytes_read=op.sides[0].byte_size if op.sides else None,
        bytes_written=op.sides[1].byte_size if op.sides else None,
        time_us=task.time_us,
        change=f"{before} > {after}",
        before=before,
        after=after,
        tensor=shape_text(op.sides[1].shape) if op.sides else "",
        source=f"{producer.name}:0" if producer and not is_filter else "",
        readers=[f"{reader.name}:0"] if reader else [],
    )


def _cause(op: Op, task: Task, producer: Op | None, reader: Op | None) -> str:
    if not op.sides:
        return _NO_FORMATS
    before, after = op.change
    writes = f"{producer.name} ({producer.op}) writes {before}" if producer else f"it is {before}"
    reads = f"{reader.name} ({reader.op}) reads" if reader else "no later task is seen to read"
    calls = f" It runs {task.calls:.3g} times in a step." if task.calls != 1 else ""
    return f"By the order and shapes of the tasks, {writes}, and {reads} {after}.{calls}"
