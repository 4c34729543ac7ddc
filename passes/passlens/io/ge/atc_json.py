"""The JSON that `atc --mode=1` and `--mode=5` write: a `ModelDef`, field by field."""

import re

from passlens.io.ge.assembly import to_graph
from passlens.io.ge.schema import Decoder
from passlens.io.native.graph_json import parse_json
from passlens.io.source import Source
from passlens.ir import Graph

FORMAT = "atc JSON"

_START = re.compile(
    r"""\s*+\{ (?: \s*+"\w++"\s*+:\s*+(?:"(?:[^"\\]|\\.)*+"|[\w.-]++)\s*+, )*+
    \s*+"(?: graph"\s*+:\s*+\[
           | attr"\s*+:\s*+\[\s*+(?:\{\s*+"(?:key|value)"|\]\s*+,\s*+"graph") )""",
    re.VERBOSE,
)
_GRAPH_JSON_KEY = re.compile(r'"(?:nodes|passlens)"\s*:')


def recognizes(source: Source) -> bool:
    head = source.head_text
    return _START.match(head) is not None and _GRAPH_JSON_KEY.search(head) is None


def read(source: Source) -> Graph:
    return to_graph(Decoder().model(parse_json(source.text())), source)
