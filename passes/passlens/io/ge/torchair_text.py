"""torchair's .pbtxt: a TensorFlow graph whose attributes are GE's messages, each as a string."""

import re
from typing import Any

from msgspec import Struct

from passlens.io.ge.assembly import to_graph
from passlens.io.ge.model import Body, Model, Op, typed
from passlens.io.ge.ops import make_op
from passlens.io.ge.proto_text import leading_text, parse_fragment
from passlens.io.ge.schema import AttrDef, Decoder, Entry, TensorDescriptor
from passlens.io.ge.text_format import Grammar, Message, parse
from passlens.io.ge.text_stream import SKIPPED
from passlens.io.source import Source
from passlens.ir import Graph, Port

FORMAT = "torchair .pbtxt"

_START = re.compile(r"(?:\s++|#.*+)*+node\s*+\{")
_DESCRIPTOR_KEY = re.compile(r'key\s*:\s*"\[[io]\]')


class _Node(Struct, gc=False):
    name: str = ""
    op: str = ""
    input: list[str] = []
    attr: list[Entry] = []


def recognizes(source: Source) -> bool:
    head = leading_text(source)
    return _START.match(head) is not None and _DESCRIPTOR_KEY.search(head) is not None


def read(source: Source) -> Graph:
    with source.open_text() as file:
        message, warnings = parse(file, _GRAMMAR)
    return to_graph(Model([Body("", message.get("node", []))], warnings=warnings), source)


def _op(message: Message) -> Op:
    node, decoder = typed(message, _Node), Decoder()
    attrs: dict[str, Any] = {}
    sides: dict[str, dict[str, Port]] = {"[i]": {}, "[o]": {}}
    for entry in node.attr:
        text = entry.value.s if entry.value else None
        if not isinstance(text, str) or text == SKIPPED:
            continue
        if (ports := sides.get(entry.key[:3])) is None:
            attrs[entry.key] = decoder.value(typed(parse_fragment(text), AttrDef))
        else:
            ports[entry.key[3:]] = decoder.port(typed(parse_fragment(text), TensorDescriptor))
    return make_op(
        node.name,
        node.op,
        links=[f"{link[1:]}:-1" if link.startswith("^") else link for link in node.input],
        inputs=_in_order(sides["[i]"]) or (),
        outputs=_in_order(sides["[o]"]) or [Port()] * len(sides["[o]"]),
        attrs=attrs,
    )


def _in_order(ports: dict[str, Port]) -> list[Port] | None:
    """The file keeps ports by name, so their order is known only for names such as x1, x2."""
    if len({name.rstrip("0123456789") for name in ports}) > 1:
        return None
    return [ports[name] for name in sorted(ports, key=lambda name: (len(name), name))]


_GRAMMAR = Grammar({"": frozenset({"node", "input", "attr"})}, "node", _op)
