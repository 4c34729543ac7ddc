"""How a run's time grows with the width of one node: a Concat of 300 convolutions, then of 3,000.

Usage: python benchmarks/wide.py

Each figure is the best of three, in CPU seconds. Linear growth gives a ratio of 10.
"""

import time

import passlens
from passlens.ir import Graph

WIDTHS = (300, 3000)


def wide_concat(width: int, channels: int) -> Graph:
    rows = ["x = Data() -> <f32[1,16,4,4]>"]
    for at in range(width):
        rows.append(f"w{at} = Const() -> <f32[{channels},16,1,1]> fill={at}")
        rows.append(f"c{at} = Conv2D(x, w{at}) -> <f32[1,{channels},4,4]>")
    joined = ", ".join(f"c{at}" for at in range(width))
    rows.append(f"cat = Concat({joined}) {{axis=1}} -> <f32[1,{channels * width},4,4]>")
    return passlens.from_text("\n".join([*rows, "out = NetOutput(cat)"]))


def seconds(graph: Graph, pipeline: str) -> float:
    start = time.process_time()
    if error := passlens.run(graph, pipeline=pipeline).finish().summary.error:
        raise SystemExit(error.message)
    return time.process_time() - start


def main() -> None:
    for pipeline in ("ge", "mindspore"):
        for channels in (16, 8):
            graphs = (wide_concat(width, channels) for width in WIDTHS)
            small, large = (min(seconds(each, pipeline) for _ in range(3)) for each in graphs)
            times = f"{small:.2f} s, {large:.2f} s"
            print(f"{pipeline}, {channels} channels each: {times}, ratio {large / small:.1f}")


if __name__ == "__main__":
    main()
