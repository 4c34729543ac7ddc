"""The vendor's type for a node: what its ONNX parser and its first fusions make of the op."""

from passlens.ir import Graph, Node
from passlens.ops import definition_of, operand_roles
from passlens.ops.definition import spelling_of
from passlens.ops.vocabulary import ARGUMENT_ROLES


def _pairs(text: str) -> dict[str, str]:
    return dict(pair.split("=") for pair in text.split())


# An ONNX op that is not named here keeps its name.
ONNX_TYPES = _pairs(
    """Conv=Conv2D ConvTranspose=Conv2DTranspose DeformConv=DeformableConv2d
    MatMul=BatchMatMulV2 Gemm=MatMulV2 LSTM=CommonLSTM GRU=CommonGRU
    MaxPool=MaxPoolV3 AveragePool=AvgPoolV2 GlobalAveragePool=ReduceMean GlobalMaxPool=ReduceMax
    RoiAlign=ROIAlign MaxRoiPool=ROIPooling Col2Im=Col2im
    Softmax=SoftmaxV2 LogSoftmax=LogSoftmaxV2 LayerNormalization=LayerNorm
    BatchNormalization=BatchNorm InstanceNormalization=InstanceNorm GroupNormalization=GroupNorm
    RMSNormalization=RmsNorm LpNormalization=LpNorm MeanVarianceNormalization=MVNV2
    Div=RealDiv Sum=AccumulateNV2 Mean=AccumulateNV2 Max=Maximum Min=Minimum Clip=ClipByValue
    Where=SelectV2 And=LogicalAnd Or=LogicalOr Not=LogicalNot Xor=NotEqual BitwiseNot=Invert
    LessOrEqual=LessEqual GreaterOrEqual=GreaterEqual IsNaN=IsNan ThresholdedRelu=ThresholdV2D
    QuantizeLinear=AscendQuant DequantizeLinear=AscendAntiQuant CastLike=Cast
    ReduceL1=LpNorm ReduceL2=LpNorm ReduceSumSquare=SquareSumV1 ArgMax=ArgMaxV2 CumSum=Cumsum
    TopK=TopKV2 Slice=StridedSliceV2 Gather=GatherV2 GatherND=GatherNd Pad=PadV3
    Scatter=ScatterElements ScatterND=ScatterNdUpdate NonMaxSuppression=NonMaxSuppressionV7
    Upsample=Resize ConstantOfShape=Fill EyeLike=Eye Constant=Const Dropout=Identity
    RandomNormal=RandomStandardNormal RandomNormalLike=RandomStandardNormal
    RandomUniformLike=RandomUniform"""
)
_IN_3D = _pairs(
    "Conv2D=Conv3D Conv2DTranspose=Conv3DTranspose MaxPoolV3=MaxPool3D AvgPoolV2=AvgPool3D"
)
# The forms that hold their arguments as attributes, which needs these to be constant.
CONSTANT_FORMS = _pairs(
    """Concat=ConcatD ConcatV2=ConcatV2D Split=SplitD SplitV=SplitVD StridedSlice=StridedSliceD
    StridedSliceV2=StridedSliceD Conv2DTranspose=Conv2DTransposeD Conv3DTranspose=Conv3DTransposeD
    Conv2DBackpropInput=Conv2DBackpropInputD Conv2DBackpropFilter=Conv2DBackpropFilterD
    ReduceSum=ReduceSumD ReduceMean=ReduceMeanD ReduceMax=ReduceMaxD ReduceMin=ReduceMinD
    ReduceProd=ReduceProdD ReduceAll=ReduceAllD ReduceAny=ReduceAnyD Expand=ExpandD Tile=TileD
    TopKV2=TopKD BNInference=BNInferenceD"""
)
_RESIZES = {"nearest": "ResizeNearestNeighborV2", "linear": "ResizeBilinearV2"}
_JUDGED = "_fe_imply_type"
"""The compiler sets this attribute on a node once it has chosen the node's kernel."""


def compiler_op(graph: Graph, node: Node) -> str:
    """Return the type by which the vendor's tables and option files know a node."""
    op = spelling_of(node)
    if node.domain:
        return definition_of(node).name
    if graph.dialect == "onnx":
        op = _parsed(graph, node)
    if op in CONSTANT_FORMS and _JUDGED not in node.attrs and _has_constant_arguments(graph, node):
        return CONSTANT_FORMS[op]
    return op


def _parsed(graph: Graph, node: Node) -> str:
    op = ONNX_TYPES.get(node.op, node.op)
    rank = len(node.inputs[0].port.shape or ()) if node.inputs else 0
    if op in _IN_3D and rank == 5:
        return _IN_3D[op]
    if op == "Resize" and rank == 4:
        return _RESIZES.get(str(node.attrs.get("mode", "nearest")), op)
    if op == "Split" and ("split" in node.attrs or graph.producer(node, 1)):
        return "SplitV"
    if op == "Mod" and not node.attrs.get("fmod"):
        return "FloorMod"
    if op == "PadV3" and node.attrs.get("mode") == "reflect":
        return "MirrorPad"
    return op


def _has_constant_arguments(graph: Graph, node: Node) -> bool:
    arguments = (at for at, role in enumerate(operand_roles(node)) if role in ARGUMENT_ROLES)
    producers = (graph.producer(node, at) for at in arguments)
    return all(producer is None or producer.constant is not None for producer in producers)
