"""The list of all readers. It takes long to import, and a plain ONNX model does not need it."""

from passlens.io.ge import (
    air,
    atc_json,
    om,
    onnx_text,
    proto_text,
    readable,
    torchair_text,
    visual_json,
)
from passlens.io.mindspore import ir_text, mindir
from passlens.io.native import graph_json, text_reader
from passlens.io.onnx import reader as onnx_reader
from passlens.io.source import Reader

# Ordered by how specific each signature is. The last ones have no magic number.
READERS: list[Reader] = [
    om,
    visual_json,
    atc_json,
    graph_json,
    readable,
    onnx_text,
    torchair_text,
    proto_text,
    ir_text,
    text_reader,
    mindir,
    air,
    onnx_reader,
]

# Our own formats are read as they are, and the stages of a dump are matched by their scopes.
WHOLE_MODELS = (om, atc_json, air)

UNMARKED: tuple[Reader | None, ...] = (None, graph_json, torchair_text, mindir, air)
"""Another program's file may pass for one of these."""
