"""Small GE files, written from the format's description and without the readers' schemas."""

import json
import struct

from passlens.io import load

NUMBERS = {
    "model": {"name": 1, "graph": 7, "attr": 11},
    "graph": {"name": 1, "op": 6, "attr": 11},
    "op": {"name": 1, "type": 2, "input": 5, "attr": 10, "id": 21, "stream_id": 22}
    | {"input_desc": 33, "output_desc": 34, "subgraph_name": 35, "future": 99},
    **{
        name: {"dtype": 2, "shape": 3, "layout": 4, "attr": 5, "data_offset": 18}
        for name in ("desc", "input_desc", "output_desc")
    },
    "shape": {"dim": 1},
    "attr": {"key": 1, "value": 2},
    "value": {"list": 1, "s": 2, "i": 3, "f": 4, "b": 5, "bt": 7, "func": 10, "t": 12, "dt": 15}
    | {"list_list_int": 14},
    "list": {"s": 2, "i": 3, "f": 4, "b": 5},
    "func": {"name": 1, "attr": 2},
    "t": {"desc": 1, "data": 2},
    "list_list_int": {"list_list_i": 1},
    "list_list_i": {"list_i": 1},
}
FLOAT, FLOAT16, INT32 = 1, 2, 7
SCALAR_FIELDS = {str: "s", int: "i", float: "f", bool: "b"}


def value(item):
    if isinstance(item, dict):
        return item
    if isinstance(item, list) and item and isinstance(item[0], list):
        return {"list_list_int": {"list_list_i": [{"list_i": row} for row in item]}}
    if isinstance(item, list):
        return {"list": {SCALAR_FIELDS[type(item[0])]: item} if item else {}}
    return {SCALAR_FIELDS[type(item)]: item}


def entries(attrs):
    return [{"key": key, "value": value(item)} for key, item in attrs.items()]


def desc(shape=(2,), layout="ND", dtype=FLOAT, **attrs):
    return {"dtype": dtype, "shape": {"dim": list(shape)}, "layout": layout, "attr": entries(attrs)}


def op(name, kind, *links, ins=None, outs=None, attrs=None, **fields):
    return {
        "name": name,
        "type": kind,
        "input": list(links),
        "attr": entries(attrs or {}),
        "input_desc": ins or [],
        "output_desc": [desc()] if outs is None else outs,
        **fields,
    }


def const(name, described, data=b"", offset=0):
    tensor = {"desc": {**described, "data_offset": offset}, **({"data": data} if data else {})}
    return op(name, "Const", outs=[described], attrs={"value": {"t": tensor}})


def graph(name, *ops):
    return {"name": name, "op": list(ops)}


def model(*graphs, **attrs):
    return {"name": "model", "graph": list(graphs), "attr": entries(attrs)}


def fields(message):
    for name, content in message.items():
        for item in content if isinstance(content, list) else [content]:
            yield name, item


def text(message, indent=""):
    lines = []
    for name, item in fields(message):
        if isinstance(item, dict):
            lines.append(f"{indent}{name} {{\n{text(item, indent + '  ')}{indent}}}\n")
        elif isinstance(item, str | bytes):
            data = item.encode() if isinstance(item, str) else item
            escaped = "".join(map(escape, data))
            lines.append(f'{indent}{name}: "{escaped}"\n')
        else:
            lines.append(f"{indent}{name}: {str(item).lower()}\n")
    return "".join(lines)


def escape(byte):
    if byte in b'"\\':
        return "\\" + chr(byte)
    return chr(byte) if 32 <= byte < 127 else f"\\{byte:03o}"


def varint(number):
    number %= 1 << 64
    return bytes([number]) if number < 128 else bytes([number & 127 | 128]) + varint(number >> 7)


def binary(message, kind="model"):
    parts = []
    for name, item in fields(message):
        tag = NUMBERS[kind][name] << 3
        if isinstance(item, float):
            parts.append(varint(tag | 5) + struct.pack("<f", item))
        elif isinstance(item, int):
            parts.append(varint(tag) + varint(item))
        else:
            data = binary(item, name) if isinstance(item, dict) else item
            data = data.encode() if isinstance(data, str) else data
            parts.append(varint(tag | 2) + varint(len(data)) + data)
    return b"".join(parts)


def om(*models, wide=False, version=0x20000000, encrypted=False):
    """Each model is a list of (partition type, bytes)."""
    payload = b""
    for partitions in models:
        payload += struct.pack("<I4x" if wide else "<I", len(partitions))
        offset = 0
        for kind, data in partitions:
            payload += struct.pack("<I4xQQ" if wide else "<III", kind, offset, len(data))
            offset += len(data)
        payload += b"".join(data for _, data in partitions)
    header = bytearray(256)
    struct.pack_into("<4sII", header, 0, b"IMOD", 256, version)
    struct.pack_into("<I?", header, 76, 0 if wide else len(payload), encrypted)
    header[156:160] = b"1.75" if version == 0x10000000 else struct.pack("<I", len(models))
    struct.pack_into("<Q", header, 184, len(payload) if wide else 0)
    return bytes(header) + payload


