"""The bytes that conversions move at run time: the greedy choice of formats against the optimum.

Both figures are read off the last graph of a real run. Compiled models are reset and replanned.

Run: python -m benchmarks.optimum [SAMPLES_FOLDER]
"""

import sys
from collections.abc import Iterator
from pathlib import Path

import onnx

import passlens
from benchmarks.fidelity import MODELS
from passlens import Graph
from passlens.conversions.cost import run_time_bytes
from passlens.options import RunOptions

MINILM_INPUTS = ("input_ids", "attention_mask", "token_type_ids")


def models(samples: Path) -> Iterator[tuple[str, Path, RunOptions]]:
    from huggingface_hub import hf_hub_download

    for path in sorted((Path(onnx.__file__).parent / "backend/test/data/light").glob("*.onnx")):
        yield path.stem.removeprefix("light_"), path, {}
    minilm = Path(hf_hub_download("Xenova/all-MiniLM-L6-v2", "onnx/model.onnx"))
    yield "MiniLM, 1x128", minilm, {"shapes": dict.fromkeys(MINILM_INPUTS, (1, 128))}
    for name, relative in MODELS.items():
        yield f"{name} (compiled)", samples / relative, {"reset": True}


def compare(graph: Graph, options: RunOptions) -> str:
    greedy = passlens.run(graph, **options)
    optimal = passlens.run(graph, **options | {"optimize": True})
    for run in (greedy, optimal):
        if error := run.finish().summary.error:
            raise RuntimeError(f"{graph.name}: {error.message}")
    before, after = run_time_bytes(greedy.graph), run_time_bytes(optimal.graph)
    proof = "" if optimal.trace.summary.results["optimum"]["proven"] else ", unproven"
    gain = f"{1 - after / before:.1%}" if after != before else "none"
    return f"{before / 1e6:.2f} | {after / 1e6:.2f} | {gain}{proof}"


def main(samples: Path) -> None:
    columns = "".join(f" `{p}` greedy, MB | optimum | gain |" for p in ("ge", "mindspore"))
    print(f"| Model |{columns}\n|---|{'--:|' * 6}")
    for name, path, options in models(samples):
        graph = passlens.load(path)
        cells = [compare(graph, options | {"pipeline": each}) for each in ("ge", "mindspore")]
        print(f"| {name} | {' | '.join(cells)} |")


if __name__ == "__main__":
    main(Path(sys.argv[1] if sys.argv[1:] else "../shared/samples"))
