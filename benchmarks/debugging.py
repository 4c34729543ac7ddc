"""What breakpoints, histories and sharing cost on a long run, next to making that run.

Run: python -m benchmarks.debugging [--nodes N] [--pipeline P]

Each figure is the wall time of one request to a real service, over loopback, with the transfer of
its file. The rows after the opening are the first questions to the opened run, so they pay for all
that opening leaves undone: a trace file has no checkpoint between its ends.
"""

import json
import sys
import tempfile
import time
from pathlib import Path
from typing import Any

from benchmarks.inputs import option_parser
from benchmarks.limits import HEADER, report
from benchmarks.models import model_file
from benchmarks.service import Service

SHARING_LIMIT = 0.15


class Stopwatch:
    def __init__(self, server: Service) -> None:
        self.seconds: dict[str, float] = {}
        self._api = server.api

    def ask(self, label: str, path: str, content: bytes | None = None, **query: Any) -> bytes:
        start = time.perf_counter()
        reply = self._api.request("POST" if content else "GET", path, content=content, params=query)
        self.seconds[label] = time.perf_counter() - start
        return reply.raise_for_status().content


def main(nodes: int, pipeline: str) -> bool:
    with tempfile.TemporaryDirectory() as scratch, Service(Path(scratch, "data")) as server:
        graph_id, watch = server.upload(model_file(Path(scratch), nodes)), Stopwatch(server)
        start = time.perf_counter()
        run = server.run_quietly(graph_id, pipeline)
        making = time.perf_counter() - start
        path, middle = f"/runs/{run['id']}", run["steps"] // 2
        stored = sum(each.stat().st_size for each in server.data_dir.glob(f"items/{run['id']}/*"))
        node = server.get(f"{path}/steps/{middle}")["node"]
        page = watch.ask("Export as HTML", f"{path}/export", format="html")
        file = watch.ask("Export as a trace file", f"{path}/export")
        watch.ask("A node's history", f"{path}/history", node=node)
        for text in ("added:TransData", "format:NC1HWC0", f"node:{node}", "node:*attn*"):
            watch.ask(f"All the hits of `{text}`", f"{path}/breakpoints", on=text)
        watch.ask("The whole graph at the middle step", f"{path}/snapshot", step=middle)
        opened = json.loads(watch.ask("Open the trace file", "/runs/import", file))
        path = f"/runs/{opened['id']}"
        watch.ask("Opened: 500 steps", f"{path}/steps", offset=middle, limit=500)
        watch.ask("Opened: the whole graph at the last step", f"{path}/snapshot")
        watch.ask("Opened: a node's history", f"{path}/history", node=node)
        watch.ask("Opened: the surroundings of the middle step", f"{path}/excerpt", step=middle)
        watch.ask("Opened: the whole graph at the middle step", f"{path}/snapshot", step=middle)

    print(f"`{pipeline}` on {nodes:,} nodes: {run['steps']:,} steps in {making:.1f} s.", end=" ")
    print(f"Stored, it is {stored / 1e6:.0f} MB; as a trace file {len(file) / 1e6:.0f},", end=" ")
    print(f"and as HTML {len(page) / 1e6:.0f}.\n")
    print("| Request | Seconds | Share of the run |\n|---|--:|--:|")
    for label, cost in watch.seconds.items():
        print(f"| {label} | {cost:.2f} | {cost / making:.1%} |")
    print(f"\n{HEADER}")
    met = [
        report(f"{label}, against the run", watch.seconds[label], making, "s", SHARING_LIMIT)
        for label in ("Export as HTML", "Open the trace file")
    ]
    return all(met)


if __name__ == "__main__":
    parser = option_parser(__doc__)
    parser.add_argument("--pipeline", default="ge")
    options = parser.parse_args()
    sys.exit(not main(options.nodes, options.pipeline))
