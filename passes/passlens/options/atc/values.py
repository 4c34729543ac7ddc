"""The simple values of atc's flags."""

from collections.abc import Collection, Mapping
from typing import TypeVar

from passlens.engine.atc_words import Flags, atc_error
from passlens.errors import unknown_name

T = TypeVar("T")

SWITCHES = {"TRUE": True, "1": True, "ON": True, "FALSE": False, "0": False, "OFF": False}


def one_of(text: str, values: Mapping[str, T], flag: str) -> T:
    """Look up a value in any letter case. The keys of `values` are capitals."""
    if (key := text.strip().upper()) not in values:
        raise atc_error(unknown_name("value", text, values), flag)
    return values[key]


def choice(flags: Flags, flag: str, values: Mapping[str, T]) -> T | None:
    return one_of(flags[flag], values, flag) if flag in flags else None


def switch(text: str, flag: str) -> bool:
    return one_of(text, SWITCHES, flag)


def known_input(name: str, inputs: Collection[str], flag: str) -> str:
    if name not in inputs:
        raise atc_error(unknown_name("input", name, inputs), flag)
    return name
