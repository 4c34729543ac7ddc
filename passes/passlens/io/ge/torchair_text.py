"""torchair's .pbtxt: a TensorFlow graph whose attributes are GE's messages, each as a string."""

import re
from functools import partial
from typing import Any

from msgspec import Struct

from passlens.io.ge.assembly import to_graph
from passlens.io.ge.model import Body, Model, Op, typed
from passlens.io.ge.ops import make_op
from passlens.io.ge.proto_text import parse_fragment
from passlens.io.ge.schema import AttrDef, Decoder, Entry, TensorDescriptor
from passlens.io.ge.text_format import Grammar, Message, parse
from passlens.io.ge.text_stream import SKIPPED
from passlens.io.source import Source
from passlens.ir import Graph, Port

FORMAT = "torchair .pbtxt"

_START = re.compile(r"(?:\s++|#.*+)*+node\s*+\{")
_DESCRIPTOR_KEY = re.compile(r'key\s*:\s*"\[[io]\]')
_OWN_QUOTES = re.compile(r"\bs\s*:\s*'")
"""The mark of torchair's own writer, which keeps ports in order. TensorFlow's sorts them."""


class _Node(Struct, gc=False):
    name: str = ""
    op: str = ""
    input: list[str] = []
    attr: list[Entry] = []


def recognizes(source: Source) -> bool:
    head = source.head_text
    return _START.match(head) is not None and _DESCRIPTOR_KEY.search(head) is not None


def read(source: Source) -> Graph:
    with source.open_text() as file:
        message, warnings = parse(file, _GRAMMARS[bool(_OWN_QUOTES.search(source.head_text))])
    return to_graph(Model([Body("", message.get("node", []))], warnings=warnings), source)


def _op(message: Message, is_in_order: bool) -> Op:
    node, decoder = typed(message, _Node), Decoder()
    attrs: dict[str, Any] = {}
    sides: dict[str, list[tuple[str, Port]]] = {"[i]": [], "[o]": []}
    for entry in node.attr:
        text = entry.value.s if entry.value else None
        if not isinstance(text, str) or text == SKIPPED:
            continue
        if (ports := sides.get(entry.key[:3])) is None:
            attrs[entry.key] = decoder.value(typed(parse_fragment(text), AttrDef))
        else:
            port = decoder.port(typed(parse_fragment(text), TensorDescriptor))
            ports.append((entry.key[3:], port))
    inputs, outputs = (side if is_in_order else _sorted(side) for side in sides.values())
    return make_op(
        node.name,
        node.op,
        links=[f"{link[1:]}:-1" if link.startswith("^") else link for link in node.input],
        inputs=[port for _, port in inputs],
        outputs=[port for _, port in outputs] or [Port()] * len(sides["[o]"]),
        attrs=attrs,
    )


def _sorted(ports: list[tuple[str, Port]]) -> list[tuple[str, Port]]:
    """Sort ports by name, if the names are like x1, x2. No other order is guessed."""
    if len({name.rstrip("0123456789") for name, _ in ports}) > 1:
        return []
    return sorted(ports, key=lambda named: (len(named[0]), named[0]))


_LISTS = {"": frozenset({"node", "input", "attr"})}
_GRAMMARS = {
    each: Grammar(_LISTS, "node", partial(_op, is_in_order=each)) for each in (False, True)
}
