"""The ops that fusions make of an ONNX model's, where ONNX has no kernel at the model's opset."""

import numpy as np

from passlens.ir.constant import Array
from passlens.ops.kernels.common import NoKernel, kernel
from passlens.ops.kernels.elementwise import real_argument
from passlens.ops.kernels.reference import reference
from passlens.ops.site import Site


def _only_in_onnx(site: Site) -> None:
    if site.dialect != "onnx":
        raise NoKernel("the operands that the vendor's compiler gives it")


@kernel("GeLU")
def gelu(site: Site, x: Array, *_: Array) -> Array:
    """ONNX's is exact unless it says otherwise; GE's and MindSpore's use tanh."""
    form = site.attr("approximate", "none") if site.dialect == "onnx" else "tanh"
    return reference("Gelu", x, approximate=form)


@kernel("RmsNorm")
def rms_norm(site: Site, x: Array, scale: Array, *_: Array) -> list[Array]:
    squares = np.square(x).mean(tuple(range(x.ndim - scale.ndim, x.ndim)), keepdims=True)
    inverse = 1 / np.sqrt(squares + real_argument(site, "epsilon", 1e-6))
    return [x * inverse * scale, inverse]


@kernel("BNInference")
def inference_norm(site: Site, x: Array, *weights: Array) -> Array:
    _only_in_onnx(site)
    mean, variance, scale, offset = weights
    epsilon = real_argument(site, "epsilon", 1e-5)
    return reference("BatchNormalization", x, scale, offset, mean, variance, epsilon=epsilon)


@kernel("AscendDequant")
def dequantize(site: Site, sums: Array, scale: Array, *_: Array) -> Array:
    _only_in_onnx(site)
    axis = site.number("axis", default=1) % sums.ndim
    return sums.astype(np.float32) * scale.reshape(-1, *[1] * (sums.ndim - axis - 1))
