"""Patterns: small trees of ops that a fusion looks for. `matching.py` finds them in a graph."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from types import EllipsisType
from typing import Any

from passlens.engine.match import Match
from passlens.engine.matching import match_at, search
from passlens.engine.rewriter import Rewriter
from passlens.engine.terms import Condition, Term
from passlens.errors import UsageError
from passlens.ir import Graph, Node


class Pattern:
    """An op and what it reads, such as `Pattern("Mul", "x", Pattern("Sigmoid", "x"))`.

    `op` is any spelling of an op, or several joined by `|`. An operand is another pattern; a
    name, for any tensor; a number, for a constant with just that element; or a last `...`, for
    any further inputs. A name or a pattern that is used twice stands for one tensor.
    """

    def __init__(
        self, op: str, *operands: "Pattern | str | float | EllipsisType", name: str = ""
    ) -> None:
        if not isinstance(op, str) or not all(ops := tuple(map(str.strip, op.split("|")))):
            raise UsageError(f'a pattern begins with the name of an op, such as "Mul", not {op!r}')
        is_open = bool(operands) and operands[-1] is ...
        terms = tuple(map(_term, operands[:-1] if is_open else operands))
        self._term = Term("op", name or object(), terms, ops=ops, is_open=is_open)

    @classmethod
    def constant(cls, name: str) -> "Pattern":
        """Any constant that nothing may write."""
        return cls._of(Term("constant", name))

    def where(self, condition: str, test: Callable[[Match], Any]) -> "Pattern":
        """Add a condition, worded to follow "it": "has rank 2". It is tested on the whole match."""
        conditions = (*self._term.conditions, Condition(condition, test))
        return self._changed(conditions=conditions)

    def optional(self) -> "Pattern":
        """Let the op be absent. Its first operand then stands in its place."""
        if self._term.kind != "op" or not self._term.operands:
            raise UsageError("only an op with an operand can be optional")
        return self | self._of(self._term.operands[0])

    def shared(self) -> "Pattern":
        """Let nodes outside the match read this op too. It then stays in the graph for them."""
        if self._term.kind != "op":
            raise UsageError("only an op can be marked as shared")
        return self._changed(is_shared=True)

    def __or__(self, other: "Pattern | str | float") -> "Pattern":
        """Either pattern; this one is tried first."""
        return self._of(Term("either", object(), (self._term, _term(other))))

    def match(self, graph: Graph, node: Node) -> Match | None:
        """Match the pattern with `node` as its last op."""
        return match_at(self._term, graph, node)

    def matches(self, rewriter: Rewriter) -> Iterator[Match]:
        """Yield each match in the graph as it is by then, and decline each near match."""
        return search(self._term, rewriter)

    @classmethod
    def _of(cls, term: Term) -> "Pattern":
        pattern = cls.__new__(cls)
        pattern._term = term
        return pattern

    def _changed(self, **fields: Any) -> "Pattern":
        return self._of(replace(self._term, **fields))


def _term(operand: object) -> Term:
    if isinstance(operand, Pattern):
        return operand._term
    if isinstance(operand, str):
        return Term("any", operand)
    if isinstance(operand, int | float):
        return Term("number", object(), number=operand)
    kinds = "a Pattern, a name, a number or a last ..."
    raise UsageError(f"an operand of a pattern must be {kinds}, not {operand!r}")
