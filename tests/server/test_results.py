"""The OpenAPI file describes a run's `results` as the passes write them."""

import msgspec

import passlens
from passlens_server.web.results import Results
from tests.random_graphs import random_graph


def results_of(graph, **options):
    return passlens.run(graph, **options).finish().summary.results


def test_each_described_result_is_written_as_described(tmp_path):
    dynamic = tmp_path / "dynamic.pir"
    dynamic.write_text("x = Data() -> <f32[4]>\ny = NonZero(x)\n")
    results = results_of(passlens.load(dynamic), passes="infer-shapes")
    results |= results_of(random_graph(0, 10), optimize=True, check_numerics=True)
    described = msgspec.convert(results, Results)
    not_from_passes = {"fusions", "fix", "fp32"}  # a timeline and the service's jobs write these
    assert described.keys() == results.keys() == Results.__annotations__.keys() - not_from_passes
    assert described["numerics"] == results["numerics"]
