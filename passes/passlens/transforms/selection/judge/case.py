"""What the op judge knows about a node, besides its ports."""

from collections.abc import Container, Mapping
from typing import NamedTuple

from passlens.engine import Rewriter
from passlens.engine.atc_options import PortDtypes, selectors_of
from passlens.ir import Graph, Node, Ref
from passlens.ops import definition_of
from passlens.targets.candidates import (
    Layout,
    table_entry,
)
from passlens.targets.operands import Request
from passlens.transforms.selection.choice import (
    Policy,
)
from passlens.transforms.selection.cube import is_cube, is_product
from passlens.transforms.selection.judge.dtype_rules import (
    F32,
    JUDGED_FLOATS,
    OpClass,
)


class Feed(NamedTuple):
    """What the judge knows about the producer of one input."""

    at: int
    dtype: str | None
    is_weight: bool
    layout: Layout | None = None
    """Set for a graph input that is handed over in a packed format."""


class Case(NamedTuple):
    """All that decides a node's row, besides its request. Equal nodes share one answer."""

    policy: Policy
    op: OpClass
    feeds: tuple[Feed, ...]
    is_product: bool = False
    customized: PortDtypes | None = None
    small_channel: bool = False
    format_mode: int = 0


def port_order(request: Request, case: Case) -> list[int]:
    """Run-time inputs, then weights, then outputs."""
    inputs = [feed.at for feed in sorted(case.feeds, key=lambda feed: feed.is_weight)]
    return inputs + [at for at in request.positions if at >= request.input_count]


def case_of(
    rewriter: Rewriter,
    node: Node,
    request: Request,
    policy: Policy,
    sources: Mapping[int, Ref],
    at_run_time: Container[int],
    format_mode: int,
) -> Case:
    """Gather the facts about a node. `sources` holds the producer of each input that it reads."""
    graph, atc, op = rewriter.graph, rewriter.settings.atc, request.compiler_op
    entry = table_entry(rewriter.target.for_ge, request)
    selectors = selectors_of(node, op)
    is_complex = any("complex" in (port.dtype or "") for port in request.ports)
    listed = "gray" if atc.mix_list_removals.get(op) == entry.mix_list else entry.mix_list
    op_class = OpClass(
        is_cube=is_cube(node),
        mix_list=atc.mix_lists.get(op, listed),
        states_dtypes=request.op == "Cast" or is_complex,
        has_no_kernel=entry.no_kernel,
        keeps_dtype=any(selector in atc.keep_dtype for selector in selectors),
    )
    feeds = tuple([_feed(graph, at, source, at_run_time) for at, source in sources.items()])
    customized = next(filter(None, map(atc.customize_dtypes.get, selectors)), None)
    return Case(
        policy, op_class, feeds, is_product(node), customized, atc.small_channel, format_mode
    )


def _feed(graph: Graph, at: int, source: Ref, at_run_time: Container[int]) -> Feed:
    producer, port = graph[source.node], graph.port(source)
    name, dtype = definition_of(producer).name, port.physical.dtype
    if name == "Cast" and dtype == F32 and producer.inputs:
        # A gray op looks through a Cast that leaves a 16-bit float.
        before = producer.inputs[0].port.physical.dtype
        dtype = before if before in JUDGED_FLOATS else dtype
    is_packed_input = name == "Data" and not port.is_default
    is_weight = source.node not in at_run_time or name == "Variable"
    return Feed(at, dtype, is_weight, Layout.of(port) if is_packed_input else None)
