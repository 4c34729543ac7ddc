"""Looking into an offline page, and writing a trace file as release 0.1.0 did."""

import gzip
import io
import re
from base64 import b64decode

from passlens.engine.records import Snapshot, StepRecord, encode
from passlens.io.traces.pieces import CHUNK_LINES
from passlens.offline import write_offline_page


def page_parts(recording):
    write_offline_page(recording, file := io.BytesIO())
    return parts_in(file.getvalue())


def parts_in(page):
    """The JSON text of each part, by name. A chunk of a series becomes one list."""
    parts = {}
    for name, packed in re.findall(r'id="part-([\w-]+)">([^<]*)', page.decode()):
        text = gzip.decompress(b64decode(packed)).decode()
        is_chunk = name.partition("-")[0] in CHUNK_LINES
        parts[name] = "[" + text.replace("\n", ",") + "]" if is_chunk else text
    return parts


def version_1_lines(trace):
    first = trace.first
    header = {
        "name": first.name,
        "summary": trace.summary,
        "rules": trace.rules,
        "graph": Snapshot(first.name, first.dialect, [], first.attrs),
        "nodes": len(first),
        "declines": len(trace.declines),
    }
    values = (header, *first, *map(StepRecord.of, trace.steps), *trace.declines)
    return b"".join(encode(value) + b"\n" for value in values)
