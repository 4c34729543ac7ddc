"""One HTML file that holds the viewer and a trace, and needs no server.

The trace is in parts, each gzipped JSON in base64, so no name in it can be read as markup, and the
page unpacks only the parts that it needs. frontend/src/offline/source.ts reads them.
"""

import gzip
import hashlib
import re
from base64 import b64encode
from collections.abc import Iterator
from pathlib import Path
from typing import BinaryIO

from msgspec import Raw
from msgspec.structs import replace

import passlens.timeline.sentences  # noqa: F401 (an export makes these sentences again)
from passlens.analysis.breakpoints import KINDS
from passlens.analysis.events import EventIndex, index_of, warnings_of
from passlens.analysis.history import Naming, namings_in
from passlens.engine.records import AddEdit, ChangeEdit, Snapshot, StepRecord, decode, encode
from passlens.engine.settings import Settings
from passlens.errors import UsageError
from passlens.io.traces.trace_file import Recording, batches
from passlens.io.traces.weightless import NO_WEIGHTS
from passlens.ir import Node, dtypes, formats
from passlens.ops import definitions

VIEWER = Path(__file__).parent / "io" / "drawing" / "offline"

PAGE_STEPS = 1000
LEAST_CHECKPOINT_GAP = 20_000

_HEAD = """<!doctype html>
<html lang="en"><head><meta charset="utf-8">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; \
script-src 'sha256-{digest}'; style-src 'unsafe-inline'; img-src data: blob:; worker-src blob:; \
base-uri 'none'; form-action 'none'">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta name="color-scheme" content="light dark"><link rel="icon" href="data:,">
<style>{style}</style></head>
<body><div id="root">Reading. If this stays, the file is cut short or scripts are off.</div>
"""


def require_viewer() -> None:
    if not (VIEWER / "viewer.js").is_file():
        raise UsageError(
            "an HTML file needs the page, which is not built; "
            "run `make install`, or `npm run build` in frontend/"
        )


def write_offline_page(recording: Recording, file: BinaryIO) -> None:
    require_viewer()
    # Inside a script element, these would end it or change how it is parsed.
    script = re.sub(rb"(?i)<(?=/script|!--)", rb"\\x3c", (VIEWER / "viewer.js").read_bytes())
    digest = b64encode(hashlib.sha256(script).digest()).decode()
    style = (VIEWER / "viewer.css").read_text("utf-8")
    file.write(_HEAD.format(digest=digest, style=style).encode())
    for name, value in _parts(recording.shared(NO_WEIGHTS)):
        content = b64encode(gzip.compress(encode(value), compresslevel=5, mtime=0))
        file.write(
            b'<script type="text/plain" id="part-%b">%b</script>\n' % (name.encode(), content)
        )
    file.write(b"<script>%b</script></body></html>\n" % script)


def _parts(recording: Recording) -> Iterator[tuple[str, object]]:
    header, summary = recording.header, recording.header.summary
    outline = decode(bytes(header.graph), Snapshot)
    first = replace(outline, nodes=[decode(line, Node) for line in recording.nodes])
    yield "graph-0", first
    digest, checkpoints = _Digest(first, [each.first_step for each in summary.passes]), [0]
    for page, lines in enumerate(batches(recording.steps, PAGE_STEPS)):
        yield f"steps-{page}", list(map(Raw, lines))
        records = [decode(line, StepRecord) for line in lines]
        digest.take(records)
        if summary.error and records[-1].failed:
            summary = replace(
                summary, error=replace(summary.error, message=records[-1].reason.text)
            )
        if (step := records[-1].index) - checkpoints[-1] >= digest.checkpoint_gap:
            checkpoints.append(step)
            nodes = [digest.nodes[node_id] for node_id in sorted(digest.nodes)]
            yield f"graph-{step}", replace(outline, nodes=nodes)
    digest.events["warning"] = warnings_of(summary)
    for kind in KINDS:
        yield f"events-{kind}", list(digest.events.get(kind, {}).items())
    yield "namings", digest.namings
    yield "counts", {"transdata": digest.transdata, "casts": digest.casts}
    yield "declines", list(map(Raw, recording.declines))
    yield "rules", header.rules
    yield "ops", _ops()
    yield "spellings", {"dtype": dtypes.SPELLINGS, "format": formats.SPELLINGS}
    summary = replace(summary, settings=_without_files(summary.settings))
    about = {"name": header.name, "lineage": header.lineage, "summary": summary}
    yield "about", about | {"checkpoints": checkpoints, "pageSteps": PAGE_STEPS}


def _without_files(settings: Settings) -> Settings:
    """Drop the text of atc's files, as a comment in one may hold a path."""
    fork = settings.fork and replace(settings.fork, settings=_without_files(settings.fork.settings))
    return replace(settings, atc=replace(settings.atc, files={}), fork=fork)


class _Digest:
    """What a server would compute on request, gathered in one pass over the steps."""

    def __init__(self, first: Snapshot, first_steps: list[int]) -> None:
        graph = first.to_graph()
        self.nodes = {node.id: node for node in first.nodes}
        self.events: EventIndex = {}
        self.namings: list[Naming] = [(0, node.id, node.name) for node in first.nodes]
        self.transdata, self.casts = [graph.transdata_count], [graph.cast_count]
        self._first_steps = first_steps
        self._last_pass: str | None = None

    @property
    def checkpoint_gap(self) -> int:
        return max(LEAST_CHECKPOINT_GAP, len(self.nodes) // 2)

    def take(self, records: list[StepRecord]) -> None:
        for kind, part in index_of(records, self._first_steps, self._last_pass).items():
            for value, steps in part.items():
                self.events.setdefault(kind, {}).setdefault(value, []).extend(steps)
        self._last_pass = records[-1].pass_name
        for record in records:
            self.namings += namings_in(record)
            self.transdata.append(record.transdata)
            self.casts.append(record.casts)
            for edit in record.edits:
                if isinstance(edit, ChangeEdit):
                    self.nodes[edit.id] = edit.after.applied_to(self.nodes[edit.id])
                elif isinstance(edit, AddEdit):
                    self.nodes[edit.node.id] = edit.node
                else:
                    del self.nodes[edit.node.id]


def _ops() -> dict[str, object]:
    return {key: {"name": op.name, "family": op.family} for key, op in definitions().items()}
