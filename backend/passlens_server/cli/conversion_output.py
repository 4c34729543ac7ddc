"""An explanation and a comparison, for a terminal."""

import shlex
import shutil
import sys
import textwrap
from collections import defaultdict
from collections.abc import Iterator, Sequence

from passlens.analysis.explain import Comparison, Conversion, Explanation, Trial
from passlens.analysis.explain.comparison import Totals
from passlens.analysis.explain.report import Group, Optimum, ProfileJoin, Unsupported
from passlens.wording import counted
from passlens_server.cli.output import printable, say

_SHOWN = 10
_SHOWN_OF_REPEATS = 3
_MAX_WIDTH = 110
_NO_SHAPE = "no shape"


def size(count: int | None) -> str:
    if count is None:
        return "dynamic"
    power = min(4, (max(count, 1).bit_length() - 1) // 10)
    return f"{count / 1024**power:.1f} {' KMGT'[power]}iB" if power else f"{count} B"


def print_explanation(explanation: Explanation, shows_all: bool) -> None:
    limit = None if shows_all else _SHOWN
    rows: defaultdict[int, list[Conversion]] = defaultdict(list)
    for row in explanation.conversions:
        rows[row.group].append(row)
    _print_unsupported(explanation.unsupported, limit)
    if not explanation.compiles:
        return
    _print_totals(explanation)
    kernels = {culprit.node: culprit.kernels for culprit in explanation.culprits}
    tried: list[Trial] = []
    for index, group in enumerate(explanation.groups[:limit]):
        print()
        _print_group(group, rows[index], kernels[group.culprits[0]], limit, tried)
    if limit and (rest := explanation.groups[limit:]):
        print()
        sizes = [each.bytes for each in rest]
        total = "dynamic shapes" if None in sizes else size(sum(filter(None, sizes)))
        say(f"and {counted(len(rest), 'more cause')} with {total}, which --all lists")
    if explanation.profile:
        _print_profile(explanation.profile, limit)
    if explanation.optimum:
        _print_optimum(explanation.optimum, limit)


def print_comparison(comparison: Comparison, baseline: str, shows_all: bool) -> None:
    limit = None if shows_all else _SHOWN
    before, after = map(_total, (comparison.before, comparison.after))
    print()
    if not (comparison.before.compiles and comparison.after.compiles):
        which = "that" if comparison.after.compiles else "this"
        say(f"Against {baseline}: no saving can be given, since {which} plan cannot compile.")
        return
    if not (comparison.saved_bytes or comparison.gone or comparison.new or comparison.resized):
        say(f"Against {baseline}: No change, {after}")
        return
    say(f"Against {baseline}: {before} > {after}, {_change(comparison)}")
    for word, rows in (("gone", comparison.gone), ("new", comparison.new)):
        _print_rows([[word, *_cells(row)[1:4], f"after {row.source}"] for row in rows], limit)


def _total(totals: Totals) -> str:
    if not totals.dynamic:
        return size(totals.runtime_bytes)
    dynamic = f"{counted(totals.dynamic, 'conversion')} of dynamic shape"
    return f"{size(totals.runtime_bytes)} and {dynamic}" if totals.runtime_bytes else dynamic


def _change(comparison: Comparison) -> str:
    if comparison.new_gaps:
        return "but no saving can be given, since this plan has more ops without a known kernel"
    if comparison.before.dynamic or comparison.after.dynamic:
        return "whose bytes cannot be compared"
    if saved := comparison.saved_bytes:
        return f"{'saves' if saved > 0 else 'costs'} {size(abs(saved))}"
    return "no change in the bytes"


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
    if explanation.unknown == "not-planned":
        say("Not planned: the conversions that a compiler would insert are not known.")
        if not rows:
            return
        text = f"So far, {text}"
    if explanation.unknown and not total:
        text += " an unknown number of bytes"
    else:
        text += " at least" if explanation.dynamic else ""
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


def _print_group(
    group: Group, rows: list[Conversion], kernels: str | None, limit: int | None, tried: list[Trial]
) -> None:
    """Print one cause. For repeats, the sentences are those of the most expensive conversion."""
    cost = size(group.bytes) if rows[0].tensor else _NO_SHAPE
    cost = cost if group.time_us is None else f"{group.time_us:,.1f} us, {cost}"
    about = group.op + (f", {kernels} kernels" if kernels else "")
    if is_repeated := len(group.culprits) > 1:
        about = f"{len(group.culprits):,} x {about}"
    say(f"{group.pattern} ({about}): {cost} in {counted(group.count, 'conversion')}")
    alike: defaultdict[object, list[Conversion]] = defaultdict(list)
    for row in rows:
        alike[(row.means, row.action) if is_repeated else (row.cause, row.remedy)].append(row)
    for some in list(alike.values())[:limit]:
        first = some[0]
        _print_rows(
            list(map(_cells, some)), limit and (_SHOWN_OF_REPEATS if is_repeated else limit)
        )
        _print_sentence("Cause: ", first.cause)
        _print_sentence("Remedy:", first.remedy)
        if first.trial in tried:
            say(f"    Try:    the same what-if as above  # {_saving(first)}")
        elif first.trial:
            tried.append(first.trial)
            say(f"    Try:    {shlex.join(_flags(first.trial))}  # {_saving(first)}")
            _print_files(first.trial, first.action or "")
    if limit and len(alike) > limit:
        say(f"  and {sum(map(len, list(alike.values())[limit:])):,} more")


def _saving(row: Conversion) -> str:
    text = "saving not measured"
    if row.saved_conversions is not None:
        parts = [size(row.saving)] if row.saving else []
        parts += [counted(row.saved_conversions, "conversion")] * (row.saved_conversions > 0)
        text = f"saves {' and '.join(parts)}"
    return f"only pretends; {text}" if row.means == "pretend" else text


def _print_files(options: Trial, action: str) -> None:
    for name, text in options.atc_files.items():
        for line in text.splitlines() if name in action else ():
            say(f"            {name}: {line}")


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
    for flag, values in (
        ("--supports", options.supports),
        ("--pin", options.pins),
        ("--before", options.before),
    ):
        for node, value in values.items():
            yield from (flag, f"{node}={value}")
    if options.precision:
        yield from ("--precision", options.precision)
    if options.atc:
        yield f"--atc={shlex.join(options.atc)}"
    if options.check_numerics:
        yield "--check-numerics"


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
