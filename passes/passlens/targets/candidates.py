"""The kernels that a target offers for a node."""

from collections.abc import Iterator
from functools import lru_cache
from typing import NamedTuple

from passlens.ir import Graph, Node, Port, Shape, formats
from passlens.ir.device_shapes import FormatError
from passlens.ir.dtypes import is_float
from passlens.ir.shapes import has_rank
from passlens.targets import refusals
from passlens.targets.operands import Request, request_for
from passlens.targets.patterns import PATTERN_FORMATS, objection, stays_default
from passlens.targets.refusals import Refusal
from passlens.targets.selectors import axis_names, reduced_blocks
from passlens.targets.table import ANY, Evidence, Kernel, OpKernels, Slots, Target

# An op whose first dims are batch and channels keeps them there when its rank is short.
_CHANNELS_SECOND = ("convolution", "pooling", "normalization")
_ELEMENTWISE = ("agnostic", "broadcast")
_GUESSED = OpKernels(
    (Kernel(Slots((ANY,), (ANY,)), Slots((formats.DEFAULT,), (formats.DEFAULT,)), "assumed"),)
)


class Layout(NamedTuple):
    """A device format, with what must be equal for two tensors to share a memory layout."""

    format: str = formats.DEFAULT
    groups: int = 1
    reshape_type: str = ""

    @staticmethod
    @lru_cache(maxsize=8192)
    def of(port: Port) -> "Layout":
        side = port.physical
        return Layout() if port.is_default else Layout(side.format, side.groups, side.reshape_type)


class Candidate(NamedTuple):
    ports: tuple[Port, ...]
    """The node's inputs, then its outputs, with the device sides of this kernel."""
    evidence: Evidence
    source: str = ""
    """The real compile in which an observed row was seen."""


Dtypes = tuple[str | None, ...]
"""One for each of a request's `positions`."""


def listed_name(target: Target, request: Request) -> str | None:
    """Return the name under which the target lists the node's op, if it does."""
    if target.compiler != "ge":
        return request.op if request.op in target.ops else None
    for listed in (target.overrides, target.ops):
        for name in (request.compiler_op, request.op):
            if name in listed:
                return name
    return None


def is_listed(target: Target, request: Request) -> bool:
    return listed_name(target, request) is not None


@lru_cache(maxsize=4096)
def table_entry(target: Target, request: Request) -> OpKernels:
    """An op that the table lacks is taken to accept any dtype, in the default format."""
    entry = target.ops.get(listed_name(target, request) or "", _GUESSED)
    return _for_shapes(entry, request) if entry.by_shape else entry


def _for_shapes(entry: OpKernels, request: Request) -> OpKernels:
    """Drop the rows that are limited to other shapes, and those that an `only` row rules out."""
    shapes = [request.ports[position].shape for position in request.positions]
    kept = [
        kernel
        for kernel in entry.kernels
        if not kernel.shapes or all(map(_has_shape, shapes, _per_position(kernel.shapes, request)))
    ]
    taken = {kernel.dtypes.inputs[0] for kernel in kept if kernel.only}
    kept = [kernel for kernel in kept if kernel.only or kernel.dtypes.inputs[0] not in taken]
    return entry._replace(kernels=tuple(kept) or _GUESSED.kernels)


def _has_shape(shape: Shape | None, pattern: str) -> bool:
    dims = [] if pattern == "scalar" else pattern.split(",")
    if not has_rank(shape) or len(shape) != len(dims):
        return False
    return all(dim in ("?", str(size)) for dim, size in zip(dims, shape, strict=True))


@lru_cache(maxsize=4096)
def dtype_options(target: Target, request: Request) -> tuple[Dtypes, ...]:
    kernels = table_entry(target, request).kernels
    return tuple(dict.fromkeys(_dtypes(kernel, request) for kernel in kernels))


