"""The report of the numeric check, in words."""

from collections.abc import Iterator

from passlens.analysis.numerics.report_fields import OUTCOMES, NumericOutput, NumericReport
from passlens.wording import counted

_PRINTED = 5


def report_lines(data: NumericReport) -> Iterator[str]:
    """Write the report as lines for a terminal, the outputs' errors first."""
    outputs = _worst_first(data)
    if outputs:
        stand_ins = ", with stand-in weights" if data["weights"]["stand_ins"] else ""
        yield f"numeric check, last graph against first{stand_ins}:"
    else:
        yield "numeric check: no output was measured"
    for output in outputs[:_PRINTED]:
        yield f"  output {output['name']}: {output_text(output)}"
    if len(outputs) > _PRINTED:
        yield "  no other output is worse"
    steps = data["steps"]
    counts = [f"{steps[key]:,} {word}" for key, word in OUTCOMES.items() if steps[key]]
    yield f"  steps: {', '.join(counts) or 'none'}"
    if first := next((point for point in data["errors"] if point["overflow"]), None):
        yield f"  overflow at step {first['step']}, {first['pass']}, node '{first['node']}'"
    worst = max(data["errors"], key=lambda point: point["error"], default=None)
    if worst and worst["error"]:
        place = f"step {worst['step']}, {worst['pass']}, node '{worst['node']}'"
        yield f"  largest error: {worst['error']:.2g} at {place}"
    inputs = [f"{each['name']} {each['source']}" for each in data["inputs"][:_PRINTED]]
    inputs += ["..."] * (len(data["inputs"]) > _PRINTED)
    yield f"  inputs: {', '.join(inputs) or 'none'} (seed {data['seed']})"
    from_model, seeded = data["weights"]["model"], data["weights"]["stand_ins"]
    yield f"  weights: {from_model:,} from the model, {seeded:,} seeded stand-ins"
    for entry in data["unchecked"]:
        skipped = f"{counted(entry['steps'], 'step')}; " if entry["steps"] else ""
        yield f"  unchecked: {entry['reason']} ({skipped}node '{entry['node']}')"


def output_text(output: NumericOutput) -> str:
    """Give an output's error, or say why it has none."""
    if output["error"] is not None:
        return f"error {output['error']:.3g}"
    if not (counts := output.get("not_finite")):
        return "not measured"
    of = f"of {counted(counts['elements'], 'element')}"
    kinds = (("NaN", counts["nan"]), ("infinite", counts["inf"]))
    parts = [f"{word} in {count:,} {of}" for word, count in kinds if count]
    if counts["first"]:
        parts.append(f"the first graph gives NaN or inf in {counts['first']:,} {of}")
    return "; ".join(parts)


def not_finite_warning(data: NumericReport) -> str | None:
    output = next((each for each in _worst_first(data) if "not_finite" in each), None)
    return f"Output {output['name']} is not finite: {output_text(output)}." if output else None


def unmet_max_error(data: NumericReport) -> str | None:
    """Say why the outputs are not within `max_error`; None if they are, or if it was not given."""
    if (limit := data.get("max_error")) is None or limit["is_met"]:
        return None
    found = (f"output {each['name']}: {output_text(each)}" for each in _worst_first(data))
    return f"--max-error {limit['bound']:g} is not met: {next(found, 'the graph has no output')}"


def _worst_first(data: NumericReport) -> list[NumericOutput]:
    def rank(output: NumericOutput) -> tuple[bool, bool, float]:
        return "not_finite" in output, output["error"] is None, output["error"] or 0.0

    return sorted(data["outputs"], key=rank, reverse=True)
