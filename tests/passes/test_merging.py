"""GE's insertion chains and merging passes. Each run is held to the numeric check."""

import random

import numpy as np
import pytest

import passlens
from passlens.conversions.chains import reshapes_in_place
from passlens.conversions.cost import edge_cost, run_time_cost
from passlens.conversions.strategy import Strategy
from passlens.ir import Port
from passlens.ir.packing import pack
from passlens.targets.loader import load_target
from passlens.transforms.pipelines import pipeline_named
from tests.conversions.test_rules import two_kernels
from tests.passes.outcomes import checked_run, codes, ops_between, warning_codes
from tests.shared_files import shared

MAP = "[1,32,4,4]"
GE = pipeline_named("ge").passes
FROM_INSERTION = GE[GE.index("insert-conversions") :]


def line(port, *links, is_converted=True):
    """A graph in which the ops `links` lead from an input to the output.

    Each reads `_`, as its producer gives it, or else in the plain format.
    """
    rows = [f"n0 = Data() -> <{port}>"]
    for at, link in enumerate([*links, "NetOutput(_)"]):
        name = f"n{at + 1}" if at < len(links) else "out"
        edge = f"n{at}<{port}>" if is_converted else f"n{at}"
        rows.append(f"{name} = {link.replace('_', edge, 1)}")
        port = link.rpartition("<")[2].removesuffix(">")
    return "\n".join(rows)


def cast(port):
    dtype = passlens.from_text(f"x = Data() -> <{port}>")["x"].outputs[0].dtype
    return f"Cast(_) {{dst_type={dtype}}} -> <{port}>"


def inserted(have, want, **options):
    run = checked_run(two_kernels(have, want), "insert-conversions", **options)
    return ops_between(run.graph, "a", "b")


def side(format, dtype="float16", shape=(2, 32, 3, 5), origin=None, **fields):
    return Port("float32", shape, origin).laid_out(format, dtype, **fields)


@pytest.mark.parametrize(
    ("origin", "shape", "source", "target", "there", "back"),
    [
        ("NCHW", (2, 32, 3, 5), "NCHW", "NC1HWC0", "T", "T"),
        ("NCHW", (2, 32, 3, 5), "NHWC", "NC1HWC0", "T", "T"),
        ("NCHW", (20, 3, 5), "NCHW", "NC1HWC0", "UT", "TS"),
        ("HWCN", (3, 5, 32, 2), "HWCN", "FRACTAL_Z", "T", "T"),
        ("NHWC", (2, 3, 5, 32), "NHWC", "FRACTAL_Z", "PT", "TP"),
        ("HWCN", (3, 5, 32, 2), "HWCN", "NC1HWC0", "PT", "TP"),
        ("NCHW", (2, 32, 3, 5), "NCHW", "C1HWNCoC0", "PT", "TP"),
        ("ND", (20, 30), "ND", "FRACTAL_NZ", "T", "T"),
        ("NCHW", (2, 32, 3, 5), "NCHW", "FRACTAL_NZ", "FT", "TF"),
        ("NCDHW", (2, 32, 2, 3, 5), "NCDHW", "NDC1HWC0", "T", "T"),
        ("NCHW", (2, 32, 3, 5), "NCHW", "NHWC", "P", "P"),
        ("NCHW", (2, 32, 3, 5), "NHWC", "HWCN", "P", "P"),
        ("NCHW", (2, 32, 3, 5), "NC1HWC0", "FRACTAL_NZ", "TT", "TT"),
        ("NCHW", (2, 32, 3, 5), "NC1HWC0", "FRACTAL_Z", "TT", "TT"),
    ],
)
def test_the_chain_between_two_formats(origin, shape, source, target, there, back):
    names = {"T": "TransData", "P": "Transpose", "F": "ReFormat"}
    names |= {"U": "UnsqueezeV2", "S": "SqueezeV2"}
    one, other = (side(format, "float32", shape, origin) for format in (source, target))
    assert inserted(one, other) == " ".join(map(names.get, there))
    assert inserted(other, one) == " ".join(map(names.get, back))


def test_a_depthwise_filter_goes_through_hwcn():
    shape = (32, 1, 3, 3)
    packed = side("FRACTAL_Z", shape=shape, groups=32)
    assert inserted(side("NCHW", shape=shape), packed) == "Transpose TransData"


