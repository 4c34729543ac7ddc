"""Editing a list of pass specs, as `--reset`, `--optimize` and `--skip` do."""

from collections.abc import Collection, Iterable, Sequence
from typing import Literal

from passlens.conversions.strategy import Strategy
from passlens.engine.pass_roles import has_role, passes_with_role, strategy_of
from passlens.engine.pass_specs import pass_names, spec_name, split_specs
from passlens.engine.roles import Role
from passlens.errors import UsageError, unknown_name


def without(specs: Iterable[str], unwanted: Collection[str]) -> list[str]:
    """Remove the passes with these names, also from an `a+b`."""
    kept = []
    for spec in specs:
        members = split_specs(spec, "+")
        rest = [member for member in members if spec_name(member) not in unwanted]
        if rest or not members:
            kept.append(spec if rest == members else "+".join(rest))
    return kept


def without_role(specs: Sequence[str], *roles: Role) -> list[str]:
    return without(specs, [name for role in roles for name in passes_with_role(specs, role)])


def with_added(
    specs: Sequence[str], added: Sequence[str], side: Literal["before", "after"], anchor: str
) -> list[str]:
    """Add passes before the first run of the pass `anchor`, or after its last."""
    places = [at for at, spec in enumerate(specs) if anchor in pass_names([spec])]
    if not places:
        raise UsageError(unknown_name("pass in this run", anchor, {*pass_names(specs)}), field=side)
    at = places[0] if side == "before" else places[-1] + 1
    return [*specs[:at], *added, *specs[at:]]


def with_reset(specs: Sequence[str], *, has_new_shapes: bool) -> list[str]:
    """Start with a reset, and drop the passes that a compiled graph's fused nodes would break."""
    resets = [spec for spec in specs if has_role([spec], Role.RESETS_KERNELS)][:1] or ["reset"]
    kept = without_role(specs, Role.RESETS_KERNELS, Role.NEEDS_SOURCE_OPS)
    # New input shapes reach the rest only through inference. That needs the Casts still in place.
    inference = (
        ["infer-shapes"] if has_new_shapes and not has_role(kept, Role.INFERS_SHAPES) else []
    )
    return inference + resets + kept


def with_optimizer(specs: Sequence[str]) -> list[str]:
    """Put the optimizer after the last pass that chooses kernels, and tell it the strategy."""
    choosing = (Role.SELECTS_KERNELS, Role.REFINES_KERNELS)
    places = [at for at, spec in enumerate(specs, 1) if any(has_role([spec], r) for r in choosing)]
    if not places:
        message = "there is nothing to optimize without select-kernels, or a pass in its role"
        raise UsageError(message, field="optimize")
    rules = "{rules=mindspore}" if strategy_of(specs) is Strategy.WRAP_AND_CANCEL else ""
    return [*specs[: places[-1]], f"optimize-formats{rules}", *specs[places[-1] :]]
