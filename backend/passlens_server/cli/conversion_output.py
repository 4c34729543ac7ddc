"""An explanation and a comparison, for a terminal."""

import shlex
import shutil
import sys
import textwrap
from collections import defaultdict
from collections.abc import Iterator, Sequence

from passlens.analysis.explain import Comparison, Conversion, Explanation, Trial
from passlens.analysis.explain.report import Culprit, Optimum, ProfileJoin, Unsupported
from passlens.wording import counted
from passlens_server.cli.output import printable, say

_SHOWN = 10
_MAX_WIDTH = 110
_NO_SHAPE = "no shape"


def size(count: int | None) -> str:
    if count is None:
        return "dynamic"
    power = min(4, (max(count, 1).bit_length() - 1) // 10)
    return f"{count / 1024**power:.1f} {' KMGT'[power]}iB" if power else f"{count} B"


def print_explanation(explanation: Explanation, shows_all: bool) -> None:
    limit = None if shows_all else _SHOWN
    rows: defaultdict[str, list[Conversion]] = defaultdict(list)
    for row in explanation.conversions:
        rows[row.culprit].append(row)
    _print_unsupported(explanation.unsupported, limit)
    if not explanation.compiles:
        return
    _print_totals(explanation)
    for culprit in explanation.culprits[:limit]:
        print()
        _print_culprit(culprit, rows[culprit.node], limit)
    if limit and (rest := explanation.culprits[limit:]):
        print()
        total = size(sum(each.bytes for each in rest))
        say(f"and {counted(len(rest), 'more culprit')} with {total}, which --all lists")
    if explanation.profile:
        _print_profile(explanation.profile, limit)
    if explanation.optimum:
        _print_optimum(explanation.optimum, limit)


def print_comparison(comparison: Comparison, baseline: str, shows_all: bool) -> None:
    limit, saved = None if shows_all else _SHOWN, comparison.saved_bytes
    change = f"{'saves' if saved > 0 else 'costs'} {size(abs(saved))}" if saved else "no change"
    before, after = (size(side.runtime_bytes) for side in (comparison.before, comparison.after))
    print()
    if not (comparison.before.compiles and comparison.after.compiles):
        which = "that" if comparison.after.compiles else "this"
        say(f"Against {baseline}: no saving can be given, since {which} plan cannot compile.")
        return
    say(f"Against {baseline}: {before} > {after}, {change}")
    for word, rows in (("gone", comparison.gone), ("new", comparison.new)):
        _print_rows([[word, *_cells(row)[1:4], f"after {row.source}"] for row in rows], limit)


def _print_unsupported(unsupported: list[Unsupported], limit: int | None) -> None:
    for row in unsupported[:limit]:
        nodes = row.nodes[0] + (" and others" if row.count > 1 else "")
        say(f"{row.text} ({counted(row.count, 'node')}: {nodes})")
    if limit and len(unsupported) > limit:
        say(f"and {counted(len(unsupported) - limit, 'more op')}, which --all lists")
    if unsupported:
        print()


def _print_totals(explanation: Explanation) -> None:
    rows = explanation.conversions
    count = sum(row.runtime for row in rows)
    text = f"{counted(count, 'conversion')} at every inference, moving"
    total = explanation.runtime_bytes
    if explanation.dynamic and not total:
        text += " an unknown number of bytes"
    else:
        text += f" {size(total)} ({total:,} bytes)" if total >= 1024 else f" {total} bytes"
    say(text + (f"; {len(rows) - count:,} more only on weights." if len(rows) > count else "."))
    if count and explanation.share is not None:
        say(
            f"That is {explanation.share:.1%} of the {size(explanation.model_bytes)}"
            " that all ops move."
        )
    if count and explanation.estimated_us is not None:
        say(f"Estimated time: {explanation.estimated_us:,.0f} us, from {explanation.calibration}.")
    if explanation.dynamic and explanation.target:
        is_recorded = any(row.code != "not-recorded" for row in rows)
        why = "a dynamic shape. Give one with --shape" if is_recorded else "no shape in the file"
        say(f"Not counted: {explanation.dynamic:,} with {why}.")
    if evidence := " and ".join(sorted({row.evidence for row in rows})):
        chip = f", for {explanation.target}" if explanation.target else ""
        say(f"Costs are {explanation.cost}; causes are {evidence}{chip}.")


def _print_culprit(culprit: Culprit, rows: list[Conversion], limit: int | None) -> None:
    is_dynamic = not culprit.bytes and any(row.bytes is None for row in rows)
    cost = size(None if is_dynamic else culprit.bytes) if rows[0].tensor else _NO_SHAPE
    cost = cost if culprit.time_us is None else f"{culprit.time_us:,.1f} us, {cost}"
    kernels = f", {culprit.kernels} kernels" if culprit.kernels else ""
    say(f"{culprit.node} ({culprit.op}{kernels}): {cost} in {counted(len(rows), 'conversion')}")
    alike: defaultdict[tuple[str, str], list[Conversion]] = defaultdict(list)
    for row in rows[:limit]:
        alike[row.cause, row.remedy].append(row)
    for (cause, remedy), some in alike.items():
        _print_rows(list(map(_cells, some)), None)
        _print_sentence("Cause: ", cause)
        _print_sentence("Remedy:", remedy)
        if fixed := next((row for row in some if row.trial), None):
            assert fixed.trial
            saving = f"saves {size(fixed.saving)}" if fixed.saving else "saving not measured"
            say(f"    Try:    {shlex.join(_flags(fixed.trial))}  # {saving}")
    if limit and len(rows) > limit:
        say(f"  and {len(rows) - limit:,} more")


def _cells(row: Conversion) -> list[str]:
    cost = (size(row.bytes) if row.tensor else _NO_SHAPE) + ("" if row.runtime else ", once")
    cost += f" ({row.share:.2%})" if row.share else ""
    if row.time_us is not None:
        cost += f", {row.time_us:,.1f} us measured"
    elif row.estimated_us:
        cost += f", {row.estimated_us:,.0f} us estimated"
    origin = (row.pass_name or "in the model") + (f", step {row.step}" if row.step else "")
    return [row.node, row.change, row.tensor, cost, origin, row.basis]


def _flags(options: Trial) -> Iterator[str]:
    for flag, values in (("--supports", options.supports), ("--pin", options.pins)):
        for node, value in values.items():
            yield from (flag, f"{node}={value}")
    if options.precision:
        yield from ("--precision", options.precision)


def _print_profile(profile: ProfileJoin, limit: int | None) -> None:
    print()
    title = f"Profile, the mean of {counted(profile.steps, 'step')}:"
    time = profile.conversions_us
    if not profile.has_conversions:
        say(
            f"{title} {profile.total_us:,.1f} us. No conversion was found in it,"
            " so their time is not known."
        )
    else:
        share = f" ({time / profile.total_us:.1%})" if profile.total_us else ""
        say(f"{title} conversions take {time:,.1f} of {profile.total_us:,.1f} us{share}.")
    if unmatched := profile.unmatched:
        say(f"Matched no node: {len(unmatched):,} of {len(unmatched) + len(profile.times):,} ops.")
        _print_rows([[op.name, op.op, f"{op.time_us:,.1f} us"] for op in unmatched], limit)


def _print_optimum(optimum: Optimum, limit: int | None) -> None:
    print()
    least = "the least possible" if optimum.proven else "the least found, not proven optimal,"
    say(f"Greedy moves {size(optimum.greedy_bytes)}; {least} is {size(optimum.least_bytes)}.")
    _print_rows([[each.node, f"{each.greedy} > {each.optimal}"] for each in optimum.choices], limit)


def _print_rows(rows: Sequence[Sequence[str]], limit: int | None) -> None:
    widths = [max(map(len, column)) for column in zip(*rows[:limit], strict=True)]
    for row in rows[:limit]:
        say(("  " + "  ".join(map(str.ljust, row, widths))).rstrip())
    if limit and len(rows) > limit:
        say(f"  and {len(rows) - limit:,} more")


def _print_sentence(label: str, text: str) -> None:
    """Print a sentence, wrapped for a terminal but not for a pipe."""
    width = min(shutil.get_terminal_size().columns, _MAX_WIDTH) if sys.stdout.isatty() else 10**6
    wrapper = textwrap.TextWrapper(
        width, f"    {label} ", " " * 12, break_long_words=False, break_on_hyphens=False
    )
    print(wrapper.fill(printable(text)))