ENCODINGS = {
    "text": text,
    "json": lambda message: json.dumps(message, default=lambda data: data.decode("latin-1")),
    "air": binary,
    "om": lambda message: om([(0, binary(message))]),
}


def onnx_node(name, kind, *links, outputs=(), attrs=None):
    listed = []
    for key, item in (attrs or {}).items():
        if isinstance(item, list):
            field = {int: "ints", str: "strings"}[type(item[0])] if item else "ints"
            listed.append({"name": key, field: item, "type": field.upper()})
        else:
            field, type_name = ("i", "INT") if isinstance(item, int) else ("s", "STRING")
            listed.append({"name": key, **({field: item} if item else {}), "type": type_name})
    node = {"input": list(links), "output": list(outputs), "name": name, "op_type": f"ge:{kind}"}
    return {**node, "attribute": listed}


def onnx_subgraph(name, *nodes):
    attribute = {"name": "graph", "g": {"node": list(nodes), "name": name}, "type": "GRAPH"}
    return {"name": name, "op_type": "subgraph", "attribute": attribute}


def onnx_dump(*nodes):
    return text({"ir_version": 6, "producer_name": "GE", "graph": {"node": [*nodes], "name": "g"}})


def read(folder, content):
    path = folder / "dump"
    path.write_bytes(content.encode() if isinstance(content, str) else content)
    return load(path)


def codes(loaded):
    return [warning.code for warning in loaded.warnings]


def sources(loaded, name):
    edges = [edge.source for edge in loaded[name].inputs]
    return [edge and f"{loaded[edge.node].name}:{edge.index}" for edge in edges]


PACKED = desc(
    (1, 1, 4, 4, 16),
    "NC1HWC0",
    FLOAT16,
    origin_format="NCHW",
    origin_shape=[1, 3, 4, 4],
    origin_data_type="DT_FLOAT",
)
IMAGE = desc((1, 3, 4, 4), "NCHW")
BRANCH = graph(
    "then",
    op("x", "Data", "", attrs={"_parent_node_index": 1}),
    op("result", "NetOutput", "x:0", ins=[desc(_parent_node_index=0)], outs=[]),
)
SMALL_MODEL = model(
    graph(
        "main",
        op("x", "Data", "", ins=[IMAGE], outs=[IMAGE]),
        op("trans_TransData_1", "TransData", "x:0", ins=[IMAGE], outs=[PACKED]),
        op("net/w:0", "Variable"),
        op(
            "net/block/卷积",
            "Conv2D",
            *("trans_TransData_1:0", "", "net/w:0:0", "x:-1"),
            ins=[PACKED, desc(), desc(dtype=FLOAT16), desc()],
            attrs={"_datadump_original_op_names": ["conv", "relu"], "pads": [0, -1], "alpha": 0.1}
            | {"fast": False, "zero": 0, "rows": [[1, 2], [3]], "to": {"dt": 3}, "none": []},
            id=7,
            stream_id=2,
        ),
        op("if", "If", "x:0", "net/block/卷积:0", subgraph_name=["then"]),
    ),
    BRANCH,
    soc_version="Ascend310",
    atc_cmdline="atc --model=/home/someone/secret.onnx",
)
SMALL_ONNX = onnx_dump(
    onnx_node(
        "x",
        "Data",
        "",
        outputs=["x:0", "x:-1"],
        attrs={"output_desc_dtype:0": "DT_FLOAT16", "output_desc_shape:0": [-1, 1, 4, 4, 8]}
        | {"output_desc_layout:0": "NC1HWC0", "output_desc_origin_layout:0": "NHWC"}
        | {"output_desc_origin_shape:0": [-1, 4, 4, 3], "output_desc_origin_dtype:0": "DT_FLOAT"}
        | {f"output_desc_attr_origin_shape_range:0_{row}": [1, 9 + row] for row in range(4)}
        | {"output_desc_size:0": 64, "output_desc_nums": 1, "index": 0, "dst_name": ["gone"]},
    ),
    onnx_node(
        "k",
        "Const",
        attrs={"value_desc_dtype": "DT_INT32", "value_desc_shape": [2], "value_desc_layout": "ND"}
        | {"value_data": struct.pack("<2i", 34, -1)},
    ),
    onnx_node("cond", "If", "k:0", "x:0", "x:-1", attrs={"_datadump_original_op_names": ["a"]}),
    onnx_subgraph(
        "cond_0_then",
        onnx_node("arg", "Data", "", attrs={"_parent_node_index": 1}),
        onnx_node("out", "NetOutput", "arg:0", attrs={"input_desc_attr__parent_node_index:0": 0}),
    ),
)
SMALL_TORCHAIR = text(
    {
        "node": [
            {"name": "a", "op": "Data", "attr": entries({"[o]y": text(IMAGE)})},
            {
                "name": "sum",
                "op": "Add",
                "input": ["a:0", "a:0", "^a"],
                "attr": entries(
                    {"[i]x2": text(PACKED), "[i]x1": text(IMAGE), "axes": text(value([1, 2]))}
                ),
            },
            {
                "name": "conv",
                "op": "Conv2D",
                "input": ["a:0", "a:0"],
                "attr": entries({"[i]filter": text(PACKED), "[i]x": text(IMAGE)}),
            },
        ]
    }
)
