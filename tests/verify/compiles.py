"""A small model, and what a compiler might make of it, as a graph and as a profile."""

import csv
import io

import passlens

MODEL = """
image = Data() -> <f32[1,3,{hw},{hw}] NCHW>
w_left = Const() -> <f32[{left},3,1,1] NCHW> fill=0.1
w_right = Const() -> <f32[{right},3,1,1] NCHW> fill=0.1
w_mix = Const() -> <f32[16,{both},1,1] NCHW> fill=0.1
left = Conv2D(image, w_left) -> <f32[1,{left},{hw},{hw}] NCHW>
right = Conv2D(image, w_right) -> <f32[1,{right},{hw},{hw}] NCHW>
joined = ConcatD(left, right) {{concat_dim=1}} -> <f32[1,{both},{hw},{hw}] NCHW>
active = Relu(joined) -> <f32[1,{both},{hw},{hw}] NCHW>
mix = Conv2D(active, w_mix) -> <f32[1,16,{hw},{hw}] NCHW>
out = NetOutput(mix)
"""

# Name, type, microseconds, then the formats and shapes that it reads and writes, all in float16.
PACKED_CONCAT = [
    ("trans_TransData_71", "TransData", 10, "NCHW 1,3,8,8", "NC1HWC0 1,1,8,8,16"),
    ("left", "Conv2D", 20, "NC1HWC0 1,1,8,8,16", "NC1HWC0 1,1,8,8,16"),
    ("right", "Conv2D", 20, "NC1HWC0 1,1,8,8,16", "NC1HWC0 1,1,8,8,16"),
    (
        "PartitionedCall_joined_ConcatD_4",
        "ConcatD",
        5,
        "NC1HWC0 1,1,8,8,16;NC1HWC0 1,1,8,8,16",
        "NC1HWC0 1,1,8,8,16",
    ),
    ("activemix", "Conv2D", 30, "NC1HWC0 1,1,8,8,16", "NC1HWC0 1,1,8,8,16"),
    ("trans_TransData_9", "TransData", 15, "NC1HWC0 1,1,8,8,16", "NCHW 1,16,8,8"),
]


def model(left=13, right=3, hw=8):
    return passlens.from_text(MODEL.format(left=left, right=right, both=left + right, hw=hw))


def compiled(graph, **options):
    run = passlens.run(graph, pipeline="ge", **options)
    assert not run.finish().summary.error
    return run.graph


def profile(path, tasks):
    text = io.StringIO()
    writer = csv.writer(text)
    sides = [f"{a} {b}" for a in ("Input", "Output") for b in ("Formats", "Shapes", "Data Types")]
    writer.writerow(["Op Name", "OP Type", "Task Start Time(us)", "Task Duration(us)", *sides])
    for start, (name, op, time, *tensors) in enumerate(tasks):
        cells = []
        for side in tensors:
            formats, shapes = zip(*(each.split() for each in side.split(";")), strict=True)
            cells += [
                ";".join(formats),
                f'"{";".join(shapes)}"',
                ";".join(["FLOAT16"] * len(shapes)),
            ]
        writer.writerow([name, op, 1000 + start, time, *cells])
    path.write_text(text.getvalue(), "utf-8")
    return path
