"""Will it run? The ops of a graph for which its target has no AI Core kernel."""

from typing import get_args

from passlens.analysis.explain.demands import Kernels
from passlens.analysis.explain.flow import Flow
from passlens.analysis.explain.report import Unsupported
from passlens.conversions.kinds import handles_tuples, has_kernel_chosen, is_kernel, is_transdata
from passlens.ir import Node
from passlens.targets.candidates import Dtypes
from passlens.targets.support import Gap, Status, gap_of

_ENGINE = "_ge_attr_op_kernel_lib_name"
"""Where a real compile put a node. That outranks any table of ours."""
_JUDGED_FLOATS = ("float16", "float32", "bfloat16")


def find_unsupported(flow: Flow, kernels: Kernels, is_prediction: bool) -> list[Unsupported]:
    """List the gaps, worst first. Ops on weights alone are folded, and need no kernel."""
    found: dict[Gap, list[str]] = {}
    for node in flow.ops:
        runs = node.id in flow.at_run_time and is_kernel(node) and not is_transdata(node)
        if runs and (gap := _gap(kernels, node, is_prediction)):
            found.setdefault(gap, []).append(node.name)
    rows = [
        Unsupported(gap.op, len(nodes), gap.status, gap.dtype, gap.text, nodes)
        for gap, nodes in found.items()
    ]
    return sorted(rows, key=lambda row: (get_args(Status).index(row.status), -row.count, row.op))


def can_compile(unsupported: list[Unsupported]) -> bool:
    return all(row.status != "cannot-compile" for row in unsupported)


def new_gaps(before: list[Unsupported], after: list[Unsupported]) -> list[Unsupported]:
    known = {(row.op, row.status) for row in before}
    return [row for row in after if (row.op, row.status) not in known]


def _gap(kernels: Kernels, node: Node, is_prediction: bool) -> Gap | None:
    target, request, dtypes = kernels.target, kernels.request(node), kernels.dtypes(node)
    if not dtypes or handles_tuples(kernels.graph, node):
        return None
    engine = str(node.attrs.get(_ENGINE, "")).lower()
    if "aicpu" in engine:
        return Gap("ai-cpu", request.compiler_op, None, target.name)
    if is_prediction:
        return gap_of(target, request, dtypes)
    if engine or has_kernel_chosen(node):
        return None
    # No precision mode has been applied yet, so a float may still become any other float.
    gaps = [gap_of(target, request, _with_floats(dtypes, each)) for each in _JUDGED_FLOATS]
    return gap_of(target, request, dtypes) if all(gaps) else None


def _with_floats(dtypes: Dtypes, new: str) -> Dtypes:
    return tuple([new if dtype in _JUDGED_FLOATS else dtype for dtype in dtypes])
