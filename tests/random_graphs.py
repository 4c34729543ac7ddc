"""Seeded random graphs, in the text form, whose ops pull in different directions."""

import random

from passlens import from_text

CHANNELS = (3, 8, 16, 32)


def random_graph(seed, size=12):
    rng = random.Random(seed)
    lines, tensors = [], []

    def add(op, inputs, shape, attrs="", dtype="f32"):
        name = f"n{len(lines)}"
        fill = f" fill={rng.uniform(0.1, 1):.2f}" if op == "Const" else ""
        lines.append(f"{name} = {op}({', '.join(inputs)}) {attrs} -> <{dtype}{list(shape)}>{fill}")
        return name

    def weight(*shape):
        return add("Const", [], shape)

    shape = (2, rng.choice(CHANNELS), 4, 4)
    tensors.append((add("Data", [], shape), shape))
    for _ in range(size):
        x, shape = rng.choice(tensors[-3:])
        n, c, h, w = shape
        twin = rng.choice([name for name, other in tensors if other == shape])
        match rng.choice(
            ["conv", "conv", "unary", "binary", "pool", "concat", "dense", "norm", "cast", "depend"]
        ):
            case "conv":
                groups = rng.choice([1, 1, c])
                filters = c if groups > 1 else rng.choice(CHANNELS)
                attrs = f"{{groups={groups}, strides=[1,1,1,1], pads=[0,0,0,0]}}"
                shape = (n, filters, h, w)
                y = add("Conv2D", [x, weight(filters, c // groups, 1, 1)], shape, attrs)
            case "unary":
                y = add(rng.choice(["Relu", "Sigmoid", "Tanh", "Softmax"]), [x], shape)
            case "binary":
                y = add(rng.choice(["Add", "Mul", "Sub"]), [x, twin], shape)
            case "pool":
                y = add(
                    "MaxPool", [x], shape, "{ksize=[1,1,1,1], strides=[1,1,1,1], padding=VALID}"
                )
            case "concat":
                shape = (n, 2 * c, h, w)
                y = add("ConcatD", [x, twin], shape, "{concat_dim=1}")
            case "dense":
                y = add("BatchMatMul", [x, weight(w, w)], shape)
            case "norm":
                y = add("BiasAdd", [x, weight(c)], shape, "{data_format=NCHW}")
            case "cast":
                half = add("Cast", [x], shape, "{dst_type=float16}", "f16")
                y = add(
                    "Cast", [add("Relu", [half], shape, dtype="f16")], shape, "{dst_type=float32}"
                )
            case "depend":
                y = add("Depend", [x, rng.choice(tensors)[0]], shape)
        tensors.append((y, shape))
    outputs = dict.fromkeys([tensors[-1][0], rng.choice(tensors)[0]])
    return from_text("\n".join([*lines, f"out = NetOutput({', '.join(outputs)})"]))
