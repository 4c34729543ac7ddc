"""The bytes that conversions move at run time: the greedy choice of formats against the optimum.

Both figures are read off the last graph of a real run. Compiled models are reset and replanned.

Run: python -m benchmarks.optimum [--samples FOLDER]
"""

from collections.abc import Iterator
from pathlib import Path

import passlens
from benchmarks.inputs import compiled_models, option_parser
from benchmarks.models import LIGHT_MODELS, MINILM, minilm
from passlens import Graph
from passlens.conversions.cost import run_time_bytes
from passlens.options import RunOptions

MINILM_INPUTS = ("input_ids", "attention_mask", "token_type_ids")


def models(samples: Path) -> Iterator[tuple[str, Path, RunOptions]]:
    for path in LIGHT_MODELS:
        yield path.stem.removeprefix("light_"), path, {}
    if path := minilm():
        yield "MiniLM, 1x128", path, {"shapes": dict.fromkeys(MINILM_INPUTS, (1, 128))}
    else:
        print(f"Skipped: needs {MINILM} from Hugging Face, which cannot be reached.")
    for name, path in compiled_models(samples).items():
        yield f"{name} (compiled)", path, {"reset": True}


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
    found = list(models(samples))
    columns = "".join(f" `{p}` greedy, MB | optimum | gain |" for p in ("ge", "mindspore"))
    print(f"| Model |{columns}\n|---|{'--:|' * 6}")
    for name, path, options in found:
        graph = passlens.load(path)
        cells = [compare(graph, options | {"pipeline": each}) for each in ("ge", "mindspore")]
        print(f"| {name} | {' | '.join(cells)} |")


if __name__ == "__main__":
    main(option_parser(__doc__).parse_args().samples)
