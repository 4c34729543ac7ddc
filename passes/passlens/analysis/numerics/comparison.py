"""Comparing the graphs before and after one step, on the part that the step touched."""

from collections.abc import Container, Iterator
from typing import NamedTuple

from passlens.analysis.numerics.dataflow import data_readers
from passlens.analysis.numerics.differences import ValueDifference, differences
from passlens.analysis.numerics.evaluator import Evaluator, PartEvaluator
from passlens.analysis.numerics.operations import is_source
from passlens.analysis.numerics.reasons import Side, place_text
from passlens.analysis.numerics.regions import computes_the_same, reads_the_same
from passlens.analysis.numerics.tensors import Gap, Tensor, Value, storage
from passlens.engine.step import Step
from passlens.ir import Graph, Node, Ref
from passlens.ops import definition_of
from passlens.ops.plumbing import hands_on


class PortDifference(NamedTuple):
    node: Node
    difference: ValueDifference
    side: Side = "node"
    port: int | None = None

    @property
    def place(self) -> str:
        """What was compared, in words."""
        return place_text(self.node.name, self.side, self.port)


class StepComparison:
    """Runs both graphs on the same values, and compares them wherever data leaves `part`.

    A node that was only rewired is not run if it reads what it read before, or as good as that:
    one that rounds would turn the last bit of a reassociated sum into a whole step.
    """

    def __init__(
        self,
        step: Step,
        part: set[int],
        before: Evaluator,
        graph: Graph,
        unconverted: Container[Ref],
        bound: float,
    ) -> None:
        self._slack = bound if step.exactness == "reassociating" else 0.0
        self.part, self._before = part, before
        self.after = PartEvaluator(graph, before.sources, part, before.result)
        self.after.unconverted = unconverted
        self.findings: list[PortDifference] = []
        self.input_findings: list[PortDifference] = []
        """The inputs that differ. They can show an overflow, but only outputs can fail a step."""
        self.unaffected: set[int] = set()
        replacements = {edit.node.id: edit.related for edit in step.edits if edit.after is None}
        for key in sorted(part):
            old, new = (next(each.current([key]), None) for each in (before.graph, graph))
            if old and new:
                self._compare_kept(old, new)
            elif old:
                self._compare_removed(old, replacements.get(key, ()))
            elif new:
                self._note_gaps(None, new)

    @property
    def gap(self) -> PortDifference | None:
        return next((each for each in self.findings if each.difference.gap), None)

    @property
    def worst(self) -> PortDifference | None:
        return max(self.findings, key=lambda each: each.difference.severity, default=None)

    @property
    def is_blind(self) -> bool:
        return any(each.difference.is_blind for each in self.findings)

    @property
    def is_finite(self) -> bool:
        """Whether no inf or NaN went in or came out."""
        results = (self.after.results[key] for key in self.after.borrowed())
        entering = (value for result in results for value in result.outputs)
        return all(each.difference.is_finite for each in self.findings) and all(
            value.is_finite for value in entering if isinstance(value, Tensor)
        )

    def exceeds(self, bound: float) -> bool:
        return any(each.difference.exceeds(bound) for each in self.findings)

    def _compare_kept(self, old: Node, new: Node) -> None:
        if is_source(old) and is_source(new) and not self._generates_the_same(old, new):
            self._note_gap(new, Gap(f"the step changes the dtype or shape of a {new.op}"))
            return
        is_sink = definition_of(new).name == "NetOutput" or not new.outputs
        if not hands_on(new):
            inputs = list(self._inputs(old, new, every=False))
            is_same = computes_the_same(old, new)
            if is_sink or (is_same and all(each.difference.is_zero for each in inputs)):
                self.findings += inputs
                self.unaffected |= {new.id} if is_same else set()
                return
            if is_same and all(_is_within(each.difference, self._slack) for each in inputs):
                self.findings += inputs
                return
            self.input_findings += inputs
            if is_same and any(_cannot_read(self.after, new, each) for each in inputs):
                self.findings += [each for each in inputs if each.difference.misfit]
                return
        self._note_gaps(old, new)
        if (gap := self.after.result(new.id).gap) and gap.is_error:
            return
        self._compare_readers(new)
        if not hands_on(new):
            self._compare_unread(old, new)

    def _compare_removed(self, old: Node, replacements: tuple[int, ...]) -> None:
        """Compare a removed node with its replacement, if it had no readers to compare."""
        graph, is_read = self.after.graph, any(data_readers(self._before.graph, old))
        added = [
            graph[key] for key in replacements if key in graph and key not in self._before.graph
        ]
        if definition_of(old).name == "NetOutput" and added:
            self.findings += self._inputs(old, added[0], every=True)
        elif not is_read and len(added) == 1:
            self._note_gaps(old, None)
            self._compare_unread(old, added[0])
        elif not is_read and definition_of(old).family in ("state", "io") and not is_source(old):
            self._note_gap(old, Gap(f"what {old.op} writes or returns is not followed"))
        elif is_read:
            self._note_gaps(old, None)

    def _inputs(self, old: Node, new: Node, every: bool) -> Iterator[PortDifference]:
        for index, (was, now) in enumerate(zip(old.inputs, new.inputs, strict=False)):
            if (
                every
                or not reads_the_same(was, now)
                or (now.source and now.source.node in self.part)
            ):
                values = self._before.input(old, index), self.after.input(new, index)
                yield from _findings(new, "input", index, *values)
        if len(old.inputs) != len(new.inputs) and definition_of(new).name == "NetOutput":
            gap = Gap("the step changes the number of a graph's outputs")
            yield PortDifference(new, ValueDifference(gap=gap))

    def _compare_readers(self, node: Node) -> None:
        """Compare what the readers outside the part get, once for each distinct port."""
        graph, seen = self.after.graph, set()
        for use in data_readers(graph, node):
            reader = graph[use.node]
            edge = reader.inputs[use.index]
            key = edge.source, storage(edge.port), use in self.after.unconverted
            if reader.id not in self.part and key not in seen:
                seen.add(key)
                values = self._before.input(reader, use.index), self.after.input(reader, use.index)
                self.findings += _findings(node, "output", None, *values)

    def _compare_unread(self, old: Node, new: Node) -> None:
        """Compare outputs that nothing reads: a graph need not have a NetOutput."""
        if not any(data_readers(self._before.graph, old)):
            results = self._before.result(old.id), self.after.result(new.id)
            for index, values in enumerate(zip(*[each.outputs for each in results], strict=False)):
                self.findings += _findings(new, "output", index, *values)

    def _note_gaps(self, old: Node | None, new: Node | None) -> None:
        if old and (gap := self._before.result(old.id).gap):
            self._note_gap(old, gap)
        elif new and (gap := self.after.result(new.id).gap):
            difference = (
                ValueDifference(misfit=gap.reason) if gap.is_error else ValueDifference(gap=gap)
            )
            self.findings.append(PortDifference(new, difference))

    def _note_gap(self, node: Node, gap: Gap) -> None:
        self.findings.append(PortDifference(node, ValueDifference(gap=gap)))

    def _generates_the_same(self, old: Node, new: Node) -> bool:
        given = self._before.sources.shapes.get(new.name)
        types = ([(port.dtype, given or port.shape) for port in n.outputs] for n in (old, new))
        return next(types) == next(types)


def _is_within(difference: ValueDifference, bound: float) -> bool:
    return not (difference.gap or difference.exceeds(bound))


def _findings(
    node: Node, side: Side, port: int | None, before: Value, after: Value
) -> list[PortDifference]:
    return [PortDifference(node, each, side, port) for each in differences(before, after)]


def _cannot_read(after: Evaluator, node: Node, finding: PortDifference) -> bool:
    """Whether a dropped conversion left it bytes that do not fit, be its kernel known or not."""
    inputs = (Ref(node.id, index) for index in range(len(node.inputs)))
    return bool(finding.difference.misfit) and any(use in after.unconverted for use in inputs)