@pytest.mark.parametrize(
    ("have", "want", "ops"),
    [
        (side("NCHW"), side("NC1HWC0", "float32", c0=8), "Cast TransData"),
        (side("NC1HWC0"), side("NC1HWC0", "float32", c0=8), "Cast TransData TransData"),
        (side("NCHW", "int8"), side("NC1HWC0"), "Cast TransData"),
        (side("NC1HWC0"), side("NCHW", "int8"), "TransData Cast"),
        (side("NC1HWC0", "float32"), side("NCHW"), "Cast TransData"),
        (side("NC1HWC0", "float32", c0=8), side("NC1HWC0"), "TransData TransData Cast"),
        (side("NCHW", "bfloat16"), side("NC1HWC0"), "Cast TransData"),
        (side("NC1HWC0", "bfloat16"), side("NCHW"), "TransData Cast"),
        (side("NCHW"), side("NC1HWC0", "float32"), "TransData Cast"),
    ],
)
def test_the_five_rules_for_the_position_of_the_cast(have, want, ops):
    assert inserted(have, want) == ops


@pytest.mark.parametrize(
    ("options", "ops"), [("", "Cast TransData"), ("{cast-weights-last=true}", "TransData Cast")]
)
def test_a_weight_is_cast_like_any_tensor_except_in_2020(options, ops):
    text = "w = Const() -> <f32[8,8]> fill=2\nop = Relu(w<@ f16 FRACTAL_NZ>) -> <f32[8,8]>"
    assert ops_between(checked_run(text, f"insert-conversions{options}").graph, "w", "op") == ops


PACKED = "TransData(_) -> <{}[1,32,4,4] @ NC1HWC0>"
F16, F32, I32 = f"f16{MAP}", f"f32{MAP}", f"i32{MAP}"
UNPACKED = f"TransData(_) -> <{F16}>"
NHWC = (
    "f16[1,4,4,32] NHWC",
    f"Transpose(_) {{perm=[0,3,1,2]}} -> <{F16} NCHW>",
    PACKED.format("f16"),
)
FLAT = "Reshape(_) {shape=[1,512]} -> <f16[1,512]>"


def around_reshape(old, new):
    return line(
        f"f16{old} @ NC1HWC0",
        f"TransData(_) -> <f16{old}>",
        f"Reshape(_) {{shape={new}}} -> <f16{new}>",
        f"TransData(_) -> <f16{new} @ NC1HWC0>",
    )


REWRITES = [
    (
        "swap-cast-transdata SwitchTransDataAndCast",
        line(F16, cast(F32), PACKED.format("f32")),
        "TransData Cast",
    ),
    (
        "swap-cast-transdata SwitchTransDataAndCast",
        line(f"{I32} @ NC1HWC0", f"TransData(_) -> <{I32}>", cast(F32)),
        "Cast TransData",
    ),
    (
        "rebuild-chains TransOpWithoutReshapeFusionPass",
        line(f"{F16} @ NC1HWC0", UNPACKED, cast(F32), PACKED.format("f32")),
        "Cast",
    ),
    ("rebuild-chains TransOpWithoutReshapeFusionPass", line(I32, cast(F32), cast(F16)), "Cast"),
    ("remove-casts CastRemovePass", line(F32, cast(F16), FLAT, cast("f32[1,512]")), "Reshape"),
    ("merge-transposes TransposeTransDataPass", line(*NHWC), "TransData"),
    (
        "merge-transposes UnchangedTransposeRemovePass",
        line("f16[1,8,1,4]", "Transpose(_) {perm=[2,1,3,0]} -> <f16[1,8,4,1]>"),
        "Reshape",
    ),
    ("remove-reshapes ReshapeRemovePass", line(F16, f"ReFormat(_) -> <{F16} @ ND>"), ""),
    ("remove-reshapes ReshapeRemovePass", around_reshape([1, 20, 4, 4], [1, 20, 2, 8]), "Reshape"),
    (
        "remove-reshapes TransOpSymmetryEliminationPass",
        around_reshape([1, 32, 4, 4], [2, 16, 16, 1]),
        "Reshape",
    ),
    (
        "eliminate-redundant{rules=ge} TransOpSymmetryEliminationPass",
        line(F16, cast(F32), cast(F16)),
        "",
    ),
]


@pytest.mark.parametrize(("names", "text", "ops"), REWRITES, ids=[row[0] for row in REWRITES])
def test_a_merge_and_its_switch(names, text, ops):
    name, vendor_name = names.split()
    assert ops_between(checked_run(text, f"{name},check-consistency").graph, "n0", "out") == ops
    off = checked_run(text, name, atc=f"--optimization_switch={vendor_name}:off").trace
    assert not off.steps
    assert "merging-off" in codes(off.declines)


