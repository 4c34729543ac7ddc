"""Verifying a prediction. Python, the command line and the service all start here."""

from collections.abc import Iterator
from os import PathLike
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple, Unpack

from msgspec.structs import asdict

from passlens.analysis.profiles import Profile, is_profile, read_profile
from passlens.analysis.verify.checks import check_aipp, check_same_model
from passlens.analysis.verify.names import ModelNames
from passlens.analysis.verify.plans import Plan, graph_plan, profile_plan
from passlens.analysis.verify.report import Verification
from passlens.analysis.verify.scoring import Cause, score
from passlens.api import run
from passlens.conversions.kinds import is_compiled
from passlens.errors import PassLensError, UsageError
from passlens.explaining import Origin, explain_graph
from passlens.io import load
from passlens.ir import Graph, Node, Notice
from passlens.ir.shapes import is_static
from passlens.ops import definition_of
from passlens.options import RunOptions
from passlens.targets.loader import nearest_target
from passlens.timeline import holds_dumps, open_dumps, replay


class Real(NamedTuple):
    """What the real compiler made of a model."""

    name: str
    content: Graph | Profile

    def plan(self, names: ModelNames) -> Plan:
        if isinstance(self.content, Graph):
            return graph_plan(self.content, names)
        return profile_plan(self.content, names)


def verify(
    model: Graph | str | PathLike[str],
    against: Graph | str | PathLike[str],
    **options: Unpack[RunOptions],
) -> Verification:
    """Predict a model's conversions, and match them with a compiled model, a dump or a profile.

    The chip, the input shapes and the flags are those that `against` records, unless given.
    """
    graph = model if isinstance(model, Graph) else load(model)
    real = Real(against.name, against) if isinstance(against, Graph) else read_real(Path(against))
    prediction = run(graph, **options_for(graph, real, options))
    trace = prediction.finish()
    if error := trace.summary.error:
        raise PassLensError(f"the prediction fails: {error.message}")
    verification = verify_graph(prediction.graph, Origin.of(trace), real)
    verification.warnings += guessed_chip(real, options, verification.target)
    return verification


def read_real(path: Path, name: str | None = None) -> Real:
    """Read a profile, a compiled model, or the last stage of a dump's default lineage."""
    name = name or path.name
    if is_profile(path):
        return Real(name, read_profile(path, name))
    if not holds_dumps(path):
        return Real(name, load(path))
    with TemporaryDirectory() as scratch:
        dump = replay(open_dumps(path, Path(scratch)).lineage())
        summary = dump.finish().summary
    if summary.error:
        raise UsageError(f"{name}: {summary.error.message}", field="against")
    dump.graph.warnings = list(summary.warnings)
    return Real(name, dump.graph)


def options_for(model: Graph, real: Real, given: RunOptions) -> RunOptions:
    """Complete a run's options with what the real compile records."""
    recorded: RunOptions = {"reset": True} if is_compiled(model) and not given.get("passes") else {}
    if isinstance(real.content, Graph):
        if chip := _chip(real):
            recorded["target"] = nearest_target(chip).name
        if shapes := _input_shapes(model, real.content) | dict(given.get("shapes") or {}):
            given = given | {"shapes": shapes}
    return recorded | given


def guessed_chip(real: Real, given: RunOptions, target: str) -> Iterator[Notice]:
    if not _chip(real) and not given.get("target") and not given.get("atc"):
        message = f"{real.name} does not record its chip, so {target} is assumed. Give --target."
        yield Notice("guessed-chip", message)


def verify_graph(graph: Graph, origin: Origin, real: Real) -> Verification:
    """Match the last graph of a run with a real compile."""
    if isinstance(real.content, Graph) and not is_compiled(real.content):
        message = f"{real.name} is not compiled: no kernel in it has been chosen"
        raise UsageError(f"{message}; give an .om, a later dump or a profile", field="against")
    names = ModelNames(origin.first())
    ours, theirs = graph_plan(graph, names), real.plan(names)
    warnings = [
        *check_same_model(ours, theirs, real.name),
        *check_aipp(ours, theirs, real.name),
        *_about_file(real),
    ]
    explanation = explain_graph(graph, origin, what_ifs=False)
    causes = {row.node: Cause(row.culprit, row.code, row.cause) for row in explanation.conversions}
    return Verification(
        **asdict(score(ours, theirs, "TransData", causes)),
        casts=score(ours, theirs, "Cast", causes),
        against=real.name,
        kind="graph" if theirs.has_edges else "profile",
        target=explanation.target,
        warnings=warnings,
    )


def _chip(real: Real) -> str:
    return str(real.content.attrs.get("soc_version", "")) if isinstance(real.content, Graph) else ""


def _about_file(real: Real) -> Iterator[Notice]:
    if isinstance(real.content, Graph):
        yield from real.content.warnings
        return
    yield from (Notice("profile", message) for message in real.content.warnings)
    if not any(task.inputs for task in real.content.tasks):
        message = f"{real.name} has no formats or shapes, so matches go by order alone."
        yield Notice("no-formats", message)


def _input_shapes(model: Graph, real: Graph) -> dict[str, tuple[int, ...]]:
    """The real compile's shapes for the inputs that the model leaves open."""
    theirs = {node.name: node.outputs[0].shape for node in _inputs(real)}
    return {
        node.name: shape
        for node in _inputs(model)
        if not is_static(node.outputs[0].shape) and is_static(shape := theirs.get(node.name))
    }


def _inputs(graph: Graph) -> list[Node]:
    nodes = graph.members(None)
    return [node for node in nodes if definition_of(node).name == "Data" and node.outputs]
