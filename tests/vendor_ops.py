"""Names of ops that the vendor's tables list, and that PassLens must therefore know."""

# The common ops of MindSpore's TBE operator table.
WITH_KERNELS = """
Add AddN ApplyMomentum Assign AssignAdd AvgPool BNInfer BNTrainingReduce BNTrainingReduceGrad
BNTrainingUpdate BNTrainingUpdateGrad BatchMatMul BatchMatMulV2 BatchNorm BatchNormGrad BiasAdd
BiasAddGrad Cast Concat Conv2D Conv2DBackpropFilter Conv2DBackpropInput Conv3D DepthwiseConv2dNative
DynamicGRUV2 DynamicRNN Erf Flatten Gather GeLU LRN LayerNorm LogSoftmax MatMul MatMulV2 MaxPool
MaxPool3D MaxPoolGrad MaxPoolWithArgmax Mul Pad Pow ReLU RealDiv ReduceMax ReduceMean ReduceSum
ReluGrad Reshape ResizeBilinear ResizeNearestNeighbor ScatterAdd Sigmoid Softmax
SoftmaxCrossEntropyWithLogits Split Sqrt StridedSlice Sub Tanh TransData TransDataRNN Transpose
"""

# Further primitives whose signatures MindSpore declares.
WITH_SIGNATURES = """
Adam AddExt ApplyGradientDescent AssignSub Div Equal Less MaskedFill Maximum ScatterNdAdd
ScatterUpdate Select
"""

# The ops whose formats the vendor's compiler chooses in code, not from that table.
WITH_DYNAMIC_FORMATS = """
AdamApplyOne Add BCEWithLogitsLoss BNTrainingReduce BNTrainingReduceGrad BNTrainingUpdateGrad
BNTrainingUpdateV2 BatchMatMul BatchMatMulV2 BiasAdd BinaryCrossEntropy Concat ConfusionTransposeD
Conv2D DropoutDoMask FusedMulAdd KLDivLoss L2Loss LayerNorm LayerNormBetaGammaBackprop
LayerNormXBackprop MatMulV2 MaxPool3D MaxPoolGrad Mul PReLU PReLUGrad RealDiv Reciprocal ReverseV2
Select Slice Softmax SoftmaxGradExt Split SplitV StridedSlice Tile UnsortedSegmentSum Unstack
"""
