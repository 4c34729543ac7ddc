"""Write detector.onnx: a tiny detector with random weights, whose head is built as YOLO's is."""

from pathlib import Path

import numpy as np
import onnx

TEXT = """
<ir_version: 8, opset_import: ["" : 17]>
detector (float[batch, 3, 256, 256] images) => (float[batch, 4, 1024] boxes)
<int64[4] by_side = {0, 4, 16, -1}, int64[3] flat = {0, 4, -1}>
{
    [stem] a = Conv <strides = [4, 4], pads = [1, 1, 1, 1]> (images, stem_weight)
    [stem_relu] b = Relu(a)
    [body] c = Conv <strides = [2, 2], pads = [1, 1, 1, 1]> (b, body_weight)
    [body_relu] d = Relu(c)
    [head] logits = Conv(d, head_weight)
    [sides] e = Reshape(logits, by_side)
    [bins_first] f = Transpose <perm = [0, 2, 1, 3]> (e)
    [softmax] shares = Softmax <axis = 1> (f)
    [decoder] distances = Conv(shares, bins)
    [flatten] boxes = Reshape(distances, flat)
}
"""
FILTERS = {
    "stem_weight": (16, 3, 3, 3),
    "body_weight": (32, 16, 3, 3),
    "head_weight": (64, 32, 1, 1),
}


def detector() -> onnx.ModelProto:
    model, random = onnx.parser.parse_model(TEXT), np.random.default_rng(0)
    weights = {name: random.uniform(-0.25, 0.25, shape) for name, shape in FILTERS.items()}
    for name, array in (weights | {"bins": np.arange(16).reshape(1, 16, 1, 1)}).items():
        model.graph.initializer.append(onnx.numpy_helper.from_array(array.astype("f4"), name))
    return model


if __name__ == "__main__":
    onnx.save(detector(), Path(__file__).with_suffix(".onnx"))
