"""What a version promises its users, in a form that two versions can be compared in."""

import dis
import inspect
import math
from dataclasses import dataclass, field

import typer.main

import passlens
from passlens.api import RunOptions
from passlens.engine.passes import describe, registered_passes
from passlens.targets import target_names
from passlens.transforms.pipelines import pipelines
from passlens_server import limits
from passlens_server.cli import build_app
from passlens_server.config import Config


@dataclass
class Promises:
    """An offer may never go. A demand may never be added to, or tightened on, an older offer."""

    offers: list = field(default_factory=list)
    demands: dict = field(default_factory=dict)
    """By offer, what it asks of the user, each with a number that grows with its strictness."""

    def offer(self, text):
        self.offers.append(text)
        return text

    def demand(self, offer, text, strictness=0):
        self.demands.setdefault(offer, {})[text] = strictness

    def broken_by(self, newer):
        lost = [f"gone: {offer}" for offer in set(self.offers) - set(newer.offers)]
        tightened = [
            f"new demand: {offer} {text}"
            for offer in set(self.offers)
            for text, strictness in newer.demands.get(offer, {}).items()
            if strictness > self.demands.get(offer, {}).get(text, -math.inf)
        ]
        return sorted(lost + tightened)


def python_promises(module=passlens):
    promises = Promises()
    for name in module.__all__:
        _add_object(promises, name, value := getattr(module, name))
        if inspect.isclass(value):
            for member in _members(value):
                _add_object(promises, f"{name}.{member}", getattr(value, member, None))
    promises.offers += [f"run option {name}" for name in RunOptions.__annotations__]
    return promises


def command_promises(app=None):
    promises = Promises()
    for name, command in typer.main.get_command(app or build_app()).commands.items():
        whole = promises.offer(f"passlens {name}")
        for position, parameter in enumerate(command.params):
            is_flag = parameter.opts[0].startswith("-")
            place = sum(not each.opts[0].startswith("-") for each in command.params[:position])
            for spelling in parameter.opts if is_flag else [f"argument {place}"]:
                promises.offer(f"{whole} {spelling}")
                if parameter.default is not None:
                    promises.offer(f"{whole} {spelling} default {parameter.default!r}")
                if parameter.multiple or parameter.nargs < 0:
                    promises.offer(f"{whole} {spelling} repeats")
            if parameter.required:
                promises.demand(whole, f"needs {parameter.opts[0] if is_flag else place}")
    return promises


def name_promises():
    """The names that scripts give as text: passes, pipelines, targets and settings."""
    offers = [f"pipeline {each.name}" for each in pipelines()]
    offers += [f"target {name}" for name in target_names()]
    offers += [limit.variable for limit in limits.ALL]
    offers += [f"PASSLENS_{name.upper()}" for name in Config.model_fields]
    for each in map(describe, registered_passes().values()):
        offers.append(f"pass {each.name}")
        for option in each.options:
            offers.append(whole := f"pass {each.name} option {option.name}")
            offers += [f"{whole}={choice}" for choice in option.choices]
    return Promises(sorted(offers))


def _members(kind):
    ours = [base for base in kind.__mro__ if base.__module__ == kind.__module__]
    names = {name for base in ours for name in (*vars(base), *inspect.get_annotations(base))}
    if inspect.isfunction(kind.__init__):
        code = dis.get_instructions(kind.__init__)
        names |= {each.argval for each in code if each.opname == "STORE_ATTR"}
    protocols = {"__iter__", "__next__", "__len__", "__getitem__", "__contains__"}
    return sorted(name for name in names if not name.startswith("_") or name in protocols)


def _add_object(promises, name, value):
    promises.offer(name)
    try:
        parameters = inspect.signature(value).parameters.values()
    except (TypeError, ValueError):
        return
    for position, parameter in enumerate(parameters):
        if parameter.kind in (parameter.VAR_POSITIONAL, parameter.VAR_KEYWORD):
            promises.offer(f"{name} takes {parameter.kind.description} arguments")
            continue
        if parameter.kind != parameter.KEYWORD_ONLY:
            promises.offer(f"{name}({parameter.name}) at position {position}")
        if parameter.kind != parameter.POSITIONAL_ONLY:
            promises.offer(f"{name}({parameter.name}) by keyword")
        if parameter.default is parameter.empty:
            promises.demand(name, f"needs {parameter.name}")
        elif isinstance(parameter.default, str | int | float | tuple | None):
            promises.offer(f"{name}({parameter.name}) default {parameter.default!r}")
