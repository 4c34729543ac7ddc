"""The shape rules of GE's and MindSpore's operators."""

import random
import re

import numpy as np
import pytest

import passlens
from passlens.ops import lookup
from tests.vendor_ops import WITH_DYNAMIC_FORMATS, WITH_KERNELS, WITH_SIGNATURES


def graph_of(call, outputs=1, dialect="ge"):
    """`Op(f32[2,3], i32[2]=[1,0]) {attrs}`: each operand is an input, or with `=` a constant."""
    lines = [f"graph g dialect={dialect}"]

    def declared(match):
        name, port, value = f"in{len(lines)}", match[1], match[2]
        node = f"Const() -> <{port}> value={value}" if value else f"Data() -> <{port}>"
        lines.append(f"{name} = {node}")
        return name

    call = re.sub(r"(\w+\[[-\d,]*\](?: [A-Z]+)?)(?:=(\[[^]]*\]|[-\w.]+))?", declared, call)
    return passlens.from_text("\n".join([*lines, f"y = {call} -> {', '.join(['<?>'] * outputs)}"]))


def shapes_of(call, outputs=1, dialect="ge"):
    """The outputs' shapes, or the message of the failure."""
    run = passlens.run(graph_of(call, outputs, dialect), passes="infer-shapes")
    error = run.finish().summary.error
    return error.message if error else [list(port.shape) for port in run.graph["y"].outputs]


