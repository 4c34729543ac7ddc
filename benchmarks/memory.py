"""The memory that the service needs for the upload and the numeric check of a large model.

Run: python -m benchmarks.memory [--megabytes N]

The figure is the most that the server and all its workers hold at one time: the sum of their
resident sizes, which is read every 20 ms. It counts shared pages in each process, and includes what
an idle server holds. Exits with 1 if a ratio is over its limit.
"""

import sys
import tempfile
from contextlib import suppress
from pathlib import Path

import onnx
import psutil

from benchmarks.browser import fresh_server
from benchmarks.inputs import option_parser
from benchmarks.limits import HEADER, report
from benchmarks.models import matrix_chain
from passlens.progress import repeating

LIMIT = 1.5


def resident_bytes(server: psutil.Process) -> int:
    total = 0
    for process in (server, *server.children(recursive=True)):
        with suppress(psutil.NoSuchProcess):
            total += process.memory_info().rss
    return total


def peak_bytes(model: Path, pipeline: str) -> int:
    with fresh_server() as server:
        process, sizes = psutil.Process(server.process.pid), []
        with repeating(lambda: sizes.append(resident_bytes(process)), 0.02):
            graph_id = server.upload(model)
            run = server.run_quietly(graph_id, pipeline, check_numerics={"max_error": 0.1})
    check = run["results"]["numerics"]
    assert check["max_error"]["is_met"] and not check["steps"]["unchecked"], check
    return max(sizes)


def main(megabytes: int) -> bool:
    with tempfile.TemporaryDirectory() as folder:
        onnx.save(matrix_chain(megabytes), model := Path(folder, "model.onnx"))
        size = model.stat().st_size / 1e6
        print(HEADER)
        peaks = {each: peak_bytes(model, each) / 1e6 for each in ("ge", "mindspore")}
    met = [
        report(f"`{pipeline}`: peak memory, against the model's size", peak, size, "MB", LIMIT)
        for pipeline, peak in peaks.items()
    ]
    return all(met)


if __name__ == "__main__":
    parser = option_parser(__doc__)
    parser.add_argument("--megabytes", type=int, default=1400, help="the size of the model")
    sys.exit(not main(parser.parse_args().megabytes))
