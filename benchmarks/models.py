"""The ONNX models that benchmarks and tests run on: generated ones and published ones.

Run: python -m benchmarks.models NODES FILE.onnx [--own-masks]
"""

import argparse
import itertools
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import onnx
from onnx import TensorProto, helper, numpy_helper, parser

LIGHT_MODELS = sorted((Path(onnx.__file__).parent / "backend/test/data/light").glob("*.onnx"))
MINILM = "Xenova/all-MiniLM-L6-v2"

_FRAME = """
<ir_version: 9, opset_import: ["": 18]>
generated (float[1,8,4,4] image, float[1,1,16] mask) => (float[1,8,4,4] features) {}
"""

# One layer of a hybrid vision transformer. The inputs after `x` and `mask` are its weights.
# Everything is small, so that 50,000 nodes make a file of a few megabytes.
_LAYER = parser.parse_graph("""
layer (
    float[1,8,4,4] x, float[1,1,16] mask,
    float[8,1,3,3] depthwise, float[8,8,1,1] pointwise, float[8] pointwise_bias,
    float[8] gamma, float[8] beta, float[8] mean, float[8] variance,
    float[8] attn_gain, float[8,8] wq, float[8,8] wk, float[8,8] wv, float[8,8] wo,
    float[8] mlp_gain, float[8,16] w_up, float[16] b_up, float[16,8] w_down, float[8] b_down
) => (float[1,8,4,4] y)
<int64[3] as_sequence = {1, 8, 16}, int64[4] as_image = {1, 8, 4, 4}, float root = {2.828}>
{
    ["conv/depthwise"]  local = Conv <group = 8, pads = [1, 1, 1, 1]> (x, depthwise)
    ["conv/norm"]       normed = BatchNormalization (local, gamma, beta, mean, variance)
    ["conv/relu"]       active = Relu (normed)
    ["conv/pointwise"]  mixed = Conv (active, pointwise, pointwise_bias)
    ["conv/residual"]   image = Add (mixed, x)

    ["unfold/reshape"]  flat = Reshape (image, as_sequence)
    ["unfold/tokens"]   tokens = Transpose <perm = [0, 2, 1]> (flat)

    ["attn/norm"]       h = LayerNormalization (tokens, attn_gain)
    ["attn/query"]      q = MatMul (h, wq)
    ["attn/key"]        k = MatMul (h, wk)
    ["attn/value"]      v = MatMul (h, wv)
    ["attn/key_t"]      kt = Transpose <perm = [0, 2, 1]> (k)
    ["attn/scores"]     scores = MatMul (q, kt)
    ["attn/scale"]      scaled = Div (scores, root)
    ["attn/mask"]       masked = Add (scaled, mask)
    ["attn/softmax"]    shares = Softmax (masked)
    ["attn/context"]    context = MatMul (shares, v)
    ["attn/project"]    projected = MatMul (context, wo)
    ["attn/residual"]   attended = Add (projected, tokens)

    ["mlp/norm"]        g = LayerNormalization (attended, mlp_gain)
    ["mlp/up"]          wide = MatMul (g, w_up)
    ["mlp/up_bias"]     biased = Add (wide, b_up)
    ["mlp/sigmoid"]     gate = Sigmoid (biased)
    ["mlp/swish"]       gated = Mul (biased, gate)
    ["mlp/down"]        narrow = MatMul (gated, w_down)
    ["mlp/down_bias"]   update = Add (narrow, b_down)
    ["mlp/residual"]    updated = Add (update, attended)

    ["fold/channels"]   channels = Transpose <perm = [0, 2, 1]> (updated)
    ["fold/reshape"]    folded = Reshape (channels, as_image)
    ["fold/tanh"]       y = Tanh (folded)
}
""")


def light_model(name: str) -> Path:
    return next(path for path in LIGHT_MODELS if path.stem == f"light_{name}")


def minilm() -> Path | None:
    """Download a real transformer, once. None if Hugging Face cannot be reached."""
    from huggingface_hub import errors, hf_hub_download  # Slow to import, and seldom needed.

    try:
        return Path(hf_hub_download(MINILM, "onnx/model.onnx"))
    except errors.LocalEntryNotFoundError:
        return None


