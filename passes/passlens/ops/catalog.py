"""The built-in operators. `A=B=C` is one operator that GE, ONNX and MindSpore name differently."""

from passlens.ops.definition import amend, define
from passlens.ops.vocabulary import Family, Trait


def _define_all(family: Family, *traits: Trait, names: str) -> None:
    for entry in names.split():
        name, *aliases = entry.split("=")
        define(name, family, *traits, aliases=aliases)


_define_all("io", "virtual", names="Data=AippData=RefData=PlaceHolder NetOutput=Return=End")
_define_all("io", "side-effect", names="GetNext=IteratorGetNext")
_define_all("constant", "virtual", names="Const=Constant=FileConstant Variable=VariableV2")
_define_all("constant", names="ConstantOfShape Fill=FillV2 Range ZerosLike OnesLike OneHot=OneHotD")
_define_all(
    "convolution",
    names="""Conv2D=Conv Conv3D DepthwiseConv2D=DepthwiseConv2dNative
    Conv2DTranspose=ConvTranspose=Conv2DTransposeD Deconvolution
    Conv2DBackpropInput=Conv2DBackpropInputD Conv2DBackpropFilter=Conv2DBackpropFilterD""",
)
_define_all(
    "matrix",
    names="""MatMul=Gemm BatchMatMul MatMulExt FullyConnection Dense
    DynamicRNN DynamicGRUV2 BasicLSTMCellWeightGrad LSTM GRU RNN Einsum""",
)
_define_all(
    "normalization",
    names="""BatchNorm=BatchNormalization BatchNormGrad BNInfer BNInference=BNInferenceD Scale
    BNTrainingReduce BNTrainingUpdate BNTrainingReduceGrad BNTrainingUpdateGrad
    LayerNorm=LayerNormalization InstanceNorm=InstanceNormalization LRN Softmax=SoftmaxV2
    LayerNormV4 AddLayerNorm RmsNorm=RMSNormalization L2Normalize LogSoftmax=LogSoftmaxV2
    SoftmaxCrossEntropyWithLogits SparseSoftmaxCrossEntropyWithLogits""",
)
_define_all(
    "other",
    names="""AdamApplyOne BNTrainingUpdateV2 ConfusionTransposeD PReLUGrad=PReluGrad SoftmaxGradExt
    LayerNormXBackprop=LayerNormXBackpropV2 LayerNormBetaGammaBackprop=LayerNormBetaGammaBackpropV2
    BCEWithLogitsLoss BinaryCrossEntropy KLDivLoss L2Loss StridedSliceGrad=StridedSliceGradD
    UnsortedSegmentSum=UnsortedSegmentSumD""",
)
_define_all(
    "pooling",
    names="""MaxPool=MaxPoolV3 MaxPoolWithArgmax=MaxPoolWithArgmaxV1 MaxPoolGrad MaxPool3D
    AvgPool=AveragePool=AvgPoolV2 Pooling GlobalAveragePool GlobalMaxPool""",
)
_define_all(
    "activation",
    names="""ReLU=Relu ReLU6=Relu6 LeakyRelu PReLU=PRelu GeLU=Gelu Sigmoid Tanh Elu Softplus
    HardSigmoid=HSigmoid HardSwish=HSwish Clip=ClipByValue FastGeLU=FastGelu SiLU=Swish Mish
    Selu=SeLU Softsign ReluGrad ReLU6Grad=Relu6Grad SigmoidGrad TanhGrad GeLUGrad=GeluGrad""",
)
_define_all(
    "elementwise",
    names="""Add=AddV2=TensorAdd AddExt Sub Mul RealDiv=Div Pow Power AddN=Sum Eltwise BiasAdd
    BiasAddGrad Maximum=Max Minimum=Min Mod FloorDiv SquaredDifference Erf Sqrt Rsqrt Square Exp
    Log Neg Abs Sin Cos Sinh Floor Ceil Reciprocal Equal NotEqual Less Greater
    LessEqual=LessOrEqual GreaterEqual=GreaterOrEqual LogicalAnd=And LogicalOr=Or LogicalNot=Not
    Select=Where=SelectV2 MaskedFill AscendQuant AscendDequant AscendRequant SubExt Muls Adds
    FloorMod Log1p Sign Cosh Round IsFinite IsNan=IsNaN IsInf DropoutDoMask=DropOutDoMask
    DivNoNan FusedMulAdd""",
)
_define_all(
    "reduction",
    names="""ReduceSum=ReduceSumD ReduceMean=ReduceMeanD ReduceMax=ReduceMaxD ReduceMin=ReduceMinD
    ReduceProd=ReduceProdD ReduceAll=ReduceAllD ReduceAny=ReduceAnyD SumExt MeanExt
    ArgMax=ArgMaxD=ArgMaxV2=Argmax ArgMin=ArgMinD=Argmin CumSum=Cumsum TopK=TopKV2""",
)
_define_all(
    "movement",
    names="""Concat=ConcatD=ConcatV2=ConcatV2D Split=SplitD SplitV=SplitVD Slice=SliceD
    StridedSlice=StridedSliceD Transpose=TransposeD Gather=GatherV2=GatherV2D Pad=PadD=PadV3
    StridedSliceV2
    Tile=TileD Pack=Stack Expand=BroadcastTo=BroadcastToD Resize=Upsample
    ResizeBilinear=ResizeBilinearV2=ResizeBilinearV2D
    ResizeNearestNeighbor=ResizeNearestNeighborV2=ResizeNearestNeighborV2D Identity
    IdentityN StopGradient Unpack=Unstack GatherNd=GatherND ReverseV2 NonZero Unique""",
)
_define_all("movement", names="Shape=TensorShape=DynamicShape Size Rank")
_define_all("other", names="Aipp BatchMultiClassNonMaxSuppression CastLike")
_define_all(
    "movement", "reshape", names="Reshape Flatten=FlattenV2 Squeeze Unsqueeze=ExpandDims ReFormat"
)
_define_all("movement", "side-effect", names="TensorMove MemcpyAsync=MemCpyAsync")
_define_all("conversion", names="TransData TransDataRNN Cast Translate Four2Five Five2Four")
_define_all(
    "state",
    "side-effect",
    "in-place",
    names="""Assign AssignAdd AssignSub ApplyMomentum=ApplyMomentumD ApplyGradientDescent
    Adam=ApplyAdam=ApplyAdamD ScatterAdd ScatterUpdate ScatterNdAdd""",
)
_define_all(
    "state",
    "side-effect",
    "communication",
    names="""AllReduce=HcomAllReduce AllGather=HcomAllGather Broadcast=HcomBroadcast
    ReduceScatter=HcomReduceScatter Send=HcomSend Receive=HcomReceive""",
)
_define_all(
    "other",
    "side-effect",
    names="""Dropout DropoutGenMask=DropOutGenMask RandomUniform RandomUniformLike RandomNormal
    RandomNormalLike StandardNormal=RandomStandardNormal UniformReal UniformInt TruncatedNormal
    Bernoulli Multinomial StackPush StackPop Print Assert""",
)
_define_all(
    "control",
    "virtual",
    names="""If=StatelessIf Case While=StatelessWhile For Loop Scan SequenceMap
    PartitionedCall=StatefulPartitionedCall Call Partial Switch=RefSwitch SwitchLayer
    Merge=RefMerge Enter=RefEnter Exit=RefExit NextIteration=RefNextIteration LoopCond NoOp
    Recv StreamActive StreamSwitch AtomicAddrClean""",
)
_define_all(
    "plumbing",
    "virtual",
    names="""MakeTuple=make_tuple=MakeList=make_list=RealMakeTuple
    TupleGetItem=tuple_getitem=ListGetItem=list_getitem=RealTupleGetItem Depend Load
    ListToTuple Cond EnvironGet
    UpdateState StateSetItem GetRefKey GetRefValue GetRefOrigin DType
    ScalarSummary TensorSummary ImageSummary HistogramSummary""",
)

