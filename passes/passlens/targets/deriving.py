"""How a target's table follows from its file and from the target that it is based on."""

from collections.abc import Mapping
from dataclasses import replace
from functools import lru_cache

from passlens.errors import ReadError
from passlens.ir import formats
from passlens.ops import lookup
from passlens.targets.notation import TargetFile, distinct, dtype_named
from passlens.targets.table import Feature, Kernel, OpKernels, Slots, Target

Ops = dict[str, OpKernels]

_PLAIN = Slots((formats.DEFAULT,), (formats.DEFAULT,))


def derive(name: str, file: TargetFile, base: Target, *, by_definition: bool) -> Target:
    """Apply a file to one view of its base.

    With `by_definition`, a name stands for every spelling of its op. The built-in tables of
    today's compiler tell the spellings apart, as they do ReduceMean and ReduceMeanD.
    """
    ops = _inherited(file, base)
    named = set()
    for group in file.kernels:
        for op in group.ops:
            for key in _keys(op, base, by_definition, group.extends):
                entry = group.entry(ops.get(key) or ops.get(lookup(op).name))
                if not entry.kernels:
                    raise ReadError(f"{op} has no rows", file=name)
                if file.complete and not (group.extends or group.assumed or group.observed):
                    entry = entry._replace(complete=True)
                ops[key] = entry
                named.add(key)
    for new, model in file.same_rows.items():
        twins = dtype_named(model), dtype_named(new)
        ops = {op: _with_twins(entry, *twins) for op, entry in ops.items()}
    c0 = {dtype_named(dtype): size for dtype, size in file.c0.items()}
    for op in sorted(file.speeds.keys() - {"TransData", "Cast"}):
        raise ReadError(f"speeds are for TransData and Cast, and not for '{op}'", file=name)
    keeps_c0 = file.same_chip or base.compiler == "ge"
    return replace(
        base,
        ge_view=None,
        name=name,
        description=file.description,
        ops=ops,
        c0_by_dtype={**base.c0_by_dtype, **c0} if keeps_c0 else c0,
        chips=file.chips,
        features=base.features if file.features is None else frozenset(file.features),
        fusions={**base.fusions, **file.fusions},
        speeds={
            **(base.speeds if file.same_chip else {}),
            **file.speeds,
        },
        user_file=file if by_definition else None,
        overrides=base.overrides | named if by_definition else base.overrides,
    )


def as_assumed(ops: Mapping[str, OpKernels]) -> Ops:
    """What is declared or observed for one chip is only our assumption for another."""
    return {op: _assumed(entry) for op, entry in ops.items()}


@lru_cache(maxsize=1024)
def _assumed(entry: OpKernels) -> OpKernels:
    kernels = [kernel._replace(evidence="assumed", source="") for kernel in entry.kernels]
    return entry._replace(kernels=tuple(kernels), complete=False)


def with_definition_names(ops: Mapping[str, OpKernels]) -> Ops:
    """List each op under our own name too, for the spellings that the vendor does not use."""
    return {lookup(op).name: ops[op] for op in sorted(ops, reverse=True)} | dict(ops)


def _keys(op: str, base: Target, by_definition: bool, extends: bool) -> list[str]:
    if base.compiler != "ge":
        return [lookup(op).name]
    return list(dict.fromkeys([op, lookup(op).name])) if by_definition and not extends else [op]


def _inherited(file: TargetFile, base: Target) -> Ops:
    ops = dict(base.ops) if file.same_chip else as_assumed(base.ops)
    if file.features is not None:
        entries = {op: _possible(op, entry, file.features) for op, entry in ops.items()}
        ops = {op: entry for op, entry in entries.items() if entry.kernels}
    if file.plain_only:
        ops |= {op: _plain(entry) for op, entry in ops.items() if lookup(op).inverse != op}
    return ops


def _possible(op: str, entry: OpKernels, features: list[Feature]) -> OpKernels:
    """Drop the rows that need a feature which the chip lacks."""
    kept = list(entry.kernels)
    if "bf16" not in features:
        kept = [k for k in kept if "bfloat16" not in k.dtypes.inputs + k.dtypes.outputs]
    if "fp32-cube" not in features and lookup(op).family == "convolution":
        kept = [k for k in kept if k.dtypes.inputs[0] != "float32"]
    return entry._replace(kernels=tuple(kept))


def _plain(entry: OpKernels) -> OpKernels:
    kernels = distinct(kernel._replace(formats=_PLAIN) for kernel in entry.kernels)
    return entry._replace(kernels=kernels, pattern="fixed", heavy=False)


def _with_twins(entry: OpKernels, model: str, new: str) -> OpKernels:
    """Add, for each row that reads the dtype `model`, the same row with `new` in its place."""
    twins = [
        Kernel(
            Slots(*(tuple(new if d == model else d for d in side) for side in k.dtypes)),
            k.formats,
            "assumed",
            shapes=k.shapes,
        )
        for k in entry.kernels
        if model in k.dtypes.inputs
    ]
    return entry._replace(kernels=(*entry.kernels, *twins))
