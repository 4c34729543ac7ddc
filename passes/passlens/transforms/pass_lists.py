"""Editing a list of pass specs, as `--reset`, `--optimize` and `--skip` do."""

from collections.abc import Collection, Iterable, Sequence

from passlens.engine.pass_specs import spec_name, split_specs
from passlens.errors import UsageError

# A compiled graph's fused nodes no longer obey their op's signature or shape rule.
_NOT_AFTER_RESET = (
    "resolve-signatures",
    "infer-shapes",
    "infer-value-ranges",
    "fold-constants",
    "fold-batchnorm",
)


def names(specs: Iterable[str]) -> list[str]:
    return [spec_name(member) for spec in specs for member in split_specs(spec, "+")]


def has(specs: Iterable[str], name: str) -> bool:
    return name in names(specs)


def without(specs: Iterable[str], unwanted: Collection[str]) -> list[str]:
    """Also takes a pass out of an `a+b`."""
    kept = []
    for spec in specs:
        members = split_specs(spec, "+")
        rest = [member for member in members if spec_name(member) not in unwanted]
        if rest or not members:
            kept.append(spec if rest == members else "+".join(rest))
    return kept


def with_reset(specs: Iterable[str], *, has_new_shapes: bool) -> list[str]:
    """New input shapes can reach the rest of the graph only through inference."""
    kept = without(specs, ("reset", *_NOT_AFTER_RESET))
    return ["reset", *["infer-shapes"] * has_new_shapes, *kept]


def with_optimizer(specs: Sequence[str]) -> list[str]:
    """It goes after the last pass that chooses formats, and prices what the later ones insert."""
    choosing = ("select-kernels", "spread-formats")
    places = [at for at, spec in enumerate(specs, 1) if spec_name(spec) in choosing]
    if not places:
        raise UsageError("there is nothing to optimize without select-kernels", field="optimize")
    rules = "{rules=mindspore}" if has(specs, "insert-transdata") else ""
    return [*specs[: places[-1]], f"optimize-formats{rules}", *specs[places[-1] :]]
