"""Picking a node's row: first by its dtypes, then by its formats."""

from functools import lru_cache

from passlens.targets import Target
from passlens.targets.candidates import (
    is_listed,
    rows,
)
from passlens.targets.operands import Request
from passlens.transforms.selection.choice import (
    Choice,
    chosen_facts,
    pretended_candidates,
)
from passlens.transforms.selection.judge.case import Case
from passlens.transforms.selection.judge.dtype_filters import filter_dtypes
from passlens.transforms.selection.judge.dtype_rules import (
    JUDGED_FLOATS,
    dtype_rule,
)
from passlens.transforms.selection.judge.format_filters import filter_formats
from passlens.transforms.selection.judge.row_filter import RowFilter


@lru_cache(maxsize=4096)
def judge(target: Target, request: Request, case: Case) -> Choice:
    """Pick the node's row."""
    policy = case.policy
    also = tuple(dict.fromkeys(feed.layout for feed in case.feeds if feed.layout))
    left = RowFilter(request, rows(target, request, also))
    rule = "customized" if case.customized else dtype_rule(policy.precision, case.op)
    tier = filter_dtypes(target, left, case, rule)
    dtypes = list(dict.fromkeys(left.dtypes_of(row) for row in left.rows))
    pretended = pretended_candidates(target, request, dtypes, policy.pretended_format)
    left.rows += [row for row in pretended if row not in left.rows]
    format_rule = filter_formats(target, left, case)
    kernel = left.rows[0]
    facts = chosen_facts(target, request, policy, left.rows, [()] * len(left.rows), kernel) | {
        "listed": is_listed(target, request),
        "format_rule": format_rule,
        "dtypes": tier,
        "decided_by": None,
        "counters": (),
        "filters": left.filters,
    }
    if tier not in ("pinned", "borrowed", "fallback") and not policy.keeps_dtypes:
        is_judged = any(request.ports[at].dtype in JUDGED_FLOATS for at in request.positions)
        facts |= {"dtype_rule": rule} if is_judged or case.customized else {}
    return Choice(kernel, tier, facts)
