"""The input shapes with which a model was compiled, as far as the result shows them."""

from passlens.analysis.profiles import Profile
from passlens.analysis.verify.real import Real
from passlens.ir import Graph, Shape, formats
from passlens.ir.shapes import has_rank, is_static
from passlens.ops.boundary import graph_inputs


def input_shapes(model: Graph, real: Real) -> dict[str, Shape]:
    """Find shapes for the inputs that the model leaves open, or fixes to another batch size."""
    ours = {node.name: node.outputs[0].shape for node in graph_inputs(model) if node.outputs}
    if isinstance(real.content, Graph):
        inputs = graph_inputs(real.content)
        theirs = {node.name: node.outputs[0].shape for node in inputs if node.outputs}
    else:
        theirs = dict.fromkeys(ours, _first_read(real.content)) if len(ours) == 1 else {}
    return {
        name: shape
        for name, own in ours.items()
        if is_static(shape := theirs.get(name)) and shape != own and _fits(shape, own)
    }


def _first_read(profile: Profile) -> Shape | None:
    """The first task reads the model's input, unless AIPP has changed its axes."""
    tensor = next((task.inputs[0] for task in profile.tasks if task.inputs), None)
    return tensor.shape if tensor and tensor.format in formats.COMMON else None


def _fits(shape: Shape, own: Shape | None) -> bool:
    if not has_rank(own):
        return True
    dims = zip(own[1:], shape[1:], strict=False)
    return len(own) == len(shape) and all(dim in (-1, size) for dim, size in dims)
