"""Running the numeric check on a graph in the text form."""

import passlens
from passlens import Pass, from_text
from passlens.analysis.numerics import NumericCheck
from passlens.engine.numeric_options import numeric_options
from passlens.engine.run import Run
from passlens.engine.settings import Settings
from passlens.targets import load_target


def summary_of(graph, check_numerics=True, **options):
    graph = from_text(graph) if isinstance(graph, str) else graph
    return passlens.run(graph, check_numerics=check_numerics, **options).finish().summary


def one_step(text, edit, exactness="exact", **options):
    """The summary of a run whose only step is `edit(rewriter, graph)`."""

    class Once(Pass):
        name = "once"

        def run(self, rewriter):
            edit(rewriter, rewriter.graph)
            yield rewriter.commit(None, "edited", "An edit.", exactness=exactness)

    settings = Settings(numerics=numeric_options(options))
    check = NumericCheck(from_text(text), settings)
    return Run(check.first, [Once()], load_target("ascend910"), settings, [check]).finish().summary


def outcome(summary):
    [name] = [name for name, count in summary.results["numerics"]["steps"].items() if count]
    assert (name == "failed") == (summary.status == "failed")
    return name


def codes(summary):
    return [warning.code for warning in summary.warnings]
