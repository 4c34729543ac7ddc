"""Drawing an SVG in the embedded QuickJS, against V8 running the same script in Node.js.

Run: python -m benchmarks.picture_engine

Each figure is the best of three, in CPU seconds, with the engine's start. Both must draw the same.
"""

import subprocess
import time

import passlens
from benchmarks.models import generated_model, light_model
from passlens.io.export.pictures import SCRIPT, drawing_request, to_svg
from passlens.ir import Graph

LIMIT = 3

_IN_NODE = """
const fs = require("fs");
require("vm").runInThisContext(fs.readFileSync(process.argv[1], "utf8"));
const svg = passlens.drawSvg(fs.readFileSync(0, "utf8"));
const { user, system } = process.cpuUsage();
process.stdout.write(`${(user + system) / 1e6} ${svg}`);
"""


def both_seconds(graph: Graph) -> tuple[float, float]:
    start = time.process_time()
    ours = to_svg(graph)
    seconds = time.process_time() - start
    command, request = ["node", "-e", _IN_NODE, str(SCRIPT)], drawing_request(graph).encode()
    reply = subprocess.run(command, input=request, capture_output=True, check=True).stdout
    v8_seconds, _, theirs = reply.partition(b" ")
    if ours != theirs:
        raise SystemExit(f"the two engines draw {graph.name} differently")
    return seconds, float(v8_seconds)


def ratio(title: str, graph: Graph) -> float:
    ours, theirs = map(min, zip(*[both_seconds(graph) for _ in range(3)], strict=True))
    print(f"{title}: QuickJS {ours:.2f} s, V8 {theirs:.2f} s, ratio {ours / theirs:.1f}")
    return ours / theirs


def main() -> None:
    found = ratio("ResNet-50", passlens.load(light_model("resnet50")))
    ratio("5,000 nodes", passlens.load(generated_model(5000)))
    if found > LIMIT:
        raise SystemExit(f"on ResNet-50 the limit is {LIMIT}")


if __name__ == "__main__":
    main()
