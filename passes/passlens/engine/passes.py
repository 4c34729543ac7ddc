"""Passes and their registry. A pass is a frozen dataclass, and its fields are its options."""

import dataclasses
import inspect
import pkgutil
import re
from abc import ABC, abstractmethod
from collections.abc import Iterator, Mapping
from functools import cache, lru_cache
from importlib import import_module
from typing import Any, ClassVar, Literal, TypeVar, dataclass_transform, get_args, get_type_hints
from typing import get_origin as origin_of

from msgspec import Struct

from passlens.conversions.strategy import Strategy
from passlens.engine.rewriter import Rewriter
from passlens.engine.roles import Role
from passlens.engine.step import Step
from passlens.errors import UsageError, unknown_name

T = TypeVar("T")


def option(default: T, help: str) -> T:
    """Declare an option of a pass, with the line that the page and the API show for it."""
    return dataclasses.field(default=default, metadata={"help": help})


@dataclass_transform(frozen_default=True)
class Pass(ABC):
    """Subclass it, set `name`, and yield each committed step from `run`."""

    name: ClassVar[str]
    # These two have no default here: it would become the default of an option of the same name.
    # Read them with `declared_roles` and `declared_strategy`.
    roles: ClassVar[tuple[Role, ...]]
    strategy: ClassVar[Strategy]
    """How it places conversions, if it has the role INSERTS_CONVERSIONS."""

    def __init_subclass__(cls) -> None:
        dataclasses.dataclass(frozen=True)(cls)

    @abstractmethod
    def run(self, rewriter: Rewriter) -> Iterator[Step]: ...

    @property
    def title(self) -> str:
        """The name of its entry in a trace."""
        return self.name


class OptionInfo(Struct, frozen=True):
    name: str
    type: str
    default: Any
    description: str
    choices: tuple[str, ...] = ()


class PassInfo(Struct, frozen=True):
    name: str
    description: str
    options: tuple[OptionInfo, ...]
    roles: tuple[Role, ...]
    strategy: Strategy | None


P = TypeVar("P", bound=type[Pass])
_PASSES: dict[str, type[Pass]] = {}
_OFFERED: list[str] = []


def offer_passes(*packages: str) -> None:
    """Name packages of built-in passes, to be imported in this order once a pass is missing."""
    _OFFERED.extend(packages)


@cache
def import_passes(package: str) -> None:
    """Register the passes in a package."""
    for module in pkgutil.walk_packages(import_module(package).__path__, f"{package}."):
        import_module(module.name)


def register(pass_class: P) -> P:
    """Class decorator: make a pass available under its name."""
    if not re.fullmatch(r"[\w.-]+", str(getattr(pass_class, "name", ""))):
        raise UsageError(f"{pass_class.__name__} needs a name, of letters, digits and hyphens")
    if inspect.isabstract(pass_class):
        raise UsageError(f"{pass_class.__name__} needs a method run(self, rewriter)")
    for name, kind in option_types(pass_class).items():
        if kind not in (bool, int, float, str) and origin_of(kind) is not Literal:
            raise UsageError(f"the option {name} must be a bool, int, float, str or Literal")
    _check_roles(pass_class)
    if not pass_class.__module__.startswith("passlens."):
        registered_passes()  # or a built-in pass of this name, imported later, would replace it
    _PASSES[pass_class.name] = pass_class
    return pass_class


def declared_roles(pass_class: type[Pass]) -> tuple[Role, ...]:
    """Its roles. An option or attribute `roles` that holds no `Role` declares none."""
    roles = getattr(pass_class, "roles", ())
    listed = roles if isinstance(roles, tuple | list | set | frozenset) else [roles]
    found = {each for each in listed if isinstance(each, Role)}
    return tuple(role for role in Role if role in found) if found else ()


def declared_strategy(pass_class: type[Pass]) -> Strategy | None:
    strategy = getattr(pass_class, "strategy", None)
    return strategy if isinstance(strategy, Strategy) else None


def _check_roles(pass_class: type[Pass]) -> None:
    name, roles = pass_class.__name__, declared_roles(pass_class)
    if roles and not all(isinstance(each, Role) for each in pass_class.roles):
        raise UsageError(f"{name}.roles must be a tuple that holds only members of Role")
    if Role.INSERTS_CONVERSIONS in roles and not declared_strategy(pass_class):
        choices = " or ".join(f"Strategy.{each.name}" for each in Strategy)
        raise UsageError(f"{name} inserts conversions, so it needs a strategy: {choices}")
    if declared_strategy(pass_class) and Role.INSERTS_CONVERSIONS not in roles:
        raise UsageError(f"{name} has a strategy, so it needs Role.INSERTS_CONVERSIONS in roles")


def registered_passes() -> dict[str, type[Pass]]:
    for package in _OFFERED:
        import_passes(package)
    return dict(_PASSES)


def find_pass(name: str) -> type[Pass] | None:
    for package in _OFFERED:
        if name not in _PASSES:
            import_passes(package)
    return _PASSES.get(name)


def pass_named(name: str) -> type[Pass]:
    if (found := find_pass(name)) is None:
        raise UsageError(unknown_name("pass", name, _PASSES), field="passes")
    return found


@lru_cache(maxsize=1024)
def option_types(pass_class: type[Pass]) -> Mapping[str, Any]:
    hints = get_type_hints(pass_class) if _fields(pass_class) else {}
    return {field.name: hints[field.name] for field in _fields(pass_class)}


def describe(pass_class: type[Pass]) -> PassInfo:
    """Describe a pass: the first paragraph of its docstring, its options and its roles."""
    types = option_types(pass_class)
    options = []
    for field in _fields(pass_class):
        kind = types[field.name]
        choices = tuple(map(str, get_args(kind))) if origin_of(kind) is Literal else ()
        default = None if field.default is dataclasses.MISSING else field.default
        type_name = "choice" if choices else getattr(kind, "__name__", "str")
        name = field.name.replace("_", "-")
        options.append(
            OptionInfo(name, type_name, default, field.metadata.get("help", ""), choices)
        )
    summary = inspect.cleandoc(pass_class.__doc__ or "").partition("\n\n")[0]
    roles, strategy = declared_roles(pass_class), declared_strategy(pass_class)
    return PassInfo(pass_class.name, " ".join(summary.split()), tuple(options), roles, strategy)


def _fields(pass_class: Any) -> tuple[dataclasses.Field[Any], ...]:
    return dataclasses.fields(pass_class)
