"""A format or a dtype that some ops demand, and whether the kernels of other ops can meet it."""

from abc import ABC, abstractmethod
from dataclasses import dataclass, field
from functools import lru_cache

from passlens.analysis.explain.wording.facts import Objection
from passlens.conversions.agreement import needs_transdata
from passlens.conversions.codes import Cause
from passlens.conversions.kinds import handles_tuples, is_kernel
from passlens.conversions.strategy import Strategy
from passlens.engine.pass_roles import strategy_of
from passlens.engine.pins import pin_of
from passlens.engine.settings import Pin, Settings
from passlens.ir import Graph, Node, Port
from passlens.ir.dtypes import is_float
from passlens.ops import definition_of
from passlens.targets import Target, refusals
from passlens.targets.candidates import (
    Dtypes,
    Layout,
    candidates,
    dtype_options,
    format_objection,
    is_listed,
    table_entry,
    uniform_candidate,
)
from passlens.targets.operands import Request, request_for
from passlens.targets.origins import origin_objection
from passlens.targets.refusals import Refusal
from passlens.targets.table import ANY

Ports = tuple[Port, ...]


@dataclass(eq=False)
class Kernels:
    """The kernel table that a graph was compiled with, or is taken to have been."""

    graph: Graph
    target: Target
    settings: Settings
    _requests: dict[int, Request] = field(default_factory=dict)

    def __post_init__(self) -> None:
        """Take the view of the table that the graph's compiler has."""
        strategy = strategy_of(self.settings.passes)
        if strategy == Strategy.ON_MISMATCH if strategy else self.graph.dialect != "mindspore":
            self.target = self.target.for_ge

    def request(self, node: Node) -> Request:
        if node.id not in self._requests:
            self._requests[node.id] = request_for(self.graph, node)
        return self._requests[node.id]

    def dtypes(self, node: Node) -> Dtypes:
        ports = node.ports
        return tuple([ports[at].physical.dtype for at in self.request(node).positions])

    def pin(self, node: Node) -> Pin:
        return pin_of(self.settings, self.graph, node) or Pin()


@dataclass(frozen=True)
class Demand(ABC):
    kernels: Kernels
    name: str

    @abstractmethod
    def state(self, port: Port) -> str | None:
        """None for a tensor as the model has it: in a plain format, or in the wide dtype."""

    def objection(self, node: Node) -> Objection | None:
        """Why a node that does not meet the demand could not."""
        if definition_of(node).family == "plumbing":
            return None
        if not is_kernel(node):
            return Objection(Cause.CONTROL_FLOW)
        if pinned := self._pinned(self.kernels.pin(node)):
            return Objection(Cause.PINNED, pin=pinned)
        return self._kernel_objection(node)

    @abstractmethod
    def is_made_by(self, node: Node) -> bool:
        """Whether a node that meets the demand has no choice."""

    @abstractmethod
    def met_by(self, node: Node) -> Ports | None:
        """The node's ports if it met the demand, with a pretended kernel if need be."""

    @abstractmethod
    def _pinned(self, pin: Pin) -> str | None:
        """The part of a pin that settles this demand."""

    @abstractmethod
    def _kernel_objection(self, node: Node) -> Objection | None:
        """The objection of a kernel that is not pinned."""


@dataclass(frozen=True)
class FormatDemand(Demand):
    def state(self, port: Port) -> str | None:
        return port.physical.format if needs_transdata(port) else None

    def _pinned(self, pin: Pin) -> str | None:
        return pin.format

    def _kernel_objection(self, node: Node) -> Objection | None:
        kernels, definition = self.kernels, definition_of(node)
        if any(map(needs_transdata, node.ports)):
            return Objection(Cause.MIXED_KERNEL)
        if handles_tuples(kernels.graph, node):
            return _refused(refusals.works_on_tuple())
        if self._own_kernel(node) or (self._is_pretended(node) and self.met_by(node)):
            return None
        objection = _refused(_format_refusal(kernels.target, kernels.request(node), self.name))
        moves_axes = "reshape" in definition.traits or definition.name == "Transpose"
        if moves_axes and objection.code != Cause.UNKNOWN_OP:
            return objection._replace(code=Cause.RESHAPING)
        return objection

    def is_made_by(self, node: Node) -> bool:
        kernels = self.kernels
        if not is_kernel(node) or kernels.pin(node).format:
            return True
        request = kernels.request(node)
        entry = table_entry(kernels.target, request)
        if (entry.pattern != "fixed" and not entry.heavy) or self._is_pretended(node):
            return False
        legal = candidates(kernels.target, request, kernels.dtypes(node))
        return entry.heavy or all(any(map(needs_transdata, each.ports)) for each in legal)

    def met_by(self, node: Node) -> Ports | None:
        kernels = self.kernels
        if not is_kernel(node) or kernels.pin(node).format or any(map(needs_transdata, node.ports)):
            return None
        if handles_tuples(kernels.graph, node):
            return None
        if ports := self._own_kernel(node):
            return ports
        return _pretended(kernels.target, kernels.request(node), kernels.dtypes(node), self.name)

    def _is_pretended(self, node: Node) -> bool:
        return self.kernels.settings.supports.get(node.name) == self.name

    def _own_kernel(self, node: Node) -> Ports | None:
        kernels = self.kernels
        return _in_format(kernels.target, kernels.request(node), kernels.dtypes(node), self.name)


