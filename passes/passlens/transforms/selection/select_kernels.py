"""select-kernels, after MindSpore's Ascend kernel selection or GE's op judge."""

from collections.abc import Iterator
from functools import lru_cache

from msgspec.structs import replace

from passlens.conversions.kinds import handles_tuples, has_kernel_chosen, is_kernel, run_time_nodes
from passlens.engine import Pass, Rewriter, Role, Step, option, register
from passlens.engine.pins import pin_of
from passlens.engine.settings import Pin
from passlens.ir import Graph, Node, Port, Ref, formats
from passlens.ir.dtypes import parse_dtype
from passlens.ops import definition_of
from passlens.ops.plumbing import real_source
from passlens.targets import Target
from passlens.targets.candidates import table_entry
from passlens.targets.operands import Request, request_for
from passlens.targets.support import Gap, gap_of
from passlens.transforms.selection import reasons
from passlens.transforms.selection.choice import Choice, Policy, Rules, choose
from passlens.transforms.selection.judge.case import case_of
from passlens.transforms.selection.judge.verdict import judge
from passlens.transforms.selection.precision import check_mindspore_precision
from passlens.transforms.selection.reset import Replanning
from passlens.transforms.selection.scoring import FEATURE_MAP, UNDECIDED, WEIGHT, Supply
from passlens.transforms.support.editing import describe_downstream, is_fixed_weight
from passlens.transforms.support.reasons import has_kernel, pinned


@register
class SelectKernels(Pass):
    """Give each op a kernel, which fixes the dtype and format of its ports on the device.

    The choice is greedy: one node at a time, looking only at its producers.
    """

    name = "select-kernels"
    roles = (Role.SELECTS_KERNELS, Role.NEEDS_SHAPES)
    rules: Rules = option(
        "mindspore",
        "With mindspore an op follows its producers, and a weight its first reader."
        " With ge the op judge filters an op's rows port by port, and weights stay as they are.",
    )
    format_mode: int = option(
        0,
        "GE's ge.exec.formatMode, for matrix products that are heavy: 0 prefers packed inputs,"
        " 1 has no preference, 2 wants ND times FRACTAL_NZ.",
    )

    def __post_init__(self) -> None:
        if self.format_mode not in (0, 1, 2):
            raise ValueError("format-mode must be 0, 1 or 2")

    def run(self, rewriter: Rewriter) -> Iterator[Step]:
        if self.rules == "mindspore":
            check_mindspore_precision(rewriter.settings.precision)
        feature_maps = run_time_nodes(rewriter.graph)
        guessed: set[tuple[str, str | None]] = set()
        for node in rewriter.nodes():
            graph, settings = rewriter.graph, rewriter.settings  # a fork may change the settings
            if not is_kernel(node):
                if pin := settings.pins.get(node.name):
                    target = rewriter.target.for_ge if self.rules == "ge" else rewriter.target
                    yield pin_boundary(rewriter, target, node, pin)
            elif has_kernel_chosen(node) and not pin_of(settings, graph, node):
                rewriter.decline(node, has_kernel(node=node.name))
            elif handles_tuples(graph, node):
                rewriter.decline(node, reasons.tuple_operand(node=node.name))
            elif (request := request_for(graph, node)).positions:
                yield self.select(rewriter, node, request, feature_maps, guessed)

    def select(
        self,
        rewriter: Rewriter,
        node: Node,
        request: Request,
        feature_maps: set[int],
        guessed: set[tuple[str, str | None]],
    ) -> Step:
        graph, settings = rewriter.graph, rewriter.settings
        sources = {
            index: real_source(graph, source)
            for index in request.operands
            if index is not None and (source := node.inputs[index].source)
        }
        policy = Policy(
            settings.precision,
            pin_of(settings, graph, node),
            settings.supports.get(node.name),
            rewriter.state(Replanning).keeps_dtypes,
        )
        if self.rules == "ge":
            case = case_of(rewriter, node, request, policy, sources, feature_maps, self.format_mode)
            choice = judge(rewriter.target.for_ge, request, case)
        else:
            supplies = tuple([_supply(graph, source, feature_maps) for source in sources.values()])
            choice = choose(rewriter.target, request, supplies, policy)
        node = set_kernel(rewriter, node, choice.kernel.ports)
        if self.rules == "mindspore":
            for index, source in sources.items():
                lay_out_weight(rewriter, source, node, index)
        if choice.tier == "fallback" or not choice.facts["listed"]:
            if self.rules == "mindspore":
                _warn_of_guess(rewriter, node, request, choice, guessed)
            else:
                _warn_of_gap(rewriter, node, request, guessed)
        why = reasons.kernel_chosen(node=node.name, **choice.facts)
        is_exact = choice.tier in ("exact", "borrowed")
        return rewriter.commit(node, why, exactness="exact" if is_exact else "precision-changing")


