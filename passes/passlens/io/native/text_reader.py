"""Reading the text form (.pir). docs/graph-formats.md has the grammar."""

import re
from collections.abc import Callable
from typing import Any, TypeVar

import msgspec

from passlens import limits
from passlens.errors import ReadError, unknown_name
from passlens.io.native.document import GraphDoc, NodeDoc, SubgraphDoc
from passlens.io.native.from_document import from_document
from passlens.io.native.graph_json import check_version
from passlens.io.native.text_writer import WORD
from passlens.io.source import Source
from passlens.ir import Graph
from passlens.ir.dtypes import parse_dtype
from passlens.ir.verify import verify
from passlens.validation import explained

FORMAT = "PassLens text (.pir)"

T = TypeVar("T")

_STRING = r'"[^"\\]*(?:\\.[^"\\]*)*"'
_NUMBER = r"-?\d{1,400}(?:\.\d+)?(?:[eE][-+]?\d+)?"
_TOKEN = re.compile(rf"5HD|{_STRING}|{_NUMBER}|{WORD}|->|#.*|\S", re.IGNORECASE)
_IS_NUMBER, _IS_WORD = re.compile(_NUMBER).fullmatch, re.compile(rf"5[Hh][Dd]|{WORD}").fullmatch
_FIRST_LINE = re.compile(
    rf"graph\s+(?:{WORD}|{_STRING})[^{{]*(?:=|$)|(?:{WORD}|{_STRING})\s*=\s*\S+\("
)
_LITERALS = {"true": True, "false": False, "null": None}
_NODE_FIELDS = frozenset(NodeDoc.__struct_fields__) - {
    "name",
    "op",
    "inputs",
    "outputs",
    "subgraphs",
}
_DEVICE_FIELDS = ("c0", "groups", "reshape_type")


def recognizes(source: Source) -> bool:
    lines = (line.strip() for line in source.head_text.split("\n"))
    first = next((line for line in lines if line and not line.startswith("#")), "")
    return bool(_FIRST_LINE.match(first[:2000]))


def read(source: Source) -> Graph:
    return from_text(source.text())


def from_text(text: str) -> Graph:
    """Read the text form. A `ReadError` names the line."""
    doc, lines = parse_document(text)
    try:
        graph = from_document(doc)
        for fault in verify(graph):
            raise ReadError(fault.message, node=fault.node.name)
    except ReadError as error:
        error.line = lines.get(error.node or "")
        raise
    return graph


def parse_document(text: str) -> tuple[GraphDoc, dict[str, int]]:
    """The document, and the line of each node."""
    doc = GraphDoc(nodes=[])
    open_graphs: list[list[NodeDoc]] = [doc.nodes]
    lines: dict[str, int] = {}
    last_id, count, max_nodes = -1, 0, limits.NODES.value
    for number, content in enumerate(text.removeprefix("\ufeff").split("\n"), 1):
        try:
            line = _Line(content)
            if not line.next:
                continue
            if line.is_field():
                node = line.node()
                node.id = last_id = last_id + 1 if node.id is None else node.id
                lines[node.name] = number
                open_graphs[-1].append(node)
                if (count := count + (not node.synthetic)) > max_nodes:
                    limits.NODES.check(count)
            elif not lines and line.take("graph"):
                doc = line.header(doc.nodes)
            elif open_graphs[-1] and line.take("subgraph"):
                subgraph = SubgraphDoc(name=line.name("the subgraph's name"), nodes=[])
                line.expect("{")
                open_graphs[-1][-1].subgraphs.append(subgraph)
                open_graphs.append(subgraph.nodes)
                limits.SUBGRAPH_DEPTH.check(len(open_graphs) - 1)
            elif len(open_graphs) > 1 and line.take("}"):
                open_graphs.pop()
            else:
                raise line.unexpected("a node, as in y = Relu(x)")
            if line.next:
                raise line.unexpected("the end of the line")
        except ReadError as error:
            error.line = number
            raise
    if len(open_graphs) > 1:
        raise ReadError("a subgraph is not closed with '}'; is the file cut short?", line=number)
    return doc, lines


