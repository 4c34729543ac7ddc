"""Warnings for the names in atc's files that match nothing in a run."""

from collections.abc import Iterator
from difflib import get_close_matches

from passlens.engine import Rewriter, Step
from passlens.engine.atc_options import ALL_MERGING, ALL_UB, AtcOptions
from passlens.engine.switches import AskedSwitches
from passlens.ir import Graph
from passlens.targets.compiler_ops import compiler_op

_BY_TYPE = "OpType::"
_MOST_NAMED = 10


class NameCheck:
    """An observer that looks at a run's end, since a fusion may make an op type that is named."""

    def __init__(self, first: Graph) -> None:
        self._first = first

    def __call__(self, step: Step, rewriter: Rewriter) -> None:
        """No single step matters to it."""

    def finish(self, rewriter: Rewriter) -> None:
        atc, asked = rewriter.settings.atc, rewriter.state(AskedSwitches)
        for message in (*_unmatched(atc, self._first, rewriter.graph), *_unasked(atc, asked)):
            rewriter.warn(None, "atc-name", message)


def _unmatched(atc: AtcOptions, first: Graph, last: Graph) -> Iterator[str]:
    selectors = {
        "keep_dtype": list(atc.keep_dtype),
        "customize_dtypes": list(atc.customize_dtypes),
        "modify_mixlist": [_BY_TYPE + op for op in atc.mix_lists | atc.mix_list_removals],
    }
    if not any(selectors.values()):
        return
    # Only the last graph has the ranks and constants by which some ops get their type.
    types = {(node.op, compiler_op(last, node)) for node in last}
    known = {_BY_TYPE + op for _, op in types} | {node.name for node in last}
    known.update(name for node in last for name in node.original_names)
    renamed = {_BY_TYPE + op: theirs for op, theirs in sorted(types)}
    for flag, named in selectors.items():
        if unknown := [each for each in named if each not in known]:
            described = [_described(each, first, renamed) for each in unknown]
            yield f"--{flag} names what the planned graph does not have: {_listed(described)}."


def _unasked(atc: AtcOptions, asked: set[str]) -> Iterator[str]:
    names = []
    for name in sorted(atc.switches.keys() - asked - {"ALL", ALL_UB, ALL_MERGING}):
        close = get_close_matches(name, sorted(asked), n=1, cutoff=0.9)
        names.append(f"{name} (did you mean {close[0]}?)" if close else name)
    if names:
        yield (
            "These switches change nothing, as PassLens models no pass of that name, or it has "
            f"nothing to do here: {_listed(names)}."
        )


def _described(selector: str, first: Graph, renamed: dict[str, str]) -> str:
    if selector in renamed:
        return f"{selector} (the compiler's type is {renamed[selector]})"
    return f"{selector} (a pass fused or removed it)" if selector in first else selector


def _listed(names: list[str]) -> str:
    more = f" and {len(names) - _MOST_NAMED:,} more" if len(names) > _MOST_NAMED else ""
    return ", ".join(names[:_MOST_NAMED]) + more
