"""What the op judge knows about a node, besides its ports."""

from collections.abc import Container, Mapping
from functools import lru_cache

from msgspec import Struct

from passlens.engine import Rewriter
from passlens.engine.atc_options import AtcOptions, PortDtypes, selectors_of
from passlens.ir import Graph, Node, Ref
from passlens.ops import OpDef, definition_of
from passlens.targets import Target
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


class Feed(Struct, frozen=True):
    """What the judge knows about the producer of one input."""

    at: int
    dtype: str | None
    is_weight: bool
    layout: Layout | None = None
    """Set for a graph input that is handed over in a packed format."""


class Case(Struct, frozen=True):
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
    graph, atc, definition = rewriter.graph, rewriter.settings.atc, definition_of(node)
    op_class, customized = _op_class(rewriter.target.for_ge, request, definition), None
    if atc.mix_lists or atc.mix_list_removals or atc.keep_dtype or atc.customize_dtypes:
        selectors = selectors_of(node, request.compiler_op)
        op_class = _as_overridden(op_class, atc, request.compiler_op, selectors)
        customized = next(filter(None, map(atc.customize_dtypes.get, selectors)), None)
    feeds = tuple([_feed(graph, at, source, at_run_time) for at, source in sources.items()])
    return Case(
        policy, op_class, feeds, is_product(definition), customized, atc.small_channel, format_mode
    )


@lru_cache(maxsize=4096)
def _op_class(target: Target, request: Request, definition: OpDef) -> OpClass:
    entry = table_entry(target, request)
    is_complex = any("complex" in (port.dtype or "") for port in request.ports)
    return OpClass(
        is_cube=is_cube(definition),
        mix_list=entry.mix_list,
        states_dtypes=request.op == "Cast" or is_complex,
        has_no_kernel=entry.no_kernel,
    )


def _as_overridden(own: OpClass, atc: AtcOptions, op: str, selectors: tuple[str, ...]) -> OpClass:
    """Apply the user's mix lists and `--keep_dtype`."""
    listed = "gray" if atc.mix_list_removals.get(op) == own.mix_list else own.mix_list
    return own._replace(
        mix_list=atc.mix_lists.get(op, listed),
        keeps_dtype=any(selector in atc.keep_dtype for selector in selectors),
    )


def _feed(graph: Graph, at: int, source: Ref, at_run_time: Container[int]) -> Feed:
    producer = graph[source.node]
    port = producer.outputs[source.index]
    name, dtype = definition_of(producer).name, port.physical.dtype
    if name == "Cast" and dtype == F32 and producer.inputs:
        # A gray op looks through a Cast that leaves a 16-bit float.
        before = producer.inputs[0].port.physical.dtype
        dtype = before if before in JUDGED_FLOATS else dtype
    is_packed_input = name == "Data" and not port.is_default
    is_weight = source.node not in at_run_time or name == "Variable"
    return Feed(at, dtype, is_weight, Layout.of(port) if is_packed_input else None)
