"""The result of the search, in words."""

from passlens.fp32.accuracy import Accuracy
from passlens.fp32.search import Fp32Search
from passlens.timeline.wording import listed
from passlens.wording import counted


def summary_lines(found: Fp32Search) -> list[str]:
    """The verdict, each measure before and after, and the notes."""
    before, after = _measures(found.before), _measures(found.after)
    measures = [
        f"{name}: {was} -> {after[name]}" if found.kept else f"{name}: {was}"
        for name, was in before.items()
        if name in after
    ]
    return [verdict(found), *measures, *found.notes]


def verdict(found: Fp32Search) -> str:
    nodes = counted(len(found.kept), "node")
    if not found.is_met:
        best = f"The best one has {nodes}." if found.kept else "None lowers the error much."
        return f"No list that was tried brings every output within {found.bound:g}. {best}"
    if not found.kept:
        return f"Every output is already within {found.bound:g}. No node must stay in fp32."
    return f"With {nodes} in fp32, every output is within {found.bound:g}."


def _measures(plan: Accuracy) -> dict[str, str]:
    measures = {
        "Error": "NaN or inf" if plan.error is None else f"{plan.error:.3g}",
        "Cosine similarity": "none" if plan.cosine is None else f"{plan.cosine:.7f}",
        "Headroom to 65,504": f"{plan.headroom:,.1f}x" if plan.headroom else "none",
        "Largest fp16 value at": plan.peak_node or "none",
        "First inf or NaN at": listed(plan.overflows) or "none",
        "Casts": f"{plan.casts:,}",
        "Bytes of conversions": f"{plan.runtime_bytes:,}"
        + (f" and {plan.dynamic:,} of unknown size" if plan.dynamic else ""),
    }
    if plan.estimated_us is not None:
        measures["Their estimated time"] = f"{plan.estimated_us:,.1f} us"
    return measures