X, V, W = "f32[2,4,9,9]", "f32[4]", "f32[6,4,3,3]"
SAME, VECTOR = [2, 4, 9, 9], [4]
GE = {
    f"Conv2D({X}, {W}) {{strides=[1,1,2,2], pads=[1,1,0,0]}}": [[2, 6, 5, 4]],
    f"Conv2D({X}, {W}) {{data_format=NHWC, dilations=[1,1,2,1]}}": [[2, 6, 5, 7]],
    f"Conv2D({X}, f32[6,2,3,3]) {{groups=2}}": [[2, 6, 7, 7]],
    "Conv2D(f32[2,9,8,4] NHWC, f32[3,3,4,6] HWCN) {strides=[1,2,2,1], padding=SAME}": [[2, 5, 4, 6]],
    f"Conv2D(f32[-1,4,-1,9], {W})": [[-1, 6, -1, 7]],
    "Conv3D(f32[1,4,5,9,9], f32[6,4,2,3,3])": [[1, 6, 4, 7, 7]],
    f"DepthwiseConv2D({X}, f32[3,3,4,2] HWCN)": [[2, 8, 7, 7]],
    f"Conv2DBackpropInput(i32[4]=[2,4,9,9], {W}, f32[2,6,7,7])": [SAME],
    f"Conv2DBackpropFilter({X}, i32[4]=[6,4,3,3], f32[2,6,7,7])": [[6, 4, 3, 3]],
    f"Deconvolution(f32[2,6,4,4], {W}) {{strides=[2,2]}}": [SAME],
    f"MaxPool({X}) {{ksize=[1,1,2,2], strides=[1,1,2,2], padding=VALID}}": [[2, 4, 4, 4]],
    f"Pooling({X}) {{window=[2,2], stride=[2,2]}}": [[2, 4, 5, 5]],
    f"MaxPoolWithArgmax({X}) {{ksize=3}}": [[2, 4, 7, 7]] * 2,
    f"ResizeBilinearV2({X}, i32[2]=[5,6])": [[2, 4, 5, 6]],
    "BatchMatMulV2(f32[5,1,3,2], f32[7,4,3]) {adj_x1=true, adj_x2=true}": [[5, 7, 2, 4]],
    f"FullyConnection({X}, f32[10,4,9,9])": [[2, 10]],
    "DynamicRNN(f32[7,2,5], f32[8,12], f32[12])": [[7, 2, 3]] * 8,
    "DynamicGRUV2(f32[7,2,5], f32[5,9], f32[3,9])": [[7, 2, 3]] * 6,
    f"BatchNorm({X}, {V}, {V})": [SAME, *[VECTOR] * 4],
    f"BatchNormGrad({X}, {X}, {V})": [SAME, VECTOR, VECTOR],
    f"BNTrainingReduce({X})": [VECTOR] * 2,
    f"BNTrainingUpdateV2({X}, {V}, {V}, {V}, {V})": [SAME, VECTOR, VECTOR],
    f"BNTrainingUpdateGrad({X}, {X}, {V}, {V})": [VECTOR] * 2,
    f"LayerNorm({X}, f32[9], f32[9]) {{begin_norm_axis=-1}}": [SAME, [2, 4, 9, 1], [2, 4, 9, 1]],
    f"LayerNormBetaGammaBackpropV2({X}, {X}) {{shape_gamma=[9]}}": [[9], [9]],
    "SoftmaxCrossEntropyWithLogits(f32[2,5], f32[2,5])": [[2], [2, 5]],
    f"KLDivLoss({X}, {X}) {{reduction=none}}": [SAME],
    f"BinaryCrossEntropy({X}, {X}) {{reduction=mean}}": [[]],
    f"PReluGrad({X}, {X}, {V})": [SAME, VECTOR],
    f"BiasAddGrad({X})": [VECTOR],
    "FusedMulAdd(f32[3,1], f32[], f32[5])": [[3, 5]],
    "Add(f32[-1,1,-1], f32[3,5])": [[-1, 3, 5]],
    "Select(bool[2], f32[2,3], f32[2,3])": [[2, 3]],
    f"ReduceMean({X}, i32[2])": [[-1, -1]],
    f"ArgMaxV2({X}, i32[]=1)": [[2, 9, 9]],
    f"TopKV2({X}, i32[]=3)": [[2, 4, 9, 3]] * 2,
    f"Reshape({X}, i32[3]=[0,-1,3])": [[2, 108, 3]],
    f"Reshape({X}, i32[2])": [[-1, -1]],
    f"FlattenV2({X}) {{axis=1, end_axis=2}}": [[2, 36, 9]],
    f"ConfusionTransposeD({X}) {{shape=[8,81], perm=[1,0]}}": [[81, 8]],
    f"ConcatV2({X}, {X}, i32[]=-1)": [[2, 4, 9, 18]],
    f"Concat(i32[]=1, {X}, {X})": [[2, 8, 9, 9]],
    f"Split(i32[]=1, {X}) {{num_split=2}}": [[2, 2, 9, 9]] * 2,
    f"SplitV({X}, i32[2]=[-1,2], i32[]=2)": [[2, 4, 7, 9], [2, 4, 2, 9]],
    f"Slice({X}, i32[4]=[0,1,2,3], i32[4]=[1,2,-1,4])": [[1, 2, 7, 4]],
    "GatherNd(f32[5,6,7], i32[3,2])": [[3, 7]],
    "GatherV2(f32[5,6,7], i32[5,3], i32[]=2) {batch_dims=1}": [[5, 6, 3]],
    "UnsortedSegmentSum(f32[5,6,7], i32[5,6], i32[]=3)": [[3, 7]],
    "OneHot(i32[5], i32[]=3, f32[], f32[]) {axis=0}": [[3, 5]],
    "Range(i32[]=9, i32[]=2, i32[]=-3)": [[3]],
    "DropOutGenMask(i64[2]=[3,50], f32[])": [[32]],
    "HcomAllGather(f32[2,3]) {rank_size=8}": [[16, 3]],
}  # fmt: skip
MINDSPORE = {
    f"Conv2D({X}, {W}) {{stride=[1,1,2,2], pad_mode=1}}": [[2, 6, 5, 5]],
    f"Conv2DBackpropInput(f32[2,6,7,7], {W}, i64[4]=[2,4,9,9])": [SAME],
    "MatMul(f32[3,2], f32[4,3], bool[]=true, bool[]=true)": [[2, 4]],
    "Dense(f32[2,3], f32[5,3])": [[2, 5]],
    f"ReduceSum({X}, i64[2]=[2,3], bool[]=true)": [[2, 4, 1, 1]],
    "BroadcastTo(f32[3,1]) {shape=[2,-1,4]}": [[2, 3, 4]],
    "PadV3(f32[2,3], i64[2]=[1,2])": [[2, 6]],
    "NonZero(f32[2,3])": [[-1, 2]],
    "SparseSoftmaxCrossEntropyWithLogits(f32[2,5], i32[2])": [[]],
}


@pytest.mark.parametrize(
    ("dialect", "call", "shapes"),
    [
        *[("ge", *case) for case in GE.items()],
        *[("mindspore", *case) for case in MINDSPORE.items()],
    ],
)
def test_a_rule(dialect, call, shapes):
    assert shapes_of(call, len(shapes), dialect) == shapes


@pytest.mark.parametrize(
    ("call", "cause"),
    [
        (f"Conv2D({X}, f32[6,5,3,3])", "the channels of the data and the filter differ: 4 and 5"),
        (f"Conv2D({X}, f32[6,4,11,3])", "a window of 11 does not fit into 9 along H"),
        (f"Conv2D({X}, {W}) {{strides=[0,0]}}", "positive numbers"),
        (f"Conv2D(f32[4,9], {W})", "must have 4 dims, not 2"),
        (f"BiasAdd({X}, f32[5])", "the channels and the bias differ"),
        ("Add(f32[2,3], f32[2])", "[2,3] and [2] do not broadcast"),
        ("Reshape(f32[2,3], i32[2]=[4,-1])", "6 elements do not fill"),
        ("Transpose(f32[2,3], i32[2]=[0,0])", "is no order of 2 axes"),
        ("ConcatD(f32[2,3], f32[2,4]) {concat_dim=0}", "on axis 1 differ: 3 and 4"),
        ("Squeeze(f32[2,3]) {axis=[0]}", "axis 0 has size 2"),
        ("ReduceSumD(f32[2,3]) {axes=[2]}", "axis 2 is out of range"),
        ("ReduceSumD(f32[2,3]) {axes=[last]}", "its axes must be"),
    ],
)
def test_inputs_that_do_not_fit(call, cause):
    assert cause in shapes_of(call)


