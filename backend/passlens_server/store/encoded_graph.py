"""A graph that steps are applied to without decoding its nodes."""

from collections.abc import Iterable
from typing import Any

from msgspec import NODEFAULT, Raw, Struct
from msgspec.json import Decoder
from msgspec.structs import fields, replace

from passlens.engine.records import encode
from passlens.ir import Node

Fields = dict[str, Any]
"""A node's fields, each still encoded. Its ports are a list once a patch has replaced one."""


class EncodedSnapshot(Struct):
    name: Raw
    dialect: Raw
    nodes: list[Raw]
    attrs: Raw


class EncodedEdit(Struct, gc=False):
    kind: str
    node: Raw = Raw()
    id: int = -1
    before: Raw = Raw()
    after: Raw = Raw()

    @property
    def node_id(self) -> int:
        return self.id if self.kind == "change" else id_of(self.node)


class _Step(Struct, gc=False):
    edits: list[EncodedEdit]


class _Identified(Struct, gc=False):
    id: int


decode_snapshot = Decoder(EncodedSnapshot).decode
_decode_id = Decoder(_Identified).decode
_decode_steps = Decoder(_Step).decode_lines
_decode_fields = Decoder(dict[str, Raw]).decode
_decode_ports = Decoder(list[Raw]).decode
_decode_some_ports = Decoder(dict[int, Raw]).decode

_WHOLE = {"input": "inputs", "output": "outputs"}
_DEFAULTS = {
    each.name: None if each.default is NODEFAULT else Raw(encode(each.default))
    for each in fields(Node)
}
"""In the order in which a node's fields are encoded. One that has its default is left out."""


def id_of(node: Raw) -> int:
    return _decode_id(node).id


def edits_in(lines: bytes) -> list[EncodedEdit]:
    return [edit for step in _decode_steps(lines) for edit in step.edits]


class EncodedGraph:
    def __init__(self, snapshot: EncodedSnapshot) -> None:
        self._outline = replace(snapshot, nodes=[])
        self._nodes: dict[int, Raw | Fields] = {id_of(node): node for node in snapshot.nodes}

    def __len__(self) -> int:
        return len(self._nodes)

    def apply(self, edits: Iterable[EncodedEdit], *, undoing: bool = False) -> None:
        """To undo edits, give them last first."""
        for edit in edits:
            if edit.kind == "change":
                self._patch(edit.id, edit.before if undoing else edit.after)
            elif (edit.kind == "add") != undoing:
                self._nodes[id_of(edit.node)] = edit.node.copy()
            else:
                del self._nodes[id_of(edit.node)]

    def encoded(self) -> bytes:
        nodes = (self._nodes[node_id] for node_id in sorted(self._nodes))
        whole = [node if isinstance(node, Raw) else _without_defaults(node) for node in nodes]
        return encode(replace(self._outline, nodes=whole))

    def _patch(self, node_id: int, patch: Raw) -> None:
        old = self._nodes[node_id]
        node: Fields = _decode_fields(old) if isinstance(old, Raw) else old
        self._nodes[node_id] = node
        # A copy lets go of the chunk that the patch is a view of.
        for name, value in _decode_fields(patch.copy()).items():
            if whole := _WHOLE.get(name):
                if isinstance(node[whole], Raw):
                    node[whole] = _decode_ports(node[whole])
                for index, port in _decode_some_ports(value).items():
                    node[whole][index] = port
            else:
                node[name] = value


def _without_defaults(node: Fields) -> Fields:
    return {
        name: node[name]
        for name, default in _DEFAULTS.items()
        if name in node and node[name] != default
    }
