"""How fast GE's text dumps are read, next to protobuf's `text_format`, and in how much memory.

Run: python -m benchmarks.dump_reading [--samples FOLDER]

PassLens is timed from the file to a verified graph, with nothing kept from one file to the next.
`text_format` is timed only to a message. Each figure is the best CPU time of three turns.
Exits with 1 if the speed-up or the memory is outside its limit.
"""

import resource
import subprocess
import sys
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import onnx
from google.protobuf import text_format

from benchmarks.inputs import option_parser, real_files
from passlens.io import load
from passlens.io.ge import shared_parsing
from passlens.io.proto_schema import message_classes

MIN_SPEEDUP = 4
MAX_MEGABYTES = 500

# The peer's schema. It passes over the fields that are left out here.
GE_MESSAGES = {
    "Model": "1 name string; 7 graph Graph*; 11 attr Entry*",
    "Graph": "1 name string; 4 input string*; 6 op Op*; 11 attr Entry*",
    "Op": """1 name string; 2 type string; 5 input string*; 10 attr Entry*; 21 id int64;
        33 input_desc Descriptor*; 34 output_desc Descriptor*""",
    "Descriptor": "3 shape Shape; 4 layout string; 5 attr Entry*",
    "Shape": "1 dim int64*",
    "Entry": "1 key string; 2 value Attr",
    "Attr": "1 list List; 2 s bytes; 3 i int64; 4 f float; 5 b bool",
    "List": "2 s bytes*; 3 i int64*; 4 f float*; 5 b bool*",
}


def best_seconds(*jobs: Callable[[], Any]) -> list[float]:
    """The jobs take turns, so that a busy machine slows them alike."""
    times: list[list[float]] = [[] for _ in jobs]
    for _ in range(3):
        for job, taken in zip(jobs, times, strict=True):
            start = time.process_time()
            job()
            taken.append(time.process_time() - start)
    return [min(taken) for taken in times]


def compare(title: str, paths: list[Path], message_class: Any) -> bool:
    def peer() -> None:
        for path in paths:
            text_format.Parse(path.read_text(), message_class(), allow_unknown_field=True)

    def alone() -> None:
        for path in paths:
            load(path)

    theirs, ours, shared = best_seconds(peer, alone, shared_parsing()(alone))
    size = sum(path.stat().st_size for path in paths) / 1e6
    rates = f"{size / theirs:.1f} | {size / ours:.1f} | {theirs / ours:.1f}x"
    print(f"| {title} | {size:.1f} | {rates} | {theirs / shared:.1f}x |")
    return theirs / ours >= MIN_SPEEDUP


def peak_megabytes(path: Path) -> float:
    """Of a fresh process, imports included."""
    code = "import sys; from passlens.io import load; load(sys.argv[1])"
    subprocess.run([sys.executable, "-c", code, path], check=True)
    unit = 1 if sys.platform == "darwin" else 1024
    return resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss * unit / 1e6


def main(samples: Path) -> int:
    met = []
    for path in real_files(samples, "ge/ncf_ge_onnx_Build.pbtxt.tar.gz"):
        peak = peak_megabytes(path)
        print(f"The 308 MB dump opens in {peak:.0f} MB.\n")
        met.append(peak <= MAX_MEGABYTES)
    ge_model = message_classes("peer", GE_MESSAGES)["Model"]
    groups = [
        (pattern, paths, message_class)
        for pattern, message_class in (
            ("hpa/ge_proto*", ge_model),
            ("hpa/ge_onnx*", onnx.ModelProto),
            ("unet/ge_proto*", ge_model),
            ("single_conv/ge_proto*", ge_model),
        )
        if (paths := real_files(samples, f"ge/{pattern}"))
    ]
    if groups:
        columns = "Files | MB | text_format, MB/s | PassLens, MB/s | Speed-up | With shared parsing"
        print(f"| {columns} |\n|---|---|---|---|---|---|")
    met += [compare(*group) for group in groups]
    if not all(met):
        print(f"\nMissed: at least {MIN_SPEEDUP} times as fast, in at most {MAX_MEGABYTES} MB.")
    return 0 if all(met) else 1


if __name__ == "__main__":
    sys.exit(main(option_parser(__doc__).parse_args().samples))