# Traits that cut across the families. Those about values are set with the rules, in values.py.
amend("Data Variable Const GetNext", "source")
amend("Depend Load TupleGetItem GetRefKey GetRefValue GetRefOrigin", "forwards")
amend("Add Mul Maximum Minimum Equal NotEqual LogicalAnd LogicalOr", "commutative")
amend("Concat Pack AddN", "reads-tuple")
amend("While For Loop Scan SequenceMap", "loop")
amend("If Case", "branch")
amend("If Case While For PartitionedCall", "structured")
amend("NextIteration", "back-edge")
amend("Resize Range OneHot Fill", "float-arguments")
amend("Conv2DBackpropInput Conv2DBackpropFilter", "reversed-in-ge")
amend("Send Receive StackPush StackPop", "fixed-dtypes")
amend("BasicLSTMCellWeightGrad", "refreshes-shape")

# Operand roles, where they are not the family's default.
_WEIGHTED = ("data", "filter", "bias", "fused")
amend("Conv2D Conv3D DepthwiseConv2D Deconvolution", operands=_WEIGHTED)
amend("MatMul BatchMatMul MatMulExt FullyConnection", operands=_WEIGHTED)
amend("Conv2DTranspose Conv2DBackpropInput", operands=("sizes", *_WEIGHTED))
amend("Conv2DBackpropFilter", operands=("sizes", "data", "data", "bias", "fused"))
amend("Dense", operands=("data", "filter", "bias"))
amend("BiasAdd", operands=("data", "bias"))
amend("BatchNorm BNInfer BNInference InstanceNorm Scale PReLU", operands=("data", "per-channel"))
amend("Gather", operands=("data", "indices", "argument"))
amend("Concat", operands=("axis", "data"))
amend("Split", operands=("axis", "data", "argument"))
amend("Pack ReluGrad ReLU6Grad SigmoidGrad TanhGrad GeLUGrad", operands=("data",))
amend(
    "Cast Dropout Softmax LogSoftmax LRN MaxPool MaxPoolWithArgmax", operands=("data", "argument")
)

# Related ops.
for _name in ("TransData", "TransDataRNN", "Cast", "Transpose"):
    amend(_name, inverse=_name)
amend("Four2Five", inverse="Five2Four")
amend("Five2Four", inverse="Four2Five")
amend("Conv2D", in_3d="Conv3D")
amend("MaxPool", in_3d="MaxPool3D")
amend("MatMul", batched="BatchMatMul")