@dataclass(frozen=True)
class DtypeDemand(Demand):
    """`name` is the narrower of the two dtypes."""

    wide: str

    def state(self, port: Port) -> str | None:
        dtype = port.physical.dtype
        return None if dtype == self.wide else dtype or "?"

    def _pinned(self, pin: Pin) -> str | None:
        return pin.dtype

    def _kernel_objection(self, node: Node) -> Objection | None:
        kernels, definition = self.kernels, definition_of(node)
        if definition.name == "Cast":
            return Objection(Cause.MODEL_CAST)
        if self.name in kernels.dtypes(node):
            return Objection(Cause.MIXED_KERNEL)
        op = kernels.request(node).op
        if not is_listed(kernels.target, kernels.request(node)):
            return _refused(refusals.unlisted_dtypes(target=kernels.target.name, op=op))
        if self._rows(node, self.wide, self.name):
            return None
        return _refused(refusals.no_such_dtype(target=kernels.target.name, op=op))

    def is_made_by(self, node: Node) -> bool:
        kernels = self.kernels
        if kernels.pin(node).dtype:
            return True
        if not is_kernel(node) or definition_of(node).name == "Cast":
            return False
        rows = table_entry(kernels.target, kernels.request(node)).kernels
        if any(row.dtypes.inputs[0] == ANY for row in rows):
            return False
        return self.name in kernels.dtypes(node) and not self._rows(node, self.name, self.wide)

    def met_by(self, node: Node) -> Ports | None:
        objection, kernels = self.objection(node), self.kernels
        if not is_kernel(node) or (objection and not objection.refusal):
            return None
        if objection:
            is_plain = is_float(self.name) and all(port.is_default for port in node.ports)
            return tuple(map(self._narrowed, node.ports)) if is_plain else None
        rows = sorted(self._rows(node, self.wide, self.name), key=lambda row: -row.count(self.name))
        layouts = tuple(map(Layout.of, node.ports))
        legal = candidates(kernels.target, kernels.request(node), rows[0], layouts[-1:])
        alike = [each for each in legal if tuple(map(Layout.of, each.ports)) == layouts]
        return (alike or legal)[0].ports if legal else None

    def _narrowed(self, port: Port) -> Port:
        return port.with_device_dtype(self.name) if port.physical.dtype == self.wide else port

    def _rows(self, node: Node, now: str, then: str) -> list[Dtypes]:
        """The rows that have `then` for the first of the node's tensors that is in `now`."""
        dtypes, request = self.kernels.dtypes(node), self.kernels.request(node)
        if now not in dtypes:
            return []
        slot = dtypes.index(now)
        rows = dtype_options(self.kernels.target, request)
        return [row for row in rows if row[slot] == then]


@lru_cache(maxsize=4096)
def _in_format(target: Target, request: Request, dtypes: Dtypes, format: str) -> Ports | None:
    rows = _rows_in_format(target, request, dtypes, format)
    return next((ports for ports in rows if not _void(target, request, ports)), None)


def _rows_in_format(target: Target, request: Request, dtypes: Dtypes, format: str) -> list[Ports]:
    legal = candidates(target, request, dtypes, (Layout(format),)) if dtypes else ()
    return [row.ports for row in legal if any(p.physical.format == format for p in row.ports)]


def _void(target: Target, request: Request, ports: Ports) -> Refusal | None:
    return origin_objection(request, ports) if target.compiler == "ge" else None


@lru_cache(maxsize=4096)
def _pretended(target: Target, request: Request, dtypes: Dtypes, format: str) -> Ports | None:
    """The ports of a pretended kernel; None if it would only hide the unpacking in itself."""
    kernel = uniform_candidate(target, request, dtypes, Layout(format)) if dtypes else None
    if kernel is None:
        return None
    inputs = [kernel.ports[at] for at in request.positions if at < request.input_count]
    outputs = [kernel.ports[at] for at in request.positions if at >= request.input_count]
    is_whole = any(map(needs_transdata, inputs)) and all(map(needs_transdata, outputs))
    return kernel.ports if is_whole else None


@lru_cache(maxsize=4096)
def _format_refusal(target: Target, request: Request, format: str) -> Refusal:
    if refusal := format_objection(target, request, format):
        return refusal
    for row in dtype_options(target, request):
        for ports in _rows_in_format(target, request, row, format):
            if refusal := _void(target, request, ports):
                return refusal
    rows = (
        row for row in dtype_options(target, request) if _in_format(target, request, row, format)
    )
    if dtypes := sorted({row[0] for row in rows if row[0]}):
        return refusals.other_dtypes_only(format=format, dtypes=dtypes)
    return refusals.other_shapes_only(format=format)


def _refused(refusal: Refusal) -> Objection:
    return Objection(Cause(refusal.kind), refusal)
