"""Small inputs for the tests of the service and the command line."""

import io
import zipfile

PASSES = ["select-kernels", "insert-transdata", "cse", "eliminate-redundant", "insert-cast"]


def _port(*shape):
    return {"dtype": "float32", "shape": list(shape), "format": "NCHW"}


def conv_chain(length, name="chain"):
    """Graph JSON: x, then `length` convolutions in a row."""
    nodes = [
        {"name": "x", "op": "Data", "outputs": [_port(1, 4, 8, 8)]},
        {"name": "w", "op": "Const", "outputs": [_port(4, 4, 1, 1)]},
    ]
    last = "x"
    for index in range(length):
        inputs, last = [last, "w"], f"conv{index}"
        nodes.append(
            {"name": last, "op": "Conv2D", "inputs": inputs, "outputs": [_port(1, 4, 8, 8)]}
        )
    nodes.append({"name": "out", "op": "NetOutput", "inputs": [last]})
    return {"passlens": 1, "name": name, "nodes": nodes}


def dangling():
    return {"nodes": [{"name": "relu", "op": "Relu", "inputs": ["nowhere"]}]}


def inconsistent():
    """The two ends of its edge disagree, so `check-consistency` fails on conv0."""
    graph = conv_chain(1)
    packed = {"dtype": "float16", "format": "NC1HWC0"}
    graph["nodes"][2]["inputs"][0] = {"from": "x:0", "device": packed}
    graph["nodes"][2]["outputs"][0]["device"] = packed
    return graph


def ge_stage(*ops):
    """A `ge_proto` dump of x followed by a chain of `ops`, each named as its type in lower case."""
    text, inputs = "", ""
    tensor = 'dtype: DT_FLOAT shape { dim: 1 dim: 4 } layout: "ND"'
    for name, op in [("x", "Data"), *((op.lower(), op) for op in ops)]:
        text += f'  op {{\n    name: "{name}"\n    type: "{op}"\n{inputs}'
        text += f"    output_desc {{ {tensor} }}\n  }}\n"
        inputs = f'    input: "{name}:0"\n    input_desc {{ {tensor} }}\n'
    return f'graph {{\n  name: "net"\n{text}}}\n'.encode()


DUMP = {
    "ge_proto_00000001_graph_0_PreRunBegin.txt": ge_stage("Relu", "Tanh"),
    "ge_proto_00000002_graph_0_AfterCast.txt": ge_stage("Relu", "Cast", "Tanh"),
    "ge_proto_00000003_graph_1_PreRunBegin.txt": ge_stage("Relu"),
    "notes.log": b"not a graph",
}


def write_dump(folder):
    folder.mkdir()
    for name, content in DUMP.items():
        (folder / name).write_bytes(content)
    return folder


def zipped_dump():
    """As Windows and macOS make them: with backslashes, and with litter."""
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        for name, content in DUMP.items():
            archive.writestr(f"job\\{name}", content)
            archive.writestr(f"__MACOSX/job/._{name}", b"\0")
    return buffer.getvalue()
