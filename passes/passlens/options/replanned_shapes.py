"""Input shapes for a graph that is compiled already, whose fused ops may defeat inference."""

from collections.abc import Mapping
from typing import NoReturn

from passlens.engine.pass_specs import build_pass
from passlens.engine.run import Run
from passlens.engine.settings import Settings
from passlens.errors import UsageError
from passlens.ir import Graph, Node
from passlens.ir.shapes import is_static, shape_text
from passlens.ops import definition_of
from passlens.ops.boundary import graph_inputs
from passlens.targets import load_target


def are_own_shapes(graph: Graph, shapes: Mapping[str, tuple[int, ...]]) -> bool:
    """Whether the graph's inputs have all these shapes already."""
    own = {node.name: node.outputs[0].shape for node in graph_inputs(graph)}
    return all(own.get(name) == shape for name, shape in shapes.items())


def check_inference(graph: Graph, settings: Settings) -> None:
    """Refuse new shapes unless inference gives back the old ones, and carries the new on."""
    own = {node.name: node.outputs[0].shape for node in graph_inputs(graph)}
    known = {name: shape for name, shape in own.items() if shape is not None}
    for shapes, find_problem in ((known, _wrong_shape), (settings.shapes, _stale_shape)):
        inference = [build_pass("infer-shapes")]
        run = Run(graph, inference, load_target(settings.target), Settings(shapes=shapes))
        if error := run.finish().summary.error:
            _refuse(f"our shape rule for {error.node} does not fit them")
        for node in run.graph:
            if node.id in graph and (problem := find_problem(graph[node.id], node)):
                _refuse(problem)


def _refuse(problem: str) -> NoReturn:
    message = (
        f"this compiled graph cannot be given other input shapes: {problem}. A compiler fuses ops"
        " and fixes their sizes, so give the shapes to the model that it was compiled from"
    )
    raise UsageError(message, field="shapes")


def _wrong_shape(compiled: Node, inferred: Node) -> str | None:
    for had, now in zip(compiled.outputs, inferred.outputs, strict=False):
        if is_static(had.shape) and had.shape != now.shape:
            shapes = f"{shape_text(now.shape)}, not {shape_text(had.shape)}"
            return f"our shape rules give {compiled.name} the shape {shapes}"
    return None


def _stale_shape(compiled: Node, inferred: Node) -> str | None:
    """Find an op that reads a new shape and writes the old. A window or a reduction may do so."""
    definition = definition_of(compiled)
    had, now = ([port.shape for port in node.outputs] for node in (compiled, inferred))
    if not had or had != now or definition.family == "reduction" or definition.name == "Shape":
        return None
    dims = 1 if definition.family in ("convolution", "pooling") else None
    for old, new in zip(compiled.inputs, inferred.inputs, strict=False):
        if is_static(old.port.shape) and old.port.shape[:dims] != (new.port.shape or ())[:dims]:
            return f"{compiled.name} would keep its old shape"
    return None
