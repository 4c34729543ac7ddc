"""How well the `ge` pipeline places TransData, against models that the real compiler built.

Each compiled model is reset and planned again. An edge is a producer, a consumer and its input,
looking through conversions and Reshapes; it counts if a run-time TransData lies on it.

Run: python -m benchmarks.fidelity [--samples FOLDER]
"""

from pathlib import Path
from typing import NamedTuple

import passlens
from benchmarks.inputs import compiled_models, option_parser
from passlens.conversions.kinds import run_time_nodes
from passlens.ir import Graph, Node
from passlens.ir.graph import TRANSDATA_OPS

Edge = tuple[str, str, int]


class Outcome(NamedTuple):
    real: set[Edge]
    planned: set[Edge]


def converted_edges(graph: Graph, ops: tuple[str, ...] = TRANSDATA_OPS) -> set[Edge]:
    """The edges on which one of `ops` lies."""
    edges = set()
    for consumer in graph:
        for index in range(0 if _is_looked_through(consumer) else len(consumer.inputs)):
            producer, is_converted = graph.producer(consumer, index), False
            while producer and _is_looked_through(producer):
                is_converted |= producer.op in ops
                producer = graph.producer(producer)
            if producer and is_converted:
                edges.add((producer.name, consumer.name, index))
    return edges


def compare(path: Path) -> Outcome:
    real = passlens.load(path)
    run = passlens.run(real, pipeline="ge", reset=True)
    if error := run.finish().summary.error:
        raise RuntimeError(f"{path.name}: {error.message}")
    return Outcome(_at_run_time(real), _at_run_time(run.graph))


def pooled_f1(outcomes: list[Outcome]) -> float:
    hits = sum(len(real & planned) for real, planned in outcomes)
    return 2 * hits / sum(len(real) + len(planned) for real, planned in outcomes)


def _at_run_time(graph: Graph) -> set[Edge]:
    live = run_time_nodes(graph)
    return {edge for edge in converted_edges(graph) if graph[edge[0]].id in live}


def _is_looked_through(node: Node) -> bool:
    return node.op in (*TRANSDATA_OPS, "Cast", "Reshape")


def main(samples: Path) -> None:
    outcomes = {name: compare(path) for name, path in compiled_models(samples).items()}
    if not outcomes:
        return
    print("| Model | Real | Planned | In both | F1 |\n|---|---|---|---|---|")
    for name, outcome in outcomes.items():
        counts = (
            f"{len(outcome.real)} | {len(outcome.planned)} | {len(outcome.real & outcome.planned)}"
        )
        print(f"| {name} | {counts} | {pooled_f1([outcome]):.2f} |")
    print(f"\nPooled F1: {pooled_f1(list(outcomes.values())):.3f}\n")
    for name, (real, planned) in outcomes.items():
        for kind, edges in (("missed", real - planned), ("extra", planned - real)):
            for producer, consumer, index in sorted(edges):
                print(f"- {name}, {kind}: {producer} -> {consumer}, input {index}")


if __name__ == "__main__":
    main(option_parser(__doc__).parse_args().samples)