@pytest.mark.parametrize(
    ("name", "text", "code"),
    [
        ("swap-cast-transdata", line(F32, cast(F16), PACKED.format("f16")), None),
        (
            "swap-cast-transdata",
            line(F16, cast(F32), PACKED.format("f32")) + "\nother = Relu(n1)",
            "chain-branches",
        ),
        (
            "swap-cast-transdata",
            line(F16, cast(f"i8{MAP}"), PACKED.format("i8")),
            "c0-depends-on-dtype",
        ),
        ("rebuild-chains", line(F32, cast(F16), PACKED.format("f16")), None),
        ("rebuild-chains", line("f16[-1]", cast("f32[-1]"), cast("f16[-1]")), "dynamic-chain"),
        (
            "remove-casts",
            line(F32, cast(F16), FLAT, cast("f32[1,512]")) + "\nother = Relu(n2)",
            "chain-branches",
        ),
        ("remove-casts", line(F32, cast(F16), f"Relu(_) -> <{F16}>", cast(F32)), None),
        ("merge-transposes", line(F16, "Transpose(_) {perm=[0,1,3,2]} -> <f16[1,32,4,4]>"), None),
        (
            "merge-transposes",
            line(*NHWC[:2], f"TransData(_) -> <{F16} @ C1HWNCoC0>"),
            "no-direct-transdata",
        ),
        ("remove-reshapes", around_reshape([1, 32, 4, 4], [1, 16, 8, 4]), "reshape-moves-blocks"),
        ("remove-reshapes", around_reshape([1, 16, 4, 4], [2, 8, 4, 4]), "reshape-moves-blocks"),
    ],
)
def test_what_must_not_change(name, text, code):
    trace = checked_run(text, name).trace
    assert not trace.steps
    assert codes(trace.declines) == ([code] if code else [])


@pytest.mark.parametrize("between", ["i32", "i64", "bool"])
def test_casts_that_truncate_or_make_a_bool_stay(between):
    run = checked_run(line(F32, cast(between + MAP), cast(F32)), FROM_INSERTION)
    assert ops_between(run.graph, "n0", "out") == "Cast Cast"
    assert "cast-changes-values" in codes(run.trace.declines)


def test_a_rounding_that_goes_is_a_warning():
    run = checked_run(line(F32, cast(F16), cast(F32)), FROM_INSERTION)
    assert ops_between(run.graph, "n0", "out") == ""
    assert "lossy-cast-removed" in warning_codes(run.trace)


def test_a_rebuilt_cast_is_still_the_models():
    text = line(I32, cast(F32), f"Relu(_<@ f16>) -> <{F32} @ f32>", is_converted=False)
    [row] = passlens.explain(checked_run(text, FROM_INSERTION)).conversions
    assert (row.node, row.change, row.code) == ("n1", "int32 > float16", "model-cast")


def test_conversions_are_shared_unless_that_is_switched_off():
    text = f"x = Data() -> <{F32}>\na = Relu(x<@ f16>) -> <{F32}>\nb = Tanh(x<@ f16>) -> <{F32}>"
    off = "--optimization_switch=TransOpBreadthFusionPass:off"
    assert checked_run(text, FROM_INSERTION).graph.cast_count == 1
    assert checked_run(text, FROM_INSERTION, atc=off).graph.cast_count == 2


def test_the_lowest_level_stops_merging_but_the_switch_for_all_fusions_does_not():
    text = line(F16, cast(F32), cast(F16))
    files = {"f.json": '{"Switch": {"GraphFusion": {"ALL": "off"}}}'}
    no_fusion = checked_run(
        text, FROM_INSERTION, atc="--fusion_switch_file=f.json", atc_files=files
    )
    assert no_fusion.graph.cast_count == 0
    lowest = checked_run(text, FROM_INSERTION, atc="--oo_level=O1")
    assert lowest.graph.cast_count == 2
    assert not lowest.trace.summary.warnings


def test_the_nodes_that_merging_leaves_in_an_onnx_graph_are_valid_onnx():
    text = "graph g dialect=onnx attrs={opsets={ai.onnx=17}}\n" + line(
        "i32[1,8,1,4]",
        "Transpose(_) {perm=[2,1,3,0]} -> <i32[1,8,4,1]>",
        "Cast(_) {to=1} -> <f32[1,8,4,1]>",
        "Cast(_) {to=10} -> <f16[1,8,4,1]>",
    )
    graph = checked_run(text, FROM_INSERTION).graph
    assert ops_between(graph, "n0", "out") == "Reshape Cast"
    assert graph.producer(graph["n1"], 1).constant.value == (1, 8, 4, 1)
    assert graph["n3"].attrs["to"] == 10


