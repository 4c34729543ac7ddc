"""Reasons: a code and its facts, from which one function for each code makes the sentence."""

from collections.abc import Callable, Mapping
from functools import wraps
from typing import Any, ParamSpec

from passlens.engine.step import Reason

P = ParamSpec("P")

VALUES = "values"
"""The only fact that may hold a constant's elements. Its sentence must also read well with None."""

_SENTENCES: dict[str, Callable[..., str]] = {}


def reason(code: str) -> Callable[[Callable[P, str]], Callable[P, Reason]]:
    """Declare the sentence of `code`. The function's keyword-only parameters are its JSON facts."""

    def declare(sentence: Callable[P, str]) -> Callable[P, Reason]:
        if _SENTENCES.setdefault(code, sentence) is not sentence:
            raise ValueError(f"the reason code '{code}' already has a sentence")

        @wraps(sentence)
        def make(*positional: P.args, **facts: P.kwargs) -> Reason:
            return Reason(code, sentence(*positional, **facts), facts)

        return make

    return declare


def sentence_of(code: str, facts: Mapping[str, Any]) -> str | None:
    """Make the sentence of a stored reason again; None if its code or facts are not known here."""
    try:
        return _SENTENCES[code](**facts)
    except (KeyError, TypeError):
        return None
