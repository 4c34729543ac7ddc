"""One HTML file that holds the viewer and a trace, and needs no server.

The trace is in its pieces, each gzipped and in base64, so no name in it can be read as markup, and
the page unpacks only those that it needs. frontend/src/offline/source.ts reads them.
"""

import hashlib
import re
from base64 import b64encode
from collections.abc import Iterator
from pathlib import Path
from typing import BinaryIO

from msgspec.structs import replace

import passlens.timeline.sentences  # noqa: F401 (an export makes these sentences again)
from passlens.engine.events import warnings_of
from passlens.engine.records import StepRecord, decode, encode
from passlens.engine.settings import Settings
from passlens.engine.trace import Summary
from passlens.errors import UsageError
from passlens.io.traces.pieces import Piece, chunks, packed
from passlens.io.traces.recording import Recording, for_each_piece
from passlens.io.traces.weightless import NO_WEIGHTS
from passlens.ir import dtypes, formats
from passlens.ops import definitions

VIEWER = Path(__file__).parent / "io" / "drawing" / "offline"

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
    for name, content in _parts(recording.shared(NO_WEIGHTS)):
        text = b64encode(content)
        file.write(b'<script type="text/plain" id="part-%b">%b</script>\n' % (name.encode(), text))
    file.write(b"<script>%b</script></body></html>\n" % script)


def _parts(recording: Recording) -> Iterator[tuple[str, bytes]]:
    def read(piece: Piece) -> bytes:
        return packed(recording.read(piece))

    header, summary = recording.header, _with_failure_text(recording)
    pieces = [piece for piece in header.pieces if piece.kind != "links"]
    for piece, content in for_each_piece("writing the page", read, pieces):
        yield piece.stem, content
    about = {
        "name": header.name,
        "lineage": header.lineage,
        "summary": replace(summary, settings=_without_files(summary.settings)),
        "pieces": [piece._asdict() | {"name": piece.stem} for piece in pieces],
    }
    for name, value in (
        ("warnings", warnings_of(summary)),
        ("rules", header.rules),
        ("ops", _ops()),
        ("spellings", {"dtype": dtypes.SPELLINGS, "format": formats.SPELLINGS}),
        ("about", about),
    ):
        yield name, packed(encode(value))


def _with_failure_text(recording: Recording) -> Summary:
    """Return the summary, with the failed step's sentence as its error's message."""
    summary = recording.header.summary
    if summary.error and summary.steps:
        [chunk] = chunks("steps", summary.steps, start=summary.steps - 1)
        last = decode(recording.read(chunk).rpartition(b"\n")[2], StepRecord)
        if last.failed:
            return replace(summary, error=replace(summary.error, message=last.reason.text))
    return summary


def _without_files(settings: Settings) -> Settings:
    """Drop the text of atc's files, as a comment in one may hold a path."""
    fork = settings.fork and replace(settings.fork, settings=_without_files(settings.fork.settings))
    return replace(settings, atc=replace(settings.atc, files={}), fork=fork)


def _ops() -> dict[str, object]:
    return {key: {"name": op.name, "family": op.family} for key, op in definitions().items()}
