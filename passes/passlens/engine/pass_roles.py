"""Questions about a list of pass specs, such as `settings.passes`, answered from roles.

A stored run may name a plug-in's pass that is not loaded here. Nothing is guessed about it: it
has no roles and no strategy, and `unregistered` names it.
"""

from collections.abc import Iterable

from passlens.conversions.strategy import Strategy
from passlens.engine.pass_specs import pass_names
from passlens.engine.passes import declared_roles, declared_strategy, find_pass, pass_named
from passlens.engine.roles import Role


def passes_with_role(specs: Iterable[str], role: Role) -> list[str]:
    """The names of the passes that have the role, in order. Each member of an `a+b` counts."""
    found = ((name, find_pass(name)) for name in pass_names(specs))
    return [name for name, known in found if known and role in declared_roles(known)]


def has_role(specs: Iterable[str], role: Role) -> bool:
    return bool(passes_with_role(specs, role))


def strategy_of(specs: Iterable[str]) -> Strategy | None:
    """The strategy of the first pass that inserts conversions. None if no known pass does."""
    inserting = passes_with_role(specs, Role.INSERTS_CONVERSIONS)
    return declared_strategy(pass_named(inserting[0])) if inserting else None


def unregistered(specs: Iterable[str]) -> list[str]:
    """The names of the passes whose roles cannot be known here."""
    return [name for name in pass_names(specs) if find_pass(name) is None]