@lru_cache(maxsize=4096)
def candidates(
    target: Target, request: Request, dtypes: Dtypes, also: tuple[Layout, ...] = ()
) -> tuple[Candidate, ...]:
    """Every legal kernel with these dtypes, in the table's order.

    `also` holds the layouts of the node's neighbours, which a format-agnostic op can copy.
    """
    entry = table_entry(target, request)
    kernels = [kernel for kernel in entry.kernels if _dtypes(kernel, request) == dtypes]
    found: dict[tuple[Port, ...], Candidate] = {}
    for kernel in kernels:
        for candidate in _laid_out(target, request, entry, kernel, dtypes, also):
            found.setdefault(candidate.ports, candidate)
    return tuple(found.values())


@lru_cache(maxsize=4096)
def rows(target: Target, request: Request, also: tuple[Layout, ...] = ()) -> tuple[Candidate, ...]:
    """List the op's legal kernels of every dtype in the table's order, with patterns expanded."""
    entry = table_entry(target, request)
    found: dict[tuple[Port, ...], Candidate] = {}
    for kernel in entry.kernels:
        for candidate in _laid_out(target, request, entry, kernel, _dtypes(kernel, request), also):
            found.setdefault(candidate.ports, candidate)
    return tuple(found.values())


def borrowed_candidates(target: Target, request: Request, dtypes: Dtypes) -> tuple[Candidate, ...]:
    """The op's formats with dtypes that its rows lack, as a fused or quantised node has."""
    entry = table_entry(target, request)
    found: dict[tuple[Port, ...], Candidate] = {}
    alike = [kernel for kernel in entry.kernels if kernel.dtypes.inputs[0] == dtypes[0]]
    for kernel in alike or entry.kernels:
        for candidate in _laid_out(target, request, entry, kernel, dtypes, ()):
            found.setdefault(candidate.ports, Candidate(candidate.ports, "assumed"))
    return tuple(found.values())


def uniform_candidate(
    target: Target, request: Request, dtypes: Dtypes, layout: Layout
) -> Candidate | None:
    """An assumed kernel with every tensor of the highest rank in one layout, if they fit it."""
    ranks = [len(request.ports[position].shape or ()) for position in request.positions]
    is_top = [rank == max(ranks) or (layout.format == "FRACTAL_NZ" and rank > 1) for rank in ranks]
    layouts = [layout if top else Layout() for top in is_top]
    return _candidate(target, request, dtypes, layouts, "assumed")


def has_kernel(graph: Graph, target: Target, node: Node, ports: tuple[Port, ...]) -> bool:
    """Whether a row of the table has exactly the device dtypes and formats of `ports`."""
    request = request_for(graph, node)
    entry = table_entry(target, request)
    used = [ports[position] for position in request.positions]
    dtypes = tuple([port.physical.dtype for port in used])
    if dtypes not in dtype_options(target, request):
        return False
    return any(
        _per_position(kernel.dtypes, request) == dtypes
        and all(
            format in (ANY, port.physical.format) or (format == formats.DEFAULT and port.is_default)
            for format, port in zip(_per_position(kernel.formats, request), used, strict=True)
        )
        for kernel in entry.kernels
    )


def format_objection(target: Target, request: Request, format: str) -> Refusal | None:
    """Why the op has no kernel whose main tensor is in a packed format."""
    if not is_listed(target, request):
        return refusals.unlisted_op(target=target.name, op=request.op)
    entry = table_entry(target, request)
    listed = {name for k in entry.kernels for name in (k.formats.inputs[0], k.formats.outputs[0])}
    if format in listed:
        return None
    if entry.pattern == "fixed" or format not in PATTERN_FORMATS:
        return refusals.other_formats_only(target=target.name, listed=sorted(listed - {ANY}))
    dtypes = [request.ports[position].dtype for position in request.positions]
    sizes = [target.c0("float16" if is_float(dtype) else dtype) for dtype in dtypes or [None]]
    if entry.pattern in _ELEMENTWISE and min(sizes) != max(sizes):
        return refusals.mixed_block_sizes(smallest=min(sizes), largest=max(sizes))
    return objection(target, entry, request, format, sizes[0])


def _per_position(slots: Slots, request: Request) -> tuple[str, ...]:
    outputs = request.ports[request.input_count :]
    values = slots.spread(len(request.operands), len(outputs))
    is_used = [index is not None for index in request.operands] + [p.is_tensor for p in outputs]
    return tuple([value for value, used in zip(values, is_used, strict=True) if used])


