"""How a run's time grows with the width of one node: a Concat of 300 convolutions, then of 3,000.

Run: python -m benchmarks.wide

Exits with 1 if a ratio is over its limit. Linear growth gives a ratio of 10.

The two widths take turns, and each figure is the best of three, in CPU seconds. With 16 channels
each, the Concat's inputs are whole blocks and it can stay packed; with 8 it cannot.
"""

import sys
import time

import passlens
from benchmarks.inputs import option_parser
from benchmarks.limits import HEADER, report
from passlens.ir import Graph

WIDTHS = (300, 3000)
TURNS = 3
LIMIT = 13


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


def measure(pipeline: str, channels: int) -> bool:
    graphs = [wide_concat(width, channels) for width in WIDTHS]
    turns = [[seconds(graph, pipeline) for graph in graphs] for _ in range(TURNS)]
    narrow, wide = map(min, zip(*turns, strict=True))
    what = f"a Concat of {WIDTHS[1]:,} against {WIDTHS[0]} convolutions, {channels} channels each"
    return report(f"`{pipeline}`, {what}", wide, narrow, "s", LIMIT)


def main() -> bool:
    print(HEADER)
    met = [measure(pipeline, channels) for pipeline in ("ge", "mindspore") for channels in (16, 8)]
    return all(met)


if __name__ == "__main__":
    option_parser(__doc__).parse_args()
    sys.exit(not main())
