"""Files that people try to open and that we do not read: what each is, and what to do instead.

They are told by their first bytes or their members' names. Nothing in them is unpickled or run.
"""

import re

from passlens.io.archives import zip_names
from passlens.io.onnx.reader import is_unmistakable
from passlens.io.source import Source


def _export(kind: str, how: str) -> str:
    return f"this is {kind}, which PassLens does not read. To get ONNX from it, {how}"


_EXPORT_CALL = 'torch.onnx.export(model, example_inputs, "model.onnx")'
_PT2 = _export(
    "a PyTorch exported program (.pt2)",
    'call torch.onnx.export(torch.export.load(path), f="model.onnx", dynamo=True)',
)
_TORCHSCRIPT = _export(
    "a PyTorch TorchScript model (.pt)",
    'call torch.onnx.export(torch.jit.load(path), example_inputs, "model.onnx", dynamo=False)',
)
_LOAD_WEIGHTS = f"build the model in PyTorch, load this file into it, and call {_EXPORT_CALL}"
_CHECKPOINT = _export("a PyTorch checkpoint (.pt, .pth)", _LOAD_WEIGHTS)


def _tensorflow(kind: str, arguments: str) -> str:
    return _export(kind, f"run python -m tf2onnx.convert {arguments} --output model.onnx")


_GRAPH_ARGUMENTS = "--graphdef FILE --inputs NAME:0 --outputs NAME:0"
_KERAS = _export(
    "a TensorFlow Keras model or other HDF5 weights (.keras, .h5)",
    'load the model in Keras and call model.export("model.onnx", format="onnx")',
)
_CAFFE = _export(
    "a Caffe model (.prototxt, .caffemodel)",
    "give both files to a converter such as caffe2onnx; "
    "or compile it with atc --framework=0, and open the .om",
)
_SAME_RUN = "is not read; open the .ir files of the same run"
_DEBUGGER_GRAPH = f"MindSpore's debugger graph (.pb) {_SAME_RUN}"
_TRACE = (
    "this is a trace file, which holds a whole run. Open it with `passlens serve`, "
    "or write its last graph with `passlens export FILE -o graph.json`"
)

_BY_MEMBER = {
    r"archive_format|serialized_exported_program\.json": _PT2,
    r"constants\.pkl": _TORCHSCRIPT,
    r"data\.pkl": _CHECKPOINT,
    r"model\.weights\.h5": _KERAS,
}
_LENGTH = rb"[\x80-\xff]{0,4}[\x00-\x7f]"
_CAFFE_NAME = rb"\x0a[\x00-\x7f][ -~]*+"
_CAFFE_INPUTS = rb"(?:\x1a[\x01-\x7f][!-~]++|\x20%b)*+" % _LENGTH
_BY_START = {
    rb"PASSLENS-TRACE ": _TRACE,
    rb"\x08\x01\x22[\x80-\xff]{1,4}[\x01-\x7f]\x0a": _DEBUGGER_GRAPH,
    rb"(?:[^\n]*+\n){0,200}?funcgraph fg_\d+\(": f"MindSpore's older .dat listing {_SAME_RUN}",
    rb"\x80\x02\x8a\x0al\xfc\x9cF\xf9 j\xa8P\x19": _CHECKPOINT,
    rb"\x80[\x02-\x05]": _export("a Python pickle, such as a PyTorch checkpoint", _LOAD_WEIGHTS),
    rb'.{4}\0{4}\{"[^"]*+":\{': _export("a safetensors file of weights", _LOAD_WEIGHTS),
    rb"\x89HDF\r\n": _KERAS,
    rb".{4}TFL3": _tensorflow("a TensorFlow Lite model", "--tflite FILE"),
    rb"\x08\x01\x12[\x80-\xff]{1,4}[\x01-\x7f][\x0a\x12]": _tensorflow(
        "a TensorFlow SavedModel", "--saved-model FOLDER"
    ),
    # A first node, with its name and op, and then an input, a device or an attribute.
    rb"\x0a%b\x0a%b[!-~]++\x12[\x01-\x7f][A-Z_]\w*+[\x0a\x1a\x22\x2a]" % (_LENGTH, _LENGTH): (
        _tensorflow("a TensorFlow graph (.pb)", _GRAPH_ARGUMENTS)
    ),
    rb"\W*+node\s*+\{.*?\bvalue\s*+\{\s*+type:\s*+DT_": _tensorflow(
        "a TensorFlow graph as text (.pbtxt)", _GRAPH_ARGUMENTS
    ),
    rb"(?:%b)?%b\xa2\x06%b\x0a" % (_CAFFE_NAME, _CAFFE_INPUTS, _LENGTH): _CAFFE,
    rb"%b%b\x12%b[\x12\x1a\x22]" % (_CAFFE_NAME, _CAFFE_INPUTS, _LENGTH): _CAFFE,
    rb"(?:[^\n]*+\n){0,200}?[ \t]*+layers?\s*+:?\s*+\{\s*+(?:name|type|bottom|top)\s*+:": _CAFFE,
}


def refusal_of(source: Source) -> str | None:
    """Say what a file is and what to open instead; None if it is of no such format."""
    names = "\n".join(zip_names(source.path))
    for member, text in _BY_MEMBER.items():
        if re.search(rf"^(?:[^/\n]+/)?(?:{member})$", names, re.MULTILINE):
            return text
    if not is_unmistakable(source) and _is_fusion_result(source):
        hint = "give it to `passlens timeline` as --fusions, or put it among the dumps"
        return f"this is a compile's fusion_result.json, which holds no graph; {hint}"
    starts = _BY_START.items()
    return next((text for start, text in starts if re.match(start, source.head, re.DOTALL)), None)


def _is_fusion_result(source: Source) -> bool:
    from passlens.io.ge.fusion_result import is_fusion_result  # An ONNX model needs none of GE.

    return is_fusion_result(source)
