"""Declaring the function that words a cause."""

from collections.abc import Callable
from functools import wraps
from typing import NamedTuple, ParamSpec

from passlens.conversions.codes import Cause

P = ParamSpec("P")


class Sentences(NamedTuple):
    cause: str
    remedy: str
    needed: bool = False
    """The conversion has to stay, and the remedy says so."""


class Wording(NamedTuple):
    code: Cause
    cause: str
    remedy: str
    needed: bool


WORDINGS: dict[Cause, Callable[..., Wording]] = {}


def words(code: Cause) -> Callable[[Callable[P, Sentences]], Callable[P, Wording]]:
    """Declare the one function that makes the sentences of `code` from its facts."""

    def declare(sentences: Callable[P, Sentences]) -> Callable[P, Wording]:
        if code in WORDINGS:
            raise ValueError(f"the cause '{code}' already has its sentences")

        @wraps(sentences)
        def make(*facts: P.args, **named_facts: P.kwargs) -> Wording:
            return Wording(code, *sentences(*facts, **named_facts))

        WORDINGS[code] = make
        return make

    return declare
