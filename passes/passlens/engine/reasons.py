"""Reasons: a code and its facts, from which one function for each code makes the sentence."""

from collections.abc import Callable, Mapping
from functools import cache, wraps
from importlib import import_module
from typing import Any, NamedTuple, ParamSpec

from passlens.engine.step import Reason

P = ParamSpec("P")

VALUES = "values"
"""The only fact that may hold a constant's elements. Its sentence must also read well with None."""
EVIDENCE = "evidence"
INFERRED = "inferred"
"""The steps of a dump have this `evidence`, besides the facts of their sentence."""
GAP_AFTER = "gap_after"
"""On a dump's step that follows a gap, the last stage before that gap."""
CLAIM = "claim"
"""The sentence that a step had before a check made it the failed one."""

WITHHELD = "The text is left out of this file, as it may quote the model's weights."


class _Sentence(NamedTuple):
    make: Callable[..., str]
    private: tuple[str, ...]


_SENTENCES: dict[str, _Sentence] = {}


def reason(
    code: str, *, private: tuple[str, ...] = (VALUES,)
) -> Callable[[Callable[P, str]], Callable[P, Reason]]:
    """Declare the sentence of `code`. The function's keyword-only parameters are its JSON facts.

    An export without weights sets the `private` facts to None, and makes the sentence again.
    """

    def declare(sentence: Callable[P, str]) -> Callable[P, Reason]:
        # A plug-in may be loaded twice, and an export cannot know what its facts hold.
        is_built_in = sentence.__module__.startswith("passlens.")
        declared = _Sentence(sentence, private)
        if is_built_in and _SENTENCES.setdefault(code, declared) != declared:
            raise ValueError(f"the reason code '{code}' already has a sentence")

        @wraps(sentence)
        def make(*positional: P.args, **facts: P.kwargs) -> Reason:
            return Reason(code, sentence(*positional, **facts), facts)

        return make

    return declare


def sentence_of(code: str, facts: Mapping[str, Any]) -> str | None:
    """Make the sentence of a stored reason again; None if its code or facts are not known here."""
    _declare_all_sentences()
    try:
        return _SENTENCES[code].make(**_own_facts(facts)) + _gap_text(facts.get(GAP_AFTER))
    except (LookupError, TypeError, ValueError, AttributeError, ArithmeticError):
        return None


@cache
def _declare_all_sentences() -> None:
    """Import all the sentences, as a stored trace may have any."""
    for module in ("timeline", "analysis.numerics", "what_ifs"):
        import_module(f"passlens.{module}")
    import_module("passlens.engine.passes").registered_passes()


def across_gap(made: Reason, last_stage: str | None) -> Reason:
    """Add that a dump's step may belong to any stage since `last_stage`, if one is given."""
    if last_stage is None:
        return made
    return Reason(
        made.code, made.text + _gap_text(last_stage), made.facts | {GAP_AFTER: last_stage}
    )


def _gap_text(last_stage: str | None) -> str:
    return f" This may have happened earlier, in the gap after {last_stage}." if last_stage else ""


def may_quote(made: Reason) -> bool:
    """Whether a reason from a built-in sentence function may hold a constant's element."""
    known = _SENTENCES.get(made.code)
    return known is None or CLAIM in made.facts or not made.facts.keys().isdisjoint(known.private)


def is_without_values(stored: Reason) -> bool:
    """Whether `without_values` would leave a reason of any origin as it is."""
    return not may_quote(stored) and sentence_of(stored.code, stored.facts) == stored.text


def without_values(stored: Reason) -> Reason:
    """The reason with no element of a constant in its sentence or its facts.

    One that cannot be made again word for word, as a plug-in's or an older release's, keeps only
    its code: nothing says which part of it is a value.
    """
    code, marks = stored.code, {}
    if stored.facts.get(EVIDENCE) == INFERRED:
        marks[EVIDENCE] = INFERRED
    if sentence_of(code, stored.facts) == stored.text:
        facts = _own_facts(stored.facts)
        facts |= {key: None for key in _SENTENCES[code].private if key in facts}
        if text := sentence_of(code, facts):
            return across_gap(Reason(code, text, facts | marks), stored.facts.get(GAP_AFTER))
    return Reason(code, f"{code}: {WITHHELD}", marks)


def _own_facts(facts: Mapping[str, Any]) -> dict[str, Any]:
    """The facts that the sentence function was given."""
    own = dict(facts)
    own.pop(CLAIM, None)
    own.pop(GAP_AFTER, None)
    if own.get(EVIDENCE) == INFERRED:
        del own[EVIDENCE]
    return own