def generated_model(nodes: int, *, shared_mask: bool = True) -> onnx.ModelProto:
    """Build a valid model of exactly `nodes` ops, the same at every call.

    With `shared_mask`, one input feeds every layer, which gives edges as long as the graph.
    Without it, each layer has a mask among its weights, and all edges are short.
    """
    if nodes < 1:
        raise ValueError(f"a model needs at least one node, not {nodes}")
    model, random = parser.parse_model(_FRAME), np.random.default_rng(0)
    graph = model.graph
    layers, rest = divmod(nodes, len(_LAYER.node))
    if layers:
        graph.initializer.extend(_LAYER.initializer)
    if not (layers and shared_mask):
        del graph.input[1]
    tensor = "image"
    for index in range(layers):
        given = {"x": tensor, "mask": "mask"} if shared_mask else {"x": tensor}
        graph.initializer.extend(_weights(f"layer{index}", given, random))
        graph.node.extend(_layer(f"layer{index}", given))
        tensor = graph.node[-1].output[0]
    for index, op in zip(range(rest), itertools.cycle(("Tanh", "Neg")), strict=False):
        name = f"head/{index}"
        graph.node.append(onnx.helper.make_node(op, [tensor], [f"{name}:0"], name))
        tensor = f"{name}:0"
    graph.node[-1].output[0] = "features"
    return model


def model_file(folder: Path, nodes: int, *, shared_mask: bool = True) -> Path:
    """Write a generated model into `folder`, unless it is already there."""
    path = folder / f"generated_{nodes}{'' if shared_mask else '_own_masks'}.onnx"
    if not path.exists():
        onnx.save(generated_model(nodes, shared_mask=shared_mask), path)
    return path


def _layer(scope: str, given: dict[str, str]) -> Iterator[onnx.NodeProto]:
    outside = given | {constant.name: constant.name for constant in _LAYER.initializer}
    for node in _LAYER.node:
        yield onnx.NodeProto(
            op_type=node.op_type,
            name=f"{scope}/{node.name}",
            input=[outside.get(name, f"{scope}.{name}") for name in node.input],
            output=[f"{scope}.{name}" for name in node.output],
            attribute=node.attribute,
        )


def _weights(
    scope: str, given: dict[str, str], random: np.random.Generator
) -> Iterator[onnx.TensorProto]:
    for weight in _LAYER.input:
        if weight.name not in given:
            shape = [dim.dim_value for dim in weight.type.tensor_type.shape.dim]
            is_factor = weight.name.endswith(("gamma", "variance", "gain"))
            values = random.uniform(-0.3, 0.3, shape) + is_factor
            yield numpy_helper.from_array(values.astype(np.float32), f"{scope}.{weight.name}")


def matrix_chain(megabytes: int, width: int = 2048) -> onnx.ModelProto:
    """Layers of MatMul and Tanh, with weights of about this size in all."""
    count, random = max(megabytes * 10**6 // (4 * width**2), 1), np.random.default_rng(0)
    ends = [
        helper.make_tensor_value_info(f"x{at}", TensorProto.FLOAT, (16, width)) for at in (0, count)
    ]
    graph = helper.make_graph([], "chain", ends[:1], ends[1:])
    model = helper.make_model(graph, ir_version=10, opset_imports=[helper.make_opsetid("", 17)])
    for at in range(count):
        weight = (random.random((width, width), np.float32) - 0.5) * (12 / width) ** 0.5
        model.graph.initializer.append(numpy_helper.from_array(weight, f"w{at}"))
        model.graph.node.append(helper.make_node("MatMul", [f"x{at}", f"w{at}"], [f"p{at}"]))
        model.graph.node.append(helper.make_node("Tanh", [f"p{at}"], [f"x{at + 1}"]))
    return model


if __name__ == "__main__":
    arguments = argparse.ArgumentParser(description="Write a generated ONNX model.")
    arguments.add_argument("nodes", type=int)
    arguments.add_argument("file", type=Path)
    arguments.add_argument("--own-masks", action="store_true", help="no tensor feeds every layer")
    asked = arguments.parse_args()
    onnx.save(generated_model(asked.nodes, shared_mask=not asked.own_masks), asked.file)
