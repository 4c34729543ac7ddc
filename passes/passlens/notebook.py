"""How graphs, steps, explanations and traces display in Jupyter. Nothing here asks any host."""

import sys
from base64 import b64encode
from collections.abc import Sequence
from html import escape
from io import BytesIO

from passlens.analysis.explain import Explanation
from passlens.engine.step import Step
from passlens.engine.trace import Trace
from passlens.errors import UsageError
from passlens.io.export.pictures import to_svg
from passlens.io.traces.recording import Recording
from passlens.ir import Graph
from passlens.offline import write_offline_page
from passlens.wording import counted

MOST_DRAWN_NODES = 2000
MOST_ROWS = 50
_CELL = 'style="text-align:left;vertical-align:top"'


def display_in_ipython() -> None:
    """Tell IPython how to show our objects, if this program runs in it."""
    ipython = sys.modules.get("IPython")
    if shell := ipython and ipython.get_ipython():
        html = shell.display_formatter.formatters["text/html"]
        html.for_type(Graph, graph_html)
        html.for_type(Step, step_html)
        html.for_type(Explanation, explanation_html)
        html.for_type(Trace, trace_html)
        # The notebook stores the plain text too, and a struct's own would hold every node.
        text = shell.display_formatter.formatters["text/plain"]
        text.for_type(Step, lambda step, out, _: out.text(f"{_title(step)}: {step.reason.text}"))
        text.for_type(Explanation, lambda found, out, _: out.text(_headline(found)))


def graph_html(graph: Graph) -> str:
    counts = f"{graph.transdata_count:,} TransData, {counted(graph.cast_count, 'Cast')}"
    caption = _paragraph(f"{graph.name}: {counted(graph.node_count, 'node')}, {counts}")
    if graph.node_count > MOST_DRAWN_NODES:
        return caption + _paragraph("It is too large for one picture. Display a trace of it.")
    try:
        picture = b64encode(to_svg(graph)).decode()
    except UsageError as error:
        return caption + _paragraph(str(error))
    image = (
        f'<img alt="The graph" style="max-width:none" src="data:image/svg+xml;base64,{picture}">'
    )
    return f'{caption}<div style="max-height:600px;overflow:auto">{image}</div>'


def step_html(step: Step) -> str:
    changes = {"added": step.added, "removed": step.removed, "changed": step.changed}
    rows = [(change, name) for change, names in changes.items() for name in names]
    heading = f"<p><b>{_text(_title(step))}</b></p>"
    return heading + _paragraph(step.reason.text) + _table(("Change", "Node"), rows)


def explanation_html(explanation: Explanation) -> str:
    notes = [_headline(explanation), *(row.text for row in explanation.unsupported[:MOST_ROWS])]
    rows = [
        (row.node, row.change, _bytes(row.bytes), row.culprit, row.cause, row.basis, row.remedy)
        for row in explanation.conversions
        if row.runtime and explanation.compiles
    ]
    headers = ("Conversion", "Change", "Bytes", "Culprit", "Cause", "Basis", "Remedy")
    return "".join(map(_paragraph, notes)) + _table(headers, rows)


def trace_html(trace: Trace) -> str:
    """The offline viewer, in a frame that cannot reach the notebook."""
    try:
        write_offline_page(Recording.of(trace, trace.first.name), page := BytesIO())
    except UsageError as error:
        return _paragraph(str(error))
    return (
        '<iframe title="PassLens" sandbox="allow-scripts allow-downloads" '
        f'style="width:100%;height:640px;border:0" srcdoc="{escape(page.getvalue().decode())}">'
        "</iframe>"
    )


def _title(step: Step) -> str:
    return f"Step {step.index:,}, {step.pass_name}" + (", failed" if step.failed else "")


def _headline(explanation: Explanation) -> str:
    if not explanation.compiles:
        return "This plan cannot compile, so its conversions are not listed."
    count = sum(row.runtime for row in explanation.conversions)
    return f"{counted(count, 'conversion')} at every inference, most expensive first."


def _bytes(count: int | None) -> str:
    return "not known" if count is None else f"{count:,}"


def _paragraph(text: str) -> str:
    return f"<p>{_text(text)}</p>"


def _text(text: str) -> str:
    """Jupyter typesets what stands between dollar signs, except in this class."""
    return f'<span class="tex2jax_ignore mathjax_ignore">{escape(text)}</span>'


def _table(headers: Sequence[str], rows: Sequence[Sequence[str]]) -> str:
    def line(tag: str, cells: Sequence[str]) -> str:
        return f"<tr>{''.join(f'<{tag} {_CELL}>{_text(cell)}</{tag}>' for cell in cells)}</tr>"

    if not rows:
        return ""
    body = "".join(line("td", row) for row in rows[:MOST_ROWS])
    rest = _paragraph(f"and {len(rows) - MOST_ROWS:,} more") if len(rows) > MOST_ROWS else ""
    return f"<table><thead>{line('th', headers)}</thead><tbody>{body}</tbody></table>{rest}"