class _Line:
    """A parser for one line."""

    def __init__(self, text: str) -> None:
        tokens = [token for token in _TOKEN.findall(text) if not token.startswith("#")]
        self._rest = ["", "", *reversed(tokens)]

    @property
    def next(self) -> str:
        return self._rest[-1]

    def is_field(self) -> bool:
        return self._rest[-2] == "="

    def take(self, token: str) -> bool:
        return self.next == token and bool(self._rest.pop())

    def expect(self, token: str) -> None:
        if not self.take(token):
            raise self.unexpected(f"'{token}'")

    def unexpected(self, wanted: str) -> ReadError:
        found = f"'{self.next[:40]}'" if self.next else "the end of the line"
        return ReadError(f"expected {wanted}, but found {found}")

    def header(self, nodes: list[NodeDoc]) -> GraphDoc:
        name = self.name("the graph's name")
        fields = self._fields({"version", "dialect", "attrs"})
        check_version(fields.pop("version", None))
        fields["dialect"] = str(fields.get("dialect", "ge")).lower()
        doc = _convert({"name": name, "nodes": [], **fields}, GraphDoc)
        doc.nodes = nodes
        return doc

    def node(self) -> NodeDoc:
        data: dict[str, Any] = {"name": self.name("the node's name")}
        self.expect("=")
        data["op"] = self.name("an op")
        self.expect("(")
        data["inputs"] = self._items(self._input, ")")
        if self.next == "{":
            data["attrs"] = self._value()
        if self.take("->"):
            data["outputs"] = [self._port()]
            while self.take(","):
                data["outputs"].append(self._port())
        return _convert(data | self._fields(_NODE_FIELDS), NodeDoc)

    def name(self, wanted: str) -> str:
        if len(self.next) > 1 and self.next.startswith('"'):
            try:
                return msgspec.json.decode(self._rest.pop(), type=str)
            except (msgspec.DecodeError, UnicodeError) as error:
                raise ReadError(f"a quoted name is not valid: {error}") from None
        if _IS_WORD(self.next):
            return self._rest.pop()
        raise self.unexpected(wanted)

    def _input(self) -> dict[str, Any]:
        source = None
        if not self.take("_"):
            source = self.name("an input, or _ for none")
            source += f":{self._value() if self.take(':') else 0}"
        return {"from": source, **(self._port() if self.next == "<" else {})}

    def _port(self) -> dict[str, Any]:
        self.expect("<")
        port = self._side()
        if self.take("@"):
            port["device"] = self._side()
        fields = self._fields({"shape_range", "value_range", *_DEVICE_FIELDS})
        for key, value in fields.items():
            (port.setdefault("device", {}) if key in _DEVICE_FIELDS else port)[key] = value
        if self.next == "{":
            port["attrs"] = self._value()
        self.expect(">")
        return port

    def _side(self) -> dict[str, Any]:
        """A dtype, a shape and a format, each optional. `?` says that one is unknown."""
        side: dict[str, Any] = {}
        while not self.is_field() and self.next not in ("", ">", "@", "{"):
            if "shape" not in side and self.take("["):
                side["shape"] = None if self.take("?") else self._items(self._value, "]")
                if side["shape"] is None:
                    self.expect("]")
            elif not side and (self.next == "?" or parse_dtype(self.next) or self._rest[-2] == "["):
                is_format = self.next.isupper() and not parse_dtype(self.next)
                key = "format" if is_format else "dtype"
                side[key] = None if self.take("?") else self.name("a dtype")
            elif "format" not in side:
                side["format"] = None if self.take("?") else self.name("a format or '>'")
            else:
                raise self.unexpected("'>'")
        return side

    def _fields(self, known: frozenset[str] | set[str]) -> dict[str, Any]:
        fields = {}
        while self.is_field():
            if (key := self.name("a field")) not in known:
                raise ReadError(unknown_name("field", key, known))
            self.expect("=")
            fields[key] = self._value()
        return fields

    def _value(self, depth: int = 1) -> Any:
        if self.next in ("[", "{"):
            limits.NESTING.check(depth)
            if self._rest.pop() == "[":
                return self._items(lambda: self._value(depth + 1), "]")
            return dict(self._items(lambda: self._entry(depth + 1), "}"))
        if self.next in _LITERALS:
            return _LITERALS[self._rest.pop()]
        if _IS_NUMBER(self.next):
            token = self._rest.pop()
            return int(token) if token.lstrip("-").isdecimal() else float(token)
        return self.name("a value")

    def _entry(self, depth: int) -> tuple[str, Any]:
        key = self.name("an attribute's name")
        self.expect("=")
        return key, self._value(depth)

    def _items(self, item: Callable[[], T], closer: str) -> list[T]:
        items = []
        while not self.take(closer):
            items.append(item())
            if self.next != closer and not self.take(","):
                raise self.unexpected(f"',' or '{closer}'")
        return items


def _convert(data: dict[str, Any], kind: type[T]) -> T:
    try:
        return msgspec.convert(data, kind)
    except msgspec.ValidationError as error:
        raise ReadError(explained(error)) from None
