"""The filters that settle a node's dtypes."""

from passlens.engine.atc_options import PortDtypes
from passlens.errors import PassLensError
from passlens.ir import formats
from passlens.ir.dtypes import bit_width, is_float
from passlens.targets import Target
from passlens.targets.candidates import (
    Candidate,
    Dtypes,
    borrowed_candidates,
)
from passlens.transforms.selection.choice import (
    Policy,
    pinned_dtypes,
    pretended_candidates,
)
from passlens.transforms.selection.judge.case import Case, port_order
from passlens.transforms.selection.judge.dtype_rules import (
    F16,
    F32,
    JUDGED_FLOATS,
    DtypeRule,
    dtype_rule,
    wanted_dtypes,
)
from passlens.transforms.selection.judge.row_filter import RowFilter
from passlens.transforms.selection.precision import Tier, pinned_rows

_INDEX_DTYPES = ("int32", "int64")
_STAY_NARROW = ("allow-fp16", "allow_fp32_to_fp16")
"""Under these, once a port has been narrowed, the node's later ports prefer float16."""


def filter_dtypes(target: Target, left: RowFilter, case: Case, rule: DtypeRule) -> Tier:
    request, policy = left.request, case.policy
    own = tuple([request.ports[at].dtype for at in request.positions])
    if case.op.has_no_kernel:
        _add_relabelling_row(target, left, case)
    if policy.pin and (pin := policy.pin.dtype):
        allowed = pinned_rows(own, tuple(left.dtypes_of(row) for row in left.rows), pin)
        if not left.keep("dtype", lambda row: left.dtypes_of(row) in allowed, "the pinned dtype"):
            return _without_row(target, left, pinned_dtypes(own, pin), policy)
        for at in port_order(request, case):
            left.keep_dtype(at, (pin, str(request.ports[at].dtype)))
        return "pinned"
    if policy.keeps_dtypes:
        is_found = left.keep("dtype", lambda row: left.dtypes_of(row) == own, "its own dtypes")
        return "exact" if is_found else _without_row(target, left, own, policy)
    wanted = _wanted_by_port(left, case, dtype_rule(policy.precision, case.op))
    if case.customized:
        _keep_customized(left, case.customized)
    elif not _has_supported_row(left, wanted):
        return _without_row(target, left, own, policy)
    if policy.precision == "allow-fp16":
        left.keep("dtype", lambda row: not _narrows(row), "no narrower dtype")
    was_lowered = False
    for at, dtypes in wanted.items():
        is_judged = request.ports[at].dtype in JUDGED_FLOATS
        left.keep_dtype(at, (F16, *dtypes) if was_lowered and is_judged else dtypes)
        if policy.precision in _STAY_NARROW and request.ports[at].dtype == F32:
            was_lowered |= left.rows[0].ports[at].physical.dtype == F16
    # A port of unknown dtype filters nothing, and the first row settles it.
    chosen = left.dtypes_of(left.rows[0])
    left.keep("dtype", lambda row: left.dtypes_of(row) == chosen, "the first row's dtypes")
    if all(was in (now, None) for was, now in zip(own, chosen, strict=True)):
        return "exact"
    if not _narrows(left.rows[0]):
        return "raised"
    return "reduced" if rule in ("raise-or-lower", "keep-dtype", "fp32") else "forced"


def _wanted_by_port(left: RowFilter, case: Case, rule: DtypeRule) -> dict[int, tuple[str, ...]]:
    """For each port of known dtype, in the order of judging, the dtypes that it accepts."""
    request, precision = left.request, case.policy.precision
    produced = {feed.at: feed.dtype for feed in case.feeds}
    wanted = {
        at: wanted_dtypes(rule, precision, own, produced.get(at))
        if own in JUDGED_FLOATS
        else (own,)
        for at in port_order(request, case)
        if (own := request.ports[at].dtype)
    }
    first, last = request.positions[0], request.positions[-1]
    if precision != "keep" and not case.op.states_dtypes:
        # Indices take the width that the kernel has, as those of a TopK in a real compile do.
        for at, dtypes in wanted.items():
            if dtypes[0] in _INDEX_DTYPES and dtypes[0] != request.ports[first].dtype:
                wanted[at] = (*dtypes, *_INDEX_DTYPES)
    if rule == "no-kernel" and first in wanted and last in wanted:
        wanted[last] += wanted[first]
    if rule == "gray":
        # The outputs take what is left once the inputs have followed their producers.
        followed = tuple([each for each in dict.fromkeys(produced.values()) if is_float(each)])
        for at in wanted.keys() - produced.keys():
            if request.ports[at].dtype in JUDGED_FLOATS:
                wanted[at] += tuple(map(str, followed))
    if rule == "cube-fp32-out" and request.ports[first].dtype in JUDGED_FLOATS:
        ends = {(row.ports[first].physical.dtype, left.dtypes_of(row)[-1]) for row in left.rows}
        if (F16, F32) in ends:
            wanted[first] = (F16, *wanted[first])
    return wanted


def _has_supported_row(left: RowFilter, wanted: dict[int, tuple[str, ...]]) -> bool:
    def is_supported(row: Candidate) -> bool:
        return all(row.ports[at].physical.dtype in dtypes for at, dtypes in wanted.items())

    return left.keep("dtype", is_supported, "dtypes that the mode allows")


def _keep_customized(left: RowFilter, dtypes: PortDtypes) -> None:
    request = left.request
    inputs = [at for at in request.positions if at < request.input_count]
    asked = dict(zip(inputs, dtypes.inputs, strict=False))
    asked |= zip(request.positions[len(inputs) :], dtypes.outputs, strict=False)

    def fits(row: Candidate) -> bool:
        return all(row.ports[at].physical.dtype == dtype for at, dtype in asked.items())

    if not left.keep("dtype", fits, "the customized dtypes"):
        sides = " to ".join(", ".join(side) or "any" for side in (dtypes.inputs, dtypes.outputs))
        raise PassLensError(
            f"customize_dtypes asks {request.compiler_op} to go from {sides}, and none of its rows"
            " does. atc fails on such a line too."
        )


def _without_row(target: Target, left: RowFilter, dtypes: Dtypes, policy: Policy) -> Tier:
    """Go on with assumed rows, since the table has none with these dtypes."""
    request = left.request
    if policy.keeps_dtypes and (borrowed := borrowed_candidates(target, request, dtypes)):
        left.rows = list(borrowed)
        return "borrowed"
    left.rows = pretended_candidates(target, request, [dtypes], formats.DEFAULT)
    return "fallback"


def _add_relabelling_row(target: Target, left: RowFilter, case: Case) -> None:
    """An op with no kernel only relabels memory, so it takes any float that its producer gives."""
    request, given = left.request, case.feeds[0].dtype if case.feeds else None
    own = [request.ports[at].dtype for at in request.positions]
    dtypes = tuple([given if given in JUDGED_FLOATS and d in JUDGED_FLOATS else d for d in own])
    if dtypes not in map(left.dtypes_of, left.rows):
        left.rows += pretended_candidates(target, request, [dtypes], formats.DEFAULT)


def _narrows(row: Candidate) -> bool:
    """Whether a port's dtype on the device cannot hold every value of its dtype in the model."""
    changed = ((p.dtype, p.physical.dtype) for p in row.ports if p.dtype != p.physical.dtype)
    return any(was and (bit_width(now) or 0) <= (bit_width(was) or 0) for was, now in changed)