def test_explain_lists_a_transpose_that_does_a_conversion_alone():
    run = checked_run(two_kernels(side("NCHW", "float32"), side("NHWC", "float32")), FROM_INSERTION)
    explanation = passlens.explain(run)
    assert [row.op for row in explanation.conversions] == ["Transpose"]
    assert explanation.runtime_bytes == 2 * 4 * 2 * 32 * 3 * 5


@pytest.mark.samples
@pytest.mark.parametrize("model", ["cast", "castb"])
def test_a_model_that_truncates_or_binarises_keeps_its_result(model):
    graph = passlens.load(shared(f"findings/inputs/{model}.onnx"))
    run = checked_run(graph, GE, precision="keep")
    assert run.graph.cast_count == 2
    assert not run.trace.summary.warnings


@pytest.mark.samples
def test_a_reshape_of_h_and_w_between_convolutions_costs_nothing():
    graph = passlens.load(shared("findings/inputs/hw.onnx"))
    assert checked_run(graph, GE, precision="force-fp16").graph.transdata_count == 2


def test_a_reshape_counts_as_in_place_only_if_the_packed_bytes_are_equal():
    dims = [(n, c, h, 384 // (n * c * h)) for n in (1, 2) for c in (8, 16, 24, 32) for h in (1, 2)]
    data, found = np.arange(1, 385, dtype=np.float32), 0
    for old in dims:
        for new in dims:
            have, want = (side("NC1HWC0", "float32", shape) for shape in (old, new))
            if old != new and reshapes_in_place(have, want):
                found += 1
                one, other = pack(data.reshape(old), have), pack(data.reshape(new), want)
                assert one.tobytes() == other.tobytes(), (old, new)
    assert found > len(dims)


def random_side(rng, shape, origin):
    formats = ["NCHW", "NHWC", "HWCN", "NC1HWC0", "FRACTAL_Z", "FRACTAL_NZ"]
    dtype = rng.choice(["float16", "float32"])
    c0 = rng.choice([8, 16]) if dtype == "float32" else 16
    return side(rng.choice(formats), dtype, shape, origin, c0=c0)


@pytest.mark.parametrize("seed", range(60))
def test_any_edge_costs_what_the_passes_leave_on_it(seed):
    rng = random.Random(seed)
    shape = tuple(rng.choice([1, 3, 18]) for _ in range(4))
    origin = rng.choice(["NCHW", "NHWC"])
    have, want = (random_side(rng, shape, origin) for _ in range(2))
    run = checked_run(two_kernels(have, want), FROM_INSERTION, target="ascend910")
    price = edge_cost(Strategy.ON_MISMATCH, have, [want], load_target("ascend910"))
    assert run_time_cost(run.graph) == price


@pytest.mark.parametrize("seed", range(40))
def test_any_chain_of_casts_and_reshapes_keeps_its_numbers(seed):
    rng = random.Random(seed)
    dtype, shape, links = "f16", [1, 32, 4, 4], []
    for _ in range(6):
        kind = rng.choice(["cast", "cast", "reshape", "transpose", "op"])
        if kind == "cast":
            dtype = rng.choice([each for each in ("f16", "f32", "i32") if each != dtype])
            links.append(cast(f"{dtype}{shape}"))
        elif kind == "reshape":
            shape = rng.choice([[1, 32, 4, 4], [1, 32, 1, 16], [2, 16, 8, 2], [1, 8, 8, 8]])
            links.append(f"Reshape(_) {{shape={shape}}} -> <{dtype}{shape}>")
        elif kind == "transpose":
            perm = rng.sample(range(4), 4)
            shape = [shape[axis] for axis in perm]
            links.append(f"Transpose(_) {{perm={perm}}} -> <{dtype}{shape}>")
        else:
            links.append(f"Neg(_<@ NC1HWC0>) -> <{dtype}{shape} @ NC1HWC0>")
    text = line(f"{F16} @ NC1HWC0", *links, is_converted=False)
    merged, unmerged = checked_run(text, FROM_INSERTION), checked_run(text, "insert-conversions")
    assert merged.graph.transdata_count <= unmerged.graph.transdata_count
    assert merged.graph.cast_count <= unmerged.graph.cast_count
