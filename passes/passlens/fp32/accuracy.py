"""What is reported of a plan: how close it is to the model, and what its conversions cost."""

import math
from collections.abc import Iterator, Sequence

import numpy as np
from msgspec import Struct

from passlens.analysis.numerics.dataflow import data_producers
from passlens.analysis.numerics.evaluator import StreamingEvaluator
from passlens.analysis.numerics.operations import Result
from passlens.analysis.numerics.sources import Sources
from passlens.analysis.numerics.tensors import Tensor, Value
from passlens.conversions.cost import run_time_cost
from passlens.conversions.kinds import is_conversion
from passlens.conversions.times import estimated_us, run_time_conversions
from passlens.fp32.plans import Plans
from passlens.ir import Graph
from passlens.ops import definition_of
from passlens.targets import load_target

FP16_MAX = 65504.0


class Accuracy(Struct, frozen=True, kw_only=True):
    """A plan against the model. Each measure is the worst of all outputs and samples."""

    error: float | None
    """A share of the output's largest magnitude; null if the output holds NaN or inf."""
    cosine: float | None
    """The cosine similarity; null if the output holds NaN or inf, or only zeros."""
    headroom: float | None
    """65,504 over the largest finite float16 magnitude; null without one, or without an error."""
    peak_node: str | None
    """The node that holds that magnitude."""
    overflows: list[str]
    """The nodes at which inf or NaN first appears. In a mask, an inf may do no harm."""
    casts: int
    """The Casts that run at each inference."""
    runtime_bytes: int
    """Of all conversions, less the `dynamic` ones."""
    dynamic: int
    """How many conversions have an unknown size."""
    estimated_us: float | None


def accuracy_of(plans: Plans, kept: Sequence[str]) -> Accuracy:
    plan, error = plans.run(kept).graph, plans.error(kept)
    cosines: list[float] = []
    peaks: dict[str, float] = {}
    overflows: dict[str, None] = {}
    for baseline in plans.baselines:
        outputs = _RangeEvaluator(plan, baseline.sources, peaks, overflows).returned()
        for old, new in zip(baseline.outputs, outputs, strict=True):
            cosines += _cosines(old.value, new.value) if math.isfinite(error) else ()
    peak_node = max(peaks, key=peaks.__getitem__) if peaks and math.isfinite(error) else None
    conversions, cost = run_time_conversions(plan), run_time_cost(plan)
    return Accuracy(
        error=error if math.isfinite(error) else None,
        cosine=min(cosines, default=None),
        headroom=FP16_MAX / peaks[peak_node] if peak_node else None,
        peak_node=peak_node,
        overflows=list(overflows),
        casts=sum(definition_of(node).name == "Cast" for node in conversions),
        runtime_bytes=cost.bytes,
        dynamic=cost.dynamic,
        estimated_us=estimated_us(conversions, load_target(plans.settings.target).speeds),
    )


def _cosines(old: Value, new: Value) -> Iterator[float]:
    if isinstance(old, Tensor) and isinstance(new, Tensor):
        a, b = (each.widened().astype(np.result_type(each.widened(), float)) for each in (old, new))
        if norms := float(np.linalg.norm(a.ravel()) * np.linalg.norm(b.ravel())):
            yield min(float(np.vdot(a, b).real) / norms, 1.0)


class _RangeEvaluator(StreamingEvaluator):
    """Notes each node's largest float16 magnitude, and the nodes that make inf or NaN."""

    def __init__(
        self, plan: Graph, sources: Sources, peaks: dict[str, float], overflows: dict[str, None]
    ) -> None:
        super().__init__(plan, sources)
        self._peaks, self._overflows = peaks, overflows
        self._not_finite: set[int] = set()
        self._names: dict[int, str] = {}

    def _keep(self, node_id: int, result: Result) -> None:
        node = self.graph[node_id]
        producers = data_producers(node)
        # A user knows the model's nodes, so a conversion's tensor counts as its producer's.
        is_inserted = is_conversion(node) and node.inserted_by and producers
        name = self._names[node_id] = self._names[producers[0]] if is_inserted else node.name
        for tensor in (each for each in result.outputs if isinstance(each, Tensor)):
            if not tensor.is_finite:
                self._not_finite.add(node_id)
            if tensor.elements.dtype == np.float16 and (peak := _finite_peak(tensor)):
                self._peaks[name] = max(peak, self._peaks.get(name, 0.0))
        if node_id in self._not_finite and self._not_finite.isdisjoint(producers):
            self._overflows[name] = None
        super()._keep(node_id, result)


def _finite_peak(tensor: Tensor) -> float:
    if tensor.is_finite:
        return tensor.elements.largest
    magnitudes = np.abs(tensor.widened())
    return float(magnitudes.max(where=np.isfinite(magnitudes), initial=0))