def tensor(values):
    return f"i32[{len(values)}]={list(values)}"


def numpy_cases(generator):
    """Each call, with what NumPy makes of the same."""
    pick = generator.randint
    array = np.zeros([pick(1, 4) for _ in range(pick(1, 4))])
    rank, x = array.ndim, f"f32{list(array.shape)}".replace(" ", "")
    axis, order = pick(-rank, rank - 1), generator.sample(range(rank), rank)
    axes, keeps = order[: pick(1, rank)], pick(0, 1)
    pads, times = [pick(0, 2) for _ in range(2 * rank)], [pick(1, 3) for _ in range(rank)]
    yield f"Transpose({x}, {tensor(order)})", array.transpose(order)
    yield (
        f"ReduceMax({x}, {tensor(axes)}) {{keep_dims={keeps}}}",
        array.max(tuple(axes), None, keeps),
    )
    yield f"Pad({x}, {tensor(pads)})", np.pad(array, np.reshape(pads, (rank, 2)))
    yield f"Tile({x}, {tensor(times)})", np.tile(array, times)
    yield f"Pack({x}, {x}) {{axis={axis}}}", np.stack([array] * 2, axis)
    yield f"ExpandDims({x}, i32[]={axis})", np.expand_dims(array, axis)
    yield f"GatherV2({x}, i32[2,3], i32[]={axis})", array.take(np.zeros((2, 3), int), axis)

    entries = [slice(pick(-5, 5), pick(-5, 5), generator.choice([1, 2, -1])) for _ in axes]
    bounds = [tensor([getattr(each, key) for each in entries]) for key in ("start", "stop", "step")]
    at, masks = pick(0, len(entries) - 1), {"ellipsis": ..., "new_axis": None}
    masks["begin"] = slice(None, entries[at].stop, entries[at].step)
    masks["end"] = slice(entries[at].start, None, entries[at].step)
    if -array.shape[at] <= entries[at].start < array.shape[at]:
        masks["shrink_axis"] = entries[at].start
    for mask, entry in masks.items():
        call = f"StridedSlice({x}, {', '.join(bounds)}) {{{mask}_mask={1 << at}}}"
        yield call, array[(*entries[:at], entry, *entries[at + 1 :])]


@pytest.mark.parametrize("seed", range(25))
def test_rules_agree_with_numpy(seed):
    for call, array in numpy_cases(random.Random(seed)):
        assert shapes_of(call) == [list(array.shape)], call


NONSENSE = ["word", "[word]", "[]", "[[1],[2,3]]", "-7", "0", "1.5", '"inf"', "{a=1}", "[1,null]"]
OPERANDS = ["f32[]", "f32[0]", "f32[-2]", "i32[1]=[-9]", "f32[]=1.5", 'f32[]="nan"', "_", X]


def test_a_senseless_node_fails_with_a_reason_and_no_traceback():
    generator, failures = random.Random(0), 0
    for dialect, cases in (("ge", GE), ("mindspore", MINDSPORE)):
        for call in cases:
            parts = [
                *re.finditer(
                    r"(?<==)(\[[^]]*\]|\w+)(?=, \w+=|})|\w+\[[^]]*\](=\[[^]]*\]|=[-\w]+| [A-Z]+)?",
                    call,
                )
            ]
            for part in generator.choices(parts, k=ROUNDS):
                other = generator.choice(NONSENSE if part[1] else OPERANDS).replace('"nan"', "nan")
                broken = call[: part.start()] + other + call[part.end() :]
                trace = passlens.run(graph_of(broken, 1, dialect), passes=INFERENCE).finish()
                assert not any("traceback" in step.reason.facts for step in trace.steps), broken
                failures += trace.summary.status == "failed"
    assert failures > 100


ROUNDS = 12
INFERENCE = "infer-shapes+fold-constants+infer-value-ranges"


def test_every_op_of_the_vendors_tables_has_a_rule():
    listed = (WITH_KERNELS + WITH_SIGNATURES + WITH_DYNAMIC_FORMATS).split()
    assert [op for op in listed if lookup(op).shape_rule is None] == []
