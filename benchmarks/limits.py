"""Printing ratios beside their limits, as rows of a Markdown table."""

HEADER = "| Measure | Figures | Ratio | Limit |\n|---|--:|--:|---|"


def report(
    measure: str, one: float, other: float, unit: str, limit: float, *, at_least: bool = False
) -> bool:
    """Print the ratio of two figures, and return whether it is within its limit."""
    ratio = one / other
    is_met = ratio >= limit if at_least else ratio <= limit
    figures = f"{_rounded(one)} / {_rounded(other)} {unit}"
    verdict = f"at {'least' if at_least else 'most'} {limit}{'' if is_met else ': **missed**'}"
    print(f"| {measure} | {figures} | {_rounded(ratio)} | {verdict} |", flush=True)
    return is_met


def _rounded(figure: float) -> str:
    return f"{figure:,.0f}" if figure >= 100 else f"{figure:.3g}"
