"""Seeded one-node ONNX models: windows, resizing, slicing and padding."""

import numpy as np
import onnx
import onnxruntime
from onnx import TensorProto, helper, numpy_helper

from benchmarks.numerics import session_for

FAR = 2**63 - 1


def model_of(op, opset, shape, operands, attrs):
    """`operands` follow the input `x`. Each is an array, or None if it is left out."""
    names = ["" if each is None else f"k{at}" for at, each in enumerate(operands)]
    weights = [numpy_helper.from_array(a, n) for n, a in zip(names, operands, strict=True) if n]
    graph = helper.make_graph(
        [helper.make_node(op, ["x", *names], ["y"], **attrs)],
        op,
        [helper.make_tensor_value_info("x", TensorProto.FLOAT, shape)],
        [helper.make_tensor_value_info("y", TensorProto.FLOAT, None)],
        weights,
    )
    return helper.make_model(graph, ir_version=10, opset_imports=[helper.make_opsetid("", opset)])


def _runs(opset):
    try:
        return bool(session_for(model_of("Relu", opset, [1], [], {})))
    except onnxruntime.capi.onnxruntime_pybind11_state.Fail:
        return False


NEWEST = next(filter(_runs, range(onnx.defs.onnx_opset_version(), 0, -1)))


def _ints(random, low, high, count):
    return [random.randint(low, high) for _ in range(count)]


def _floats(random, *shape):
    return np.random.default_rng(random.randrange(99)).uniform(-1, 1, shape).astype("f")


def _window(random, has_dilations):
    rank = random.choice([1, 2, 2, 3])
    window = _ints(random, 1, 4, rank)
    attrs = {"kernel_shape": window, "strides": _ints(random, 1, 4, rank)}
    if has_dilations and random.random() < 0.4:
        attrs["dilations"] = _ints(random, 1, 3, rank)
    if mode := random.choice(["", "", "", "VALID", "SAME_UPPER", "SAME_LOWER"]):
        attrs["auto_pad"] = mode
    else:
        attrs["pads"] = [random.randrange(size) for size in window * 2]
    return _ints(random, 2, 12, rank), attrs


def convolution(random, opset):
    sizes, attrs = _window(random, True)
    groups, reads, makes = _ints(random, 1, 3, 3)
    weight = _floats(random, groups * makes, reads, *attrs["kernel_shape"])
    operands = [weight, _floats(random, groups * makes)][: random.randint(1, 2)]
    return "Conv", [2, groups * reads, *sizes], operands, attrs | {"group": groups}


def transposed_convolution(random, opset):
    sizes, attrs = _window(random, True)
    groups, reads, makes = _ints(random, 1, 3, 3)
    if random.random() < 0.4:
        attrs["output_padding"] = [random.randrange(stride) for stride in attrs["strides"]]
    if random.random() < 0.2:
        attrs.pop("pads", None)
        pairs = zip(sizes, attrs["strides"], strict=True)
        attrs["output_shape"] = [size * stride - random.randint(0, 1) for size, stride in pairs]
    weight = _floats(random, groups * reads, makes, *attrs["kernel_shape"])
    operands = [weight, _floats(random, groups * makes)][: random.randint(1, 2)]
    return "ConvTranspose", [2, groups * reads, *sizes], operands, attrs | {"group": groups}


def pool(random, opset):
    op = random.choice(["MaxPool", "AveragePool", "LpPool"])
    known = onnx.defs.get_schema(op, opset).attributes
    sizes, attrs = _window(random, "dilations" in known)
    attrs |= {
        key: random.randint(0, 1) for key in ("ceil_mode", "count_include_pad") if key in known
    }
    return op, [1, 2, *sizes], [], attrs


def resize(random, opset):
    shape = [1, 2, *[random.choice([3, 5, 7, 10, 13, 20, 30, 50]) for _ in range(2)]]
    factors = [random.choice([random.randint(4, 30) / 10, 1 / 3, 2 / 3, 5 / 3]) for _ in range(2)]
    attrs = {"mode": random.choice(["nearest", "linear"])}
    if opset < 11:
        scales = np.array([1, 1, *[max(by, opset == 9) for by in factors]], "f")
        return "Upsample" if opset == 9 else "Resize", shape, [scales], attrs
    mappings = ["half_pixel", "asymmetric", "align_corners", "pytorch_half_pixel"]
    attrs["coordinate_transformation_mode"] = random.choice(mappings)
    attrs["nearest_mode"] = random.choice(
        ["floor", "ceil", "round_prefer_floor", "round_prefer_ceil"]
    )
    outer, sizes = shape[:2], _ints(random, 1, 30, 2)
    if opset >= 18 and random.random() < 0.5:
        attrs["axes"], outer = random.choice([[2, 3], [3, 2]]), []
    unused = np.zeros(0, "f") if opset < 13 else None
    if random.random() < 0.6:
        return "Resize", shape, [unused, np.array([1] * len(outer) + factors, "f")], attrs
    if not outer:
        attrs["keep_aspect_ratio_policy"] = random.choice(["stretch", "not_larger", "not_smaller"])
    return "Resize", shape, [unused, unused, np.array(outer + sizes)], attrs


def slicing(random, opset):
    shape = _ints(random, 1, 7, rank := random.randint(1, 4))
    axes = random.sample(range(rank), random.randint(1, rank))
    starts, ends = (
        [random.choice([*range(-9, 10), FAR, -FAR, 2**31 - 1]) for _ in axes] for _ in "se"
    )
    if opset == 9:
        return "Slice", shape, [], {"starts": starts, "ends": ends, "axes": axes}
    axes = [axis - rank * (opset > 10 and random.random() < 0.3) for axis in axes]
    steps = [random.choice([1, 1, 2, 3, -1, -2, -3]) for _ in axes]
    return "Slice", shape, [*map(np.array, (starts, ends, axes, steps))], {}


def padding(random, opset):
    shape = _ints(random, 4, 7, rank := random.randint(1, 4))
    attrs = {"mode": random.choice(["constant", "edge", "reflect", *["wrap"] * (opset >= 19)])}
    axes = random.sample(range(-rank, 0), random.randint(1, rank)) if opset >= 18 else []
    pads = _ints(random, -1, 2, 2 * (len(axes) or rank))
    if opset < 11:
        return "Pad", shape, [], attrs | {"pads": pads, "value": 0.5}
    return "Pad", shape, [np.array(pads), np.array(0.5, "f"), *[np.array(axes)] * bool(axes)], attrs


KINDS = [convolution, transposed_convolution, pool, resize, slicing, padding]
