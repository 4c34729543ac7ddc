"""Each parser with small files to start from. It may accept a file or raise `ReadError`."""

import gzip
import json
import re
from collections.abc import Callable
from typing import NamedTuple

from onnx import parser as onnx_parser

import passlens
from passlens.analysis.profiles import read_profile
from passlens.io import load
from passlens.io.archives import unpack
from passlens.io.ge.fusion_result import load_fusion_result
from passlens.io.native.graph_json import to_json
from passlens.io.native.text_reader import from_text
from passlens.io.native.text_writer import to_text
from passlens.io.text import decode
from passlens.ir.verify import verify
from passlens.targets.vendor_tables import read_kernel_table
from tests.debugging.sharing import version_1_lines
from tests.io.ge import dumps as ge
from tests.io.ge import test_packages as packages
from tests.io.mindspore import dumps as mindspore
from tests.io.mindspore.test_mindir import new_model, old_model
from tests.io.test_archives import FILES, PACKERS
from tests.targets.test_vendor_tables import AIC, CONFIG

TEXT_FORM = """\
graph "a net" version=1 dialect=ge attrs={soc_version=Ascend310}
x = Data() -> <f32[-1,3,8,8] NCHW shape_range=[[1,8],[3,3],[8,8],[8,8]]> scope=net
w = Const() -> <f16[4,3,1,1] NCHW @ FRACTAL_Z c0=16 groups=1> fill=0.5
k = Const() value=[[1,2],[3,4]] kind=tensor id=9
conv = Conv2D(x<@ f16 NC1HWC0>, w, _) {pads=[0,0], to={a=null}} -> <f16[?] ?>, <i8[] ND> after=[k]
if = If(conv:1, x) source_lines=["a.py:1"]
subgraph then {
  arg = Data() {parent_index=1}
  out = NetOutput(arg<{parent_index=0}>, k) synthetic=true
}
"""
ONNX_TEXT = """
<ir_version: 8, opset_import: ["": 17, "own": 1]>
net (float[N, 2] x, bool c) => (float[N, 2] y) <float[2] w = {1.0, 2.0}> {
  k = Constant <value = int64[2] {-1, 2}> ()
  a = own.Twice <to = 10> (x)
  y = If (c) <then_branch = t () => (float[N, 2] p) { p = Add(a, w) },
              else_branch = e () => (float[N, 2] q) { q = Reshape(a, k) }>
}
<domain: "own", opset_import: ["": 17]>
Twice <to> (v) => (r) { s = Add(v, v)  r = Cast <to: int = @to> (s) }
"""
TRACED = """\
x = Data() -> <f32[1,3,4,4] NCHW>
pool = MaxPool(x) {ksize=[1,1,2,2], strides=[1,1,2,2], padding=VALID} -> <f32[1,3,2,2] NCHW>
out = NetOutput(pool)
"""
PROFILE = """\
Step Id,Op Name,OP Type,Task Start Time(us),Task Duration(us),Input Shapes
1,trans_TransData_0,TransData,"1700000000000000.125\t",12.5,\"\"\"1,3,4,4;16\"\"\"
1,pool,MaxPool,N/A,"1,204.25",N/A
2,trans_TransData_0,TransData,1700000000000900,1e1,
"""
ODD_WORDS = [
    *(b"-7", b"-1", b"0", b"9" * 30, b"99999", b"1e999", b"nan", b"null", b"true", b'""'),
    *(b"{", b"}", b"{}", b"[]", b"[1]", b"[[]]", b"\xff", "²".encode(), b'"\\ud800"'),
]


class Parser(NamedTuple):
    parse: Callable
    """Takes the path of a file, in a folder that it may write to."""
    seeds: Callable

    def files(self):
        return [seed.encode() if isinstance(seed, str) else seed for seed in self.seeds()]


def graph_file(path):
    """What opens must also be well formed, and fit to show and to export."""
    graph = load(path)
    assert not list(verify(graph))
    to_json(graph)
    to_text(graph).encode()
    for node in graph:
        if graph.weights and node.constant and node.constant.stored:
            graph.weights.load(node.constant.stored)


def kernel_table(path):
    read_kernel_table(path.name, decode(path.read_bytes()).text)


def archive(path):
    list(unpack(path, path.parent))


def trace_content(path):
    """The file is packed here, since hardly any change to packed bytes gets past their checksum."""
    path.write_bytes(b"PASSLENS-TRACE 1\n" + gzip.compress(path.read_bytes(), 1))
    trace = passlens.load_trace(path)
    to_json(trace.graph_at(len(trace.steps)))


def small_trace():
    trace = passlens.run(from_text(TRACED), passes="select-kernels,insert-conversions").finish()
    return [version_1_lines(trace)]


def binary_models():
    weight = ge.const("w", ge.PACKED)
    compiled = [(1, bytes(512)), (0, ge.binary(ge.model(ge.graph("g", weight))))]
    small = ge.binary(ge.SMALL_MODEL)
    return [small, ge.om([(0, small)]), ge.om(compiled, [(7, ge.om(compiled))], wide=True)]


PARSERS = {
    "graph-json": Parser(graph_file, lambda: [to_json(from_text(TEXT_FORM))]),
    "text-form": Parser(graph_file, lambda: [TEXT_FORM]),
    "ge-proto": Parser(graph_file, lambda: [ge.text(ge.SMALL_MODEL)]),
    "ge-onnx": Parser(graph_file, lambda: [ge.SMALL_ONNX]),
    "torchair": Parser(graph_file, lambda: [ge.SMALL_TORCHAIR]),
    "om-air": Parser(graph_file, binary_models),
    "om-bundle": Parser(graph_file, lambda: [packages.BUNDLE]),
    "om2": Parser(graph_file, lambda: [packages.visual("Relu"), packages.om2("Relu", "Exp")]),
    "ge-readable": Parser(graph_file, lambda: [packages.READABLE]),
    "fusion-result": Parser(load_fusion_result, lambda: packages.FUSION_RESULTS),
    "atc-json": Parser(graph_file, lambda: [json.dumps(ge.SMALL_MODEL)]),
    "mindspore-ir": Parser(graph_file, lambda: [mindspore.ASCEND_1X, mindspore.LOOP_2X]),
    "mindir": Parser(graph_file, lambda: [old_model(), new_model()]),
    "onnx": Parser(graph_file, lambda: [onnx_parser.parse_model(ONNX_TEXT).SerializeToString()]),
    "kernel-table": Parser(kernel_table, lambda: [AIC, CONFIG]),
    "profile": Parser(read_profile, lambda: [PROFILE, "Name;Duration(us)\npool;1,5\n"]),
    "trace": Parser(trace_content, small_trace),
    "archive": Parser(archive, lambda: [pack(FILES) for pack in PACKERS.values()]),
}


def mutated(data, rng):
    """One change, most often of a whole word: few changes of single bytes get past a grammar."""
    words = list(re.finditer(rb'"[^"\n]*"|[\w-]+|\Z', data))
    word, other = rng.choice(words), rng.choice(words)
    position = rng.randrange(len(data) + 1)
    return rng.choice(
        [
            data[: word.start()] + other[0] + data[word.end() :],
            data[: word.start()] + rng.choice(ODD_WORDS) + data[word.end() :],
            data[:position] + bytes([rng.randrange(256)]) + data[position + 1 :],
            data[: word.start()] + data[other.start() :],
        ]
    )
