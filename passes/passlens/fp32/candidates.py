"""The nodes that `--keep_dtype` can keep wide on a chip, with the most harmed by float16 first."""

from collections.abc import Iterator
from typing import NamedTuple

from passlens.analysis.numerics.differences import differences
from passlens.analysis.numerics.evaluator import PartEvaluator, StreamingEvaluator
from passlens.analysis.numerics.operations import Result
from passlens.analysis.numerics.sources import Sources
from passlens.conversions.kinds import is_kernel
from passlens.engine.atc_options import selectors_of
from passlens.engine.atc_words import is_writable
from passlens.engine.pass_roles import has_role
from passlens.engine.roles import Role
from passlens.errors import UsageError
from passlens.fp32.plans import Plans
from passlens.ir import Graph, Node
from passlens.ir.dtypes import bit_width, is_float

Harm = tuple[bool, float]
"""Whether a node makes inf or NaN, and its error, when it alone runs in the narrow dtype."""


class Candidates(NamedTuple):
    """Each list has the most harmed node first."""

    names: list[str]
    """The lines that a `--keep_dtype` file may hold. Each is the name of a node of the model."""
    assumed: set[str]
    """Those of `names` whose wide kernel is an assumed row."""
    always_narrow: list[Node]
    """The nodes with a port that stays narrow even when the file names them."""
    unnamable: list[Node]
    """The nodes that have no name which the file can hold."""


def find_candidates(plans: Plans) -> Candidates:
    """Let the op judge choose with no node named and with all named, and see what differs."""
    position = _kernel_choice(plans)
    narrow = plans.run((), position + 1).graph
    narrowed = [node for node in narrow if is_kernel(node) and _narrow_ports(node)]
    harms = _harms(plans.run((), position).graph, narrow, narrowed, plans)
    narrowed.sort(key=lambda node: harms.get(node.id, (False, 0.0)), reverse=True)
    lines = {node.id: next(_lines_for(node, plans.model), "") for node in narrowed}
    wide = plans.run([line for line in lines.values() if line], position + 1)
    evidence = {step.node: step.reason.facts.get("evidence") for step in wide.trace.steps}
    found = Candidates([], set(), [], [])
    for node in narrowed:
        if not (line := lines[node.id]):
            found.unnamable.append(node)
            continue
        if left := _narrow_ports(wide.graph[node.id]):
            found.always_narrow.append(node)
        if left < _narrow_ports(node):
            found.names.append(line)
            found.assumed.update([line] if evidence.get(node.name) == "assumed" else [])
    return found._replace(names=list(dict.fromkeys(found.names)))


def _kernel_choice(plans: Plans) -> int:
    for position, spec in enumerate(plans.settings.passes):
        if has_role([spec], Role.SELECTS_KERNELS):
            return position
    raise UsageError("no pass chooses kernels, so no node leaves fp32", field="passes")


def _narrow_ports(node: Node) -> int:
    dtypes = [(port.dtype, port.physical.dtype) for port in node.ports if is_float(port.dtype)]
    return sum(was != now and (bit_width(now) or 0) <= (bit_width(was) or 0) for was, now in dtypes)


def _lines_for(node: Node, model: Graph) -> Iterator[str]:
    """The names that atc finds in the model, and that lead to this node after the fusions."""
    for name in selectors_of(node, ""):
        if name in model and is_writable(name, in_file=True):
            yield name


def _harms(wide: Graph, narrow: Graph, nodes: list[Node], plans: Plans) -> dict[int, Harm]:
    harms = {node.id: (False, 0.0) for node in nodes}
    for baseline in plans.baselines:
        _HarmEvaluator(wide, baseline.sources, narrow, harms).returned()
    return harms


class _HarmEvaluator(StreamingEvaluator):
    """Runs each node a second time, in its narrow kernel, on the true values of its inputs."""

    def __init__(
        self, wide: Graph, sources: Sources, narrow: Graph, harms: dict[int, Harm]
    ) -> None:
        super().__init__(wide, sources)
        self._narrow, self._harms = narrow, harms

    def _keep(self, node_id: int, result: Result) -> None:
        if node_id in self._harms:
            alone = PartEvaluator(self._narrow, self.sources, {node_id}, self.result)
            found = differences(list(result.outputs), list(alone.result(node_id).outputs))
            harms = [(each.overflows > 0, each.error) for each in found]
            self._harms[node_id] = max([self._harms[node_id], *harms])
        super()._keep(node_id, result)
