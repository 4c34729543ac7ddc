"""The sentences and tables of a report, for the terminal and for report.md."""

from collections.abc import Iterator

from passlens.fixing.report import FixDecision, FixReport, PlanTotals

Row = tuple[str, ...]

TOTALS_HEADER = ("", "Before", "After")
FIGURES_HEADER = ("Conversions", "Other work", "Time", "Basis")


def headline(report: FixReport) -> str:
    chip, before, after = report.target, report.runtime_bytes_before, report.runtime_bytes_after
    if not (report.before.compiles and report.after.compiles):
        return f"The model cannot compile for {chip}, so no gain can be shown."
    if report.before.dynamic or report.after.dynamic:
        return "Some shapes are dynamic, so the bytes of all conversions are not known."
    if before == after:
        pays = "The conversions stay at" if report.fixes else "No fix pays. The conversions move"
        return f"{pays} {before:,} bytes on {chip}."
    share = "" if report.gain is None else f", {abs(report.gain):.1%}"
    direction = "less" if after < before else "more"
    return f"On {chip} the conversions go from {before:,} to {after:,} bytes{share} {direction}."


def totals_rows(report: FixReport) -> list[Row]:
    labels = ("TransData", "Casts", "Bytes", "Bytes on assumed rows", "Estimated time")
    before = _column(report.before, report.runtime_bytes_before, report.error_before)
    after = _column(report.after, report.runtime_bytes_after, report.error_after)
    return list(zip((*labels, "Simulated error"), before, after, strict=True))


def figures(decision: FixDecision) -> Row:
    if decision.saving is None or decision.extra_work is None:
        return ("-",) * len(FIGURES_HEADER)
    time = "-" if decision.saved_us is None else _change(-decision.saved_us, "us")
    sizes = _change(-decision.saving, "bytes"), _change(decision.extra_work, "bytes")
    return *sizes, time, decision.basis or "-"


def place(decision: FixDecision) -> str:
    first, *others = decision.nodes or ["-"]
    return f"{first} and {len(others):,} more" if others else first


def remarks(report: FixReport) -> Iterator[str]:
    """What the user must know beside the figures."""
    for each in report.fixes:
        if each.assumed_ops:
            ops = ", ".join(each.assumed_ops)
            yield f"The gain of {each.code} rests on assumed rows for {ops}."
    if report.after.overflows:
        hint = " --accuracy finds what must stay in fp32." if report.accuracy is None else ""
        yield f"An output has inf or NaN in the simulation of the chip.{hint}"
    if report.reached is not None:
        verdict = "is" if report.reached else "is not shown to be"
        yield f"The simulated error {verdict} within {report.accuracy:g}."
    if offer := report.aipp:
        yield (
            f"AIPP on {offer.input} would save {offer.saving:,} more bytes. Fill in {offer.file}, "
            f"add --insert_op_conf={offer.file}, and take that input out of --input_fp16_nodes."
        )
    yield from report.notes


def _change(extra: float, unit: str) -> str:
    return f"{abs(extra):,} {unit} {'less' if extra < 0 else 'more'}" if extra else "the same"


def _column(totals: PlanTotals, size: int, error: float | None) -> Row:
    if not totals.compiles:
        return ("cannot compile",) * 6
    sizes = f"{size:,}", f"{totals.assumed_bytes:,}"
    if totals.dynamic:
        sizes = f"at least {size:,}" if size else "not known", "not known"
    no_time = "not known" if totals.dynamic else "not calibrated"
    no_error = "inf or NaN" if totals.overflows else "unchecked"
    return (
        f"{totals.transdata:,}",
        f"{totals.casts:,}",
        *sizes,
        no_time if totals.estimated_us is None else f"{totals.estimated_us:,.1f} us",
        no_error if error is None else f"{error:.2g}",
    )
