"""Ops of today's compiler: later versions in its tables, and the types that its parser makes."""

from passlens.ops.definition import define

define("MatMulV3", like="MatMulV2")
define("BatchMatMulV3", like="BatchMatMul")
define("Conv2DV2", like="Conv2D", in_3d=None)
define("GeluV2", like="GeLU")
define("LayerNormV3", like="LayerNorm", kernel=None)
define("AccumulateNV2", like="AddN")
define("MirrorPad", like="Pad", kernel=None)

# These have no shape rule or reference kernel of ours: ONNX or the compiled model gives the shapes.
define("FixPipe", "other")
for _name in ("ReduceL1", "ReduceL2", "ReduceSumSquare", "ReduceLogSum", "ReduceLogSumExp"):
    define(_name, "reduction")
for _name in ("QuantizeLinear", "DequantizeLinear"):
    define(_name, "elementwise", operands=("data", "argument"))
