"""The parts of GE's `ModelDef` that we read, as text, binary and JSON all give them."""

from collections.abc import Callable
from typing import Any

from msgspec import Struct

from passlens import limits
from passlens.io.ge.compression import NameTables
from passlens.io.ge.model import Body, Model, Op, Tensor, as_bytes, typed
from passlens.io.ge.ops import Locate, make_op
from passlens.io.ge.ports import ATTRIBUTE_DTYPES, dtype_name, make_port
from passlens.ir import Port


class Entry(Struct, gc=False):
    key: str = ""
    value: "AttrDef | None" = None


class ShapeDef(Struct, gc=False):
    dim: tuple[int, ...] = ()


class TensorDescriptor(Struct, gc=False):
    dtype: int | str = 0
    shape: ShapeDef | None = None
    layout: str = ""
    attr: list[Entry] = []
    data_offset: int = 0


class TensorDef(Struct, gc=False):
    desc: TensorDescriptor | None = None
    data: Any = b""


class NamedAttrs(Struct, gc=False):
    name: str = ""
    attr: list[Entry] = []


class Named(Struct, gc=False):
    name: str = ""


class Row(Struct, gc=False):
    list_i: list[int] = []
    list_f: list[float] = []


class Rows(Struct, gc=False):
    list_list_i: list[Row | None] = []
    list_list_f: list[Row | None] = []


class ListValue(Struct, gc=False):
    s: list[Any] | None = None
    i: list[int] | None = None
    f: list[float] | None = None
    b: list[bool] | None = None
    td: list[TensorDescriptor] | None = None
    t: list[TensorDef] | None = None
    g: list[Named] | None = None
    na: list[NamedAttrs] | None = None
    dt: list[int | str] | None = None


class AttrDef(Struct, gc=False):
    s: Any = None
    i: int | None = None
    f: float | None = None
    b: bool | None = None
    bt: Any = None
    expression: Any = None
    list: ListValue | None = None
    func: NamedAttrs | None = None
    td: TensorDescriptor | None = None
    t: TensorDef | None = None
    g: Named | None = None
    dt: int | str | None = None
    list_list_int: Rows | None = None
    list_list_float: Rows | None = None


class OpMessage(Struct, gc=False):
    name: str = ""
    type: str = ""
    input: list[str] = []
    attr: list[Entry] = []
    input_desc: list[TensorDescriptor | None] = []
    output_desc: list[TensorDescriptor | None] = []
    subgraph_name: list[str] = []
    id: int = 0
    stream_id: int = 0
    input_i: list[int] = []
    output_i: list[int] = []
    workspace: list[int] = []
    workspace_bytes: list[int] = []


class GraphDef(Struct):
    name: str = ""
    op: list[Any] = []
    attr: list[Entry] = []


class ModelDef(GraphDef):
    """torchair writes a bare `GraphDef`, so a model may hold ops itself."""

    graph: list[GraphDef] = []


STALE_FIELDS = frozenset({"input_name", "src_name", "src_index", "dst_name", "dst_index"})
"""Copies of the edges that GE does not keep up to date."""
_ACCOUNTS = ("id", "stream_id", "input_i", "output_i", "workspace", "workspace_bytes")
_KNOWN_FIELDS = STALE_FIELDS | {*OpMessage.__struct_fields__, "has_out_attr", "is_input_const"}


class Decoder:
    """Turns messages into a `Model`. One serves one `ModelDef`, whose name tables it holds."""

    def __init__(self, locate: Locate | None = None) -> None:
        self._locate = locate
        self._expand: Callable[[str, Any], tuple[str, Any]] | None = None

    def model(self, message: Any) -> Model:
        """Decode a `ModelDef`. Its ops may have been decoded by `op` already."""
        model = typed(message, ModelDef)
        attrs = self._attrs(model.attr)
        if "attr_name_enum" in attrs:
            self._expand = NameTables(attrs).expand
        graphs = [model] if model.op else model.graph
        limits.NODES.check(sum(len(graph.op) for graph in graphs))
        return Model([self._body(graph) for graph in graphs], attrs)

    def op(self, message: Any) -> Op:
        op = typed(message, OpMessage)
        attrs = {key: _unknown(message[key]) for key in message.keys() - _KNOWN_FIELDS}
        attrs = {key: value for key, value in attrs.items() if value is not None}
        attrs |= {key: value for key in _ACCOUNTS if (value := getattr(op, key))}
        return make_op(
            op.name,
            op.type,
            links=op.input,
            inputs=map(self.port, op.input_desc),
            outputs=map(self.port, op.output_desc),
            attrs=attrs | self._attrs(op.attr),
            subgraphs=op.subgraph_name,
            locate=self._locate,
        )

    def port(self, desc: TensorDescriptor | None) -> Port:
        if desc is None:
            return Port()
        shape = desc.shape.dim if desc.shape else ()
        return make_port(desc.dtype, desc.layout, shape, self._attrs(desc.attr))

    def value(self, attr: AttrDef | None) -> Any:
        if attr is None:
            return None
        if attr.list is not None:
            return self._list(attr.list)
        if attr.s is not None:
            return _string(attr.s)
        for number in (attr.i, attr.b, attr.f):
            if number is not None:
                return number
        if rows := attr.list_list_int or attr.list_list_float:
            listed = rows.list_list_i or rows.list_list_f
            return [row.list_i or row.list_f if row else [] for row in listed]
        return self._rare_value(attr)

    def _rare_value(self, attr: AttrDef) -> Any:
        if attr.t:
            return self._tensor(attr.t)
        if attr.td:
            return self.port(attr.td)
        if attr.func:
            return self._named_attrs(attr.func)
        if attr.dt is not None:
            return dtype_name(attr.dt, ATTRIBUTE_DTYPES)
        if attr.bt is not None:
            return as_bytes(attr.bt)
        return attr.g.name if attr.g else attr.expression and _string(attr.expression)

    def _list(self, items: ListValue) -> list[Any]:
        if numbers := items.i or items.b or items.f:
            return numbers
        if items.s:
            return [_string(item) for item in items.s]
        return [
            *[self.port(desc) for desc in items.td or ()],
            *[self._tensor(tensor) for tensor in items.t or ()],
            *[self._named_attrs(named) for named in items.na or ()],
            *[graph.name for graph in items.g or ()],
            *[dtype_name(dtype, ATTRIBUTE_DTYPES) for dtype in items.dt or ()],
        ]

    def _body(self, graph: GraphDef) -> Body:
        ops = [op if isinstance(op, Op) else self.op(op) for op in graph.op]
        return Body(graph.name, ops, self._attrs(graph.attr))

    def _attrs(self, entries: list[Entry]) -> dict[str, Any]:
        attrs = {entry.key: self.value(entry.value) for entry in entries}
        return dict(map(self._expand, attrs, attrs.values())) if self._expand else attrs

    def _named_attrs(self, named: NamedAttrs) -> dict[str, Any]:
        return ({"name": named.name} if named.name else {}) | self._attrs(named.attr)

    def _tensor(self, tensor: TensorDef) -> Tensor:
        offset = tensor.desc.data_offset if tensor.desc else 0
        return Tensor(self.port(tensor.desc), as_bytes(tensor.data), offset)


def _string(value: Any) -> str | bytes:
    return value if isinstance(value, str | bytes) else str(value)


def _unknown(value: Any) -> Any:
    """Return an unknown field's value if it is plain, to be kept as an attribute; else None."""
    items = value if isinstance(value, list) else [value]
    return value if all(isinstance(item, str | int | float) for item in items) else None