def set_kernel(rewriter: Rewriter, node: Node, ports: tuple[Port, ...]) -> Node:
    """Give a node new ports: its inputs, then its outputs."""
    node = rewriter.set_ports(node, ports)
    for index in range(len(node.outputs)):
        describe_downstream(rewriter, Ref(node.id, index))
    return node


def pin_boundary(rewriter: Rewriter, target: Target, node: Node, pin: Pin) -> Step:
    """A pinned input, weight or output is taken to be handed over as the pin says."""
    ports = tuple(
        [
            port.laid_out(pin.format or port.physical.format, dtype, c0=target.c0(dtype))
            if port.is_tensor
            else port
            for port in node.ports
            for dtype in [pin.dtype or port.physical.dtype]
        ]
    )
    set_kernel(rewriter, node, ports)
    why = pinned(node=node.name, pin=str(pin))
    return rewriter.commit(node, why, exactness="precision-changing")


def _supply(graph: Graph, source: Ref, feature_maps: set[int]) -> Supply:
    producer = graph[source.node]
    port = producer.outputs[source.index]
    precision = producer.attrs.get("output_precision")
    if precision and (stated := parse_dtype(str(precision))):
        port = port.with_device_dtype(stated)
    if source.node in feature_maps:
        return Supply(port, FEATURE_MAP)
    return Supply(port, WEIGHT if port.device else UNDECIDED)


def lay_out_weight(
    rewriter: Rewriter, source: Ref, reader: Node, index: int, *, anew: bool = False
) -> None:
    """A weight takes the format of its first reader, or of one that updates it in place."""
    graph, wanted = rewriter.graph, reader.inputs[index].port
    producer = graph[source.node]
    if producer.name in rewriter.settings.pins:
        return
    if producer.constant:
        is_settled = producer.outputs[source.index].device is not None and not anew
        if is_settled and "in-place" not in definition_of(reader).traits:
            return
        port = graph.port(source)
        dtype = wanted.physical.dtype if is_fixed_weight(producer) else port.dtype
        rewriter.set_output(producer, source.index, _as_read(port, wanted, dtype))
        describe_downstream(rewriter, source)
    elif definition_of(producer).name == "Cast" and wanted.physical.format in formats.HOST:
        _lay_out_cast_weight(rewriter, producer, wanted)


def _lay_out_cast_weight(rewriter: Rewriter, cast: Node, wanted: Port) -> None:
    """For weight, Cast, op, both the Cast and the weight take the op's format."""
    graph = rewriter.graph
    if not cast.inputs or (source := cast.inputs[0].source) is None:
        return
    stored = real_source(graph, source)
    weight, port = graph[stored.node], graph.port(stored)
    if weight.constant is None or weight.name in rewriter.settings.pins:
        return
    have, result = cast.inputs[0].port, cast.outputs[0]
    rewriter.set_input(cast, 0, port=_as_read(have, wanted, have.physical.dtype))
    rewriter.set_output(cast, 0, _as_read(result, wanted, result.physical.dtype))
    rewriter.set_output(weight, stored.index, _as_read(port, wanted, port.physical.dtype))
    describe_downstream(rewriter, stored)


@lru_cache(maxsize=4096)
def _as_read(port: Port, wanted: Port, dtype: str | None) -> Port:
    """Only a format that the host can make is taken; for any other the weight stays plain."""
    if wanted.physical.format in formats.HOST:
        return port.with_device(replace(wanted.physical, dtype=dtype))
    return port.laid_out(formats.DEFAULT, dtype)


def _warn_of_gap(
    rewriter: Rewriter, node: Node, request: Request, warned: set[tuple[str, str | None]]
) -> None:
    """Say once for each op and dtype what the target lacks, and whether the chip lacks it too."""
    target, ports = rewriter.target.for_ge, node.ports
    dtypes = tuple([ports[at].physical.dtype for at in request.positions])
    gap = gap_of(target, request, dtypes)
    if gap is None and not table_entry(target, request).no_kernel:
        gap = Gap(
            "no-row",
            request.compiler_op,
            " and ".join(dict.fromkeys(map(str, dtypes))),
            target.name,
        )
    if gap and (gap.op, gap.dtype) not in warned:
        warned.add((gap.op, gap.dtype))
        code = "cannot-compile" if gap.status == "cannot-compile" else "no-kernel"
        rewriter.warn(node, code, gap.text)


def _warn_of_guess(
    rewriter: Rewriter,
    node: Node,
    request: Request,
    choice: Choice,
    guessed: set[tuple[str, str | None]],
) -> None:
    """Say once for each op and dtype that our table has no row for it."""
    is_listed = choice.facts["listed"]
    dtype = request.ports[request.positions[0]].dtype if is_listed else None
    if (request.op, dtype) in guessed:
        return
    guessed.add((request.op, dtype))
    what = f"{node.op} with {request.ports[request.positions[0]]}" if is_listed else node.op
    rewriter.warn(node, "no-kernel", Gap("no-row", what, None, rewriter.target.name).text)
