"""`ge_proto` dumps: a `ModelDef` as protobuf text, or from torchair a bare `GraphDef`."""

import re
from io import StringIO

from passlens.io.ge.assembly import to_graph
from passlens.io.ge.schema import Decoder
from passlens.io.ge.text_format import Grammar, Message, parse
from passlens.io.source import Source
from passlens.ir import Graph

FORMAT = "ge_proto text"

_GRAMMAR = Grammar(
    {
        "": frozenset({"graph", "op", "attr", "dim", "list_list_i", "list_list_f"})
        | {"list_i", "list_f"},
        "op": frozenset({"input", "attr", "input_desc", "output_desc", "subgraph_name"})
        | {"input_i", "output_i", "workspace", "workspace_bytes"},
        "list": frozenset({"s", "i", "f", "b", "td", "t", "g", "na", "dt"}),
    },
    "op",
    Decoder().op,
)
_START = re.compile(
    r"""(?: \s++ | \#.*+ | (?!ir_version|producer_name)\w++\s*+:\s*+(?:"(?:[^"\\]|\\.)*+"|\w++) )*+
    (?: op | attr | graph(?!\s*+:?\s*+\{\s*+node\b) ) \s*+:?\s*+\{""",
    re.VERBOSE,
)


def recognizes(source: Source) -> bool:
    return _START.match(source.head_text) is not None


def read(source: Source) -> Graph:
    with source.open_text() as file:
        message, warnings = parse(file, _GRAMMAR)
    model = Decoder().model(message)
    model.warnings += warnings
    return to_graph(model, source)


def parse_fragment(text: str) -> Message:
    """Parse one of GE's messages, which other dumps embed in a string."""
    return parse(StringIO(f"{text}\n"), _GRAMMAR)[0]