def _dtypes(kernel: Kernel, request: Request) -> Dtypes:
    listed = zip(_per_position(kernel.dtypes, request), request.positions, strict=True)
    return tuple([request.ports[at].dtype if dtype == ANY else dtype for dtype, at in listed])


def _laid_out(
    target: Target,
    request: Request,
    entry: OpKernels,
    kernel: Kernel,
    dtypes: Dtypes,
    also: tuple[Layout, ...],
) -> Iterator[Candidate]:
    names = _per_position(kernel.formats, request)
    if ANY in names:
        options = _pattern_layouts(target, request, entry, dtypes, also)
    else:
        options = iter([_listed_layouts(request, entry, names)])
    for layouts in options:
        if candidate := _candidate(target, request, dtypes, layouts, kernel.evidence):
            yield candidate._replace(source=kernel.source)


def _listed_layouts(request: Request, entry: OpKernels, names: tuple[str, ...]) -> list[Layout]:
    layouts = []
    axes = _per_position(entry.reshape_types, request)
    for position, format, reshape_type in zip(request.positions, names, axes, strict=True):
        rank = len(request.ports[position].shape or ())
        if request.family in _CHANNELS_SECOND and rank in (2, 3):
            reshape_type = "NCH"[:rank]
        groups = request.groups if format in formats.GROUPED else 1
        layouts.append(Layout(format, groups, reshape_type))
    fused = set(request.fused_inputs)
    for slot, position in enumerate(request.positions):
        if position in fused:
            layouts[slot] = layouts[-1]
    return layouts


def _pattern_layouts(
    target: Target, request: Request, entry: OpKernels, dtypes: Dtypes, also: tuple[Layout, ...]
) -> Iterator[list[Layout]]:
    ports = [request.ports[position] for position in request.positions]
    yield [Layout()] * len(ports)
    if entry.pattern == "fixed" or not ports:
        return
    c0 = target.c0(dtypes[0])
    legal = [Layout(f) for f in PATTERN_FORMATS if not objection(target, entry, request, f, c0)]
    if entry.pattern == "agnostic":
        legal += also
    elif len({port.shape for port in ports}) == 1:
        legal += [layout for layout in also if Layout(layout.format) in legal]
    if entry.pattern in _ELEMENTWISE and len(set(map(target.c0, dtypes))) > 1:
        # Going element by element, it cannot turn blocks of one C0 into blocks of another.
        legal = [layout for layout in legal if layout.format not in formats.PACKED]
    for layout in legal:
        layouts = [Layout() if stays_default(entry.pattern, request, p) else layout for p in ports]
        if entry.pattern != "reduce" or target.compiler != "ge":
            yield layouts
        elif result := _reduced_layout(request, ports[0], layout.format, dtypes[0]):
            yield [layouts[0], *[result] * (len(ports) - 1)]


def _reduced_layout(
    request: Request, source: Port, format: str, dtype: str | None
) -> Layout | None:
    """Return the layout of a reduction's result, or None if it has no kernel in this dtype."""
    if reduced_blocks(request, source, format):
        return Layout() if format == "FRACTAL_NZ" or dtype == "float16" else None
    if request.keeps_dims or format == "FRACTAL_NZ":
        return Layout(format)
    kept = [name for at, name in enumerate(axis_names(source)) if at not in (request.axes or ())]
    return Layout(format, reshape_type="".join(kept))


def _candidate(
    target: Target, request: Request, dtypes: Dtypes, layouts: list[Layout], evidence: Evidence
) -> Candidate | None:
    ports = list(request.ports)
    sizes = dict(zip(("input_size", "hidden_size"), request.rnn_sizes, strict=True))
    for position, dtype, layout in zip(request.positions, dtypes, layouts, strict=True):
        port = ports[position]
        if layout.format == "FRACTAL_NZ" and has_rank(port.shape) and len(port.shape) == 1:
            return None
        try:
            ports[position] = port.laid_out(
                layout.format,
                dtype,
                c0=target.c0(dtype),
                groups=layout.groups,
                reshape_type=layout.reshape_type,
                sizes=sizes,
            )
        except FormatError:
            return None
    return Candidate(tuple(ports), evidence)
